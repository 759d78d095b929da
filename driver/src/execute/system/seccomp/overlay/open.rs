//! Answers `open`.

use std::path::PathBuf;

use httpmut_protocol::kernel::{At, Errno};
use nix::unistd::{ForkResult, fork};

use super::super::call::Call;
use super::super::listener::{Answer, Listener};
use super::answer::{EmulatedOverlay, as_caller};
use super::edit::Contents;
use super::resolve::Place;
use super::tree::{Entry, c_path, errno};

impl EmulatedOverlay<'_> {
    pub(super) fn open(&mut self, call: &Call, place: &Place) -> Result<Answer, Errno> {
        let listener = self.listener;
        let hand_over = |stored| Ok(open_for_caller(listener, call, stored).into());
        let create = |stored: PathBuf| as_caller(call, &stored.clone(), || hand_over(stored));
        let is_private = call.writes() && !self.tree.is_shared(&place.path);
        match place.entry {
            Entry::Missing { .. } if call.writes() && call.has(libc::O_CREAT) => {
                self.tree.create(place, create)
            }
            Entry::Missing { .. } => Err(libc::ENOENT),
            // The kernel won't pass on a descriptor that is only a path.
            _ if call.has(libc::O_PATH) => {
                let (stored, mut remote) = (c_path(self.stored(place)?), self.hold(call)?);
                let opened = remote.open(&stored, call.flags());
                Ok(remote.finish(opened))
            }
            _ if call.has(libc::O_CREAT | libc::O_EXCL) => Err(libc::EEXIST),
            Entry::Folder { .. } if is_private && call.has(libc::O_TMPFILE) => {
                hand_over(self.tree.prepare_folder(&place.path)?)
            }
            Entry::File { kind: libc::S_IFIFO, .. } => {
                open_pipe(listener, call, self.stored(place)?)
            }
            Entry::File { kind: libc::S_IFREG, .. } if is_private && changes_contents(call) => {
                self.tree.check_writable(place)?;
                let contents =
                    if call.has(libc::O_TRUNC) { Contents::Unneeded } else { Contents::Needed };
                hand_over(self.tree.copy_up(&place.path, contents)?)
            }
            _ => hand_over(self.stored(place)?),
        }
    }
}

fn changes_contents(call: &Call) -> bool {
    call.flags() & (libc::O_ACCMODE | libc::O_TRUNC) != libc::O_RDONLY
}

/// Opens a file as the call asks, and returns the caller's descriptor for it.
fn open_for_caller(listener: &Listener, call: &Call, stored: PathBuf) -> Result<i64, Errno> {
    let mode_index = call.shape.flags.unwrap_or(call.path_index(0)) + 1;
    let (path, mode) = (c_path(stored), call.arguments[mode_index] as libc::mode_t);
    let file = At::cwd(path.as_ptr()).open(call.flags() | libc::O_NOCTTY, mode)?;
    listener.add(call.id, file.number(), None, call.flags())
}

/// Opening a named pipe waits for its other end, which the keeper has yet to open for someone else.
fn open_pipe(listener: &Listener, call: &Call, stored: PathBuf) -> Result<Answer, Errno> {
    // SAFETY: the keeper has one thread, and its fork ends here.
    if let ForkResult::Child = unsafe { fork() }.map_err(errno)? {
        listener.reply(call.id, open_for_caller(listener, call, stored).into());
        // SAFETY: it only ends the fork.
        unsafe { libc::_exit(0) };
    }
    Ok(Answer::Given)
}
