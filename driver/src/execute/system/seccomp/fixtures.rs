//! Answers a stopped call on a fixture, by the same rules as the shim.

use std::ffi::CString;

use httpmut_protocol::event::Line;
use httpmut_protocol::kernel::At;
use httpmut_protocol::view::{Handled, Route};
use nix::errno::Errno;

use super::super::request::Traps;
use super::call::{Action, Call};
use super::listener::Answer;
use super::overlay::Place;
use super::supervisor::Supervisor;

impl Supervisor<'_> {
    /// `None` if the call is on no fixture, or on one that reads as it is. `paths` lead the keeper to
    /// the call's files as the run found them. In an emulated overlay, each also has its place.
    pub(super) fn serve_fixture(
        &mut self,
        call: &Call,
        paths: &[CString],
        places: &[Place],
    ) -> Option<Answer> {
        let (view, at) = (self.view, At::cwd(paths[0].as_ptr()));
        let file = || view.file(at, call.follows_link());
        let mut touched = at;
        let handled = match call.shape.action {
            Action::Open => return self.open_fixture(call, at),
            Action::NewerOpen => {
                // The shim never sees this call, so its caller must be served by seccomp.
                if let Some(row) = file() {
                    self.note_escape(call.caller, Some(row.file), false);
                }
                return Some(Err(libc::ENOSYS).into());
            }
            Action::Stat | Action::Access => return repeat(call, view.stat(file()?)),
            Action::ChangeMode | Action::SetTimes | Action::Truncate => {
                let row = file()?;
                self.note_escape(call.caller, Some(row.file), false);
                let is_truncate = call.shape.action == Action::Truncate;
                return repeat(
                    call,
                    if is_truncate { view.change_contents(row) } else { view.change(row) },
                );
            }
            Action::Unlink => view.unlink_with(at, call.flags()),
            Action::MakeFolder => view.make_folder(at),
            _ => {
                let to = At::cwd(paths[1].as_ptr());
                touched = if view.row(to, false).is_some() { to } else { at };
                self.rename_or_link(call, [at, to], places)
            }
        }?;
        self.note_escape(call.caller, view.row(touched, false).map(|row| row.file), false);
        Some(handled.map(|()| 0).into())
    }

    fn open_fixture(&mut self, call: &Call, at: At) -> Option<Answer> {
        let flags = call.flags();
        // A walk may try to open each file as a folder. The kernel refuses that, and nothing is read.
        if flags & libc::O_DIRECTORY != 0 {
            return None;
        }
        let row = self.view.file(at, flags & libc::O_NOFOLLOW == 0)?;
        let is_read = flags & (libc::O_ACCMODE | libc::O_TRUNC) == libc::O_RDONLY;
        self.note_escape(call.caller, Some(row.file), is_read);
        if is_read && self.traps == Traps::BehindShim {
            return None;
        }
        let opened = self.view.open(row, flags).transpose()?.and_then(|path| {
            // The kernel won't add a descriptor that is only a path.
            let opened = At::cwd(path.as_ptr()).open(flags & !(libc::O_EXCL | libc::O_PATH), 0o644);
            opened.inspect_err(|&errno| {
                let why = format!("a mutant can't be opened: {}", Errno::from_raw(errno));
                if errno != libc::EACCES {
                    self.view.log(Line::Fault(&why));
                }
            })
        });
        Some(opened.and_then(|file| self.listener.add(call.id, file.number(), None, flags)).into())
    }

    /// If only one of the two files is watched, the view changes the other itself. In an emulated
    /// overlay, it must do that in the upper layer.
    fn rename_or_link(&mut self, call: &Call, mut both: [At; 2], places: &[Place]) -> Handled {
        let (view, is_rename) = (self.view, call.shape.action == Action::Rename);
        let carry_out = |[from, to]: [At; 2]| match is_rename {
            true => view.rename(from, to, call.flags() as u32),
            false => view.link(from, to, call.flags()),
        };
        let is_watched =
            |at| if is_rename { view.row(at, false) } else { view.file(at, false) }.is_some();
        let (other, overlay) = match (both.map(is_watched), &mut self.overlay) {
            (_, None) | ([true, true], _) => return carry_out(both),
            ([false, false], _) => return None,
            ([is_first_watched, _], Some(overlay)) => (usize::from(is_first_watched), overlay),
        };
        Some(overlay.edit_file(&places[other], |stored| {
            both[other] = At::cwd(stored.as_ptr());
            carry_out(both).unwrap_or(Err(libc::EXDEV))
        }))
    }
}

/// Makes the same call on the execution folder's file.
fn repeat(call: &Call, route: Route) -> Option<Answer> {
    Some(route.transpose()?.and_then(|path| call.repeat_on(path.c_str())).into())
}
