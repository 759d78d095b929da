//! Answers stopped calls, by the same rules as the shim.

use std::mem::{offset_of, zeroed};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use httpmut_protocol::event::Line;
use httpmut_protocol::kernel::{self, At, Fd};
use httpmut_protocol::network::{self, REFUSAL};
use httpmut_protocol::text::Text;
use httpmut_protocol::view::{Route, View};
use nix::errno::Errno;
use nix::poll::PollFlags;
use nix::unistd::Pid;

use super::super::kept::is_bytecode;
use super::super::request::{EscapedCall, Request, Traps};
use super::call::{Action, Call};
use super::caller::Caller;
use super::tap::{SocketTap, TAP_CALLS};
use super::write_guard;

/// Asks the kernel to run the keeper on the caller's processor, which shortens a round trip.
const SYNC_WAKE_UP: usize = 1;

/// Daemons that would ask a name server on a test's behalf. libc does without them.
const RESOLVERS: [&[u8]; 2] =
    [b"/var/run/nscd/socket\0", b"/run/systemd/resolve/io.systemd.Resolve\0"];

pub(in super::super) struct Supervisor<'a> {
    listener: OwnedFd,
    /// Whether any process still has the filter.
    in_use: bool,
    view: &'a View,
    traps: Traps,
    /// The user's working folder, if the tests run in a copy of it.
    guarded: Option<PathBuf>,
    /// Kept only behind the shim.
    escaped_calls: Option<Vec<EscapedCall>>,
    tap: Option<SocketTap<'a>>,
}

/// What a call returns, or `None` if it should go ahead.
type Answer = Option<Result<i64, kernel::Errno>>;

impl<'a> Supervisor<'a> {
    pub(super) fn new(
        listener: OwnedFd,
        traps: Traps,
        request: &Request,
        view: &'a View,
    ) -> Result<Self> {
        let escaped_calls = (traps == Traps::BehindShim).then(Vec::new);
        let guarded = request.guarded.as_ref().map(PathBuf::from);
        let tap = request.announcements.clone().map(|starts| SocketTap::new(view, starts));
        let supervisor = Self { listener, in_use: true, view, traps, guarded, escaped_calls, tap };
        // Standard input stands in for a descriptor to add. No call has the number 0 to add it to.
        ensure!(supervisor.add(0, 0, 0) != Err(libc::EINVAL), "Linux 5.9 or later is needed");
        // SAFETY: this request takes its argument as a number. Older kernels don't know it.
        let _ = unsafe {
            supervisor.control(libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP as *mut ())
        };
        Ok(supervisor)
    }

    pub(in super::super) fn listener(&self) -> Option<BorrowedFd<'_>> {
        self.in_use.then(|| self.listener.as_fd())
    }

    pub(in super::super) fn escaped_calls(self) -> Vec<EscapedCall> {
        self.escaped_calls.unwrap_or_default()
    }

    /// Deals with what `poll` said of the listener.
    pub(in super::super) fn handle_poll_events(&mut self, events: PollFlags) {
        self.in_use &= !events.contains(PollFlags::POLLHUP);
        if !self.in_use || !events.contains(PollFlags::POLLIN) {
            return;
        }
        // SAFETY: it holds only numbers, and the kernel wants them zero.
        let mut stopped: libc::seccomp_notif = unsafe { zeroed() };
        // This and the reply fail if the caller has died or been interrupted meanwhile.
        // SAFETY: the structure is the one that the request fills.
        if unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut stopped) }.is_err() {
            return;
        }
        let (id, caller) = (stopped.id, Caller(Pid::from_raw(stopped.pid as i32)));
        let (val, error, flags) = match self.decide(id, caller, &stopped.data) {
            None => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Some(Ok(value)) => (value, 0, 0),
            Some(Err(errno)) => (0, -errno, 0),
        };
        let mut reply = libc::seccomp_notif_resp { id, val, error, flags };
        // SAFETY: the structure is the one that the request reads.
        let _ = unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply) };
    }

    fn decide(&mut self, id: u64, caller: Caller, stopped: &libc::seccomp_data) -> Answer {
        let targets = self.guarded.as_ref().and_then(|_| write_guard::targets(caller, stopped));
        // Behind the shim, only the guarded folder depends on what the keeper can see.
        if (self.traps != Traps::BehindShim || targets.is_some()) && caller.is_unreadable() {
            let why = "a test process forbids reading its memory, so its calls can't be checked";
            self.view.log(Line::Fault(why));
            return Some(Err(libc::EPERM));
        }
        if self.refuses_write(&targets.unwrap_or_default()) {
            return Some(Err(libc::EACCES));
        }
        if TAP_CALLS.contains(&stopped.nr.into()) {
            if self.traps == Traps::BehindShim {
                self.note_escaped_socket(caller);
                return None;
            }
            return self.tap.as_mut()?.answer(caller, stopped).then_some(Ok(0));
        }
        let call = Call::of(stopped).filter(|_| self.traps != Traps::Writes)?;
        self.answer(id, caller, &call)
    }

    /// Whether one of the files that a call would change is in the guarded folder. The tests would
    /// not have been refused without httpmut, so their result is then no verdict.
    fn refuses_write(&self, targets: &[PathBuf]) -> bool {
        let Some(guarded) = &self.guarded else { return false };
        let Some(inside) = targets.iter().find_map(|path| path.strip_prefix(guarded).ok()) else {
            return false;
        };
        // Python does without its bytecode if it can't write that.
        if !is_bytecode(inside) {
            self.view.log(Line::Fault(&format!(
                "a write to ./{} was refused, as its path leads out of the tests' copy of the \
                 working folder. Allow user namespaces, or use a relative path",
                inside.display()
            )));
        }
        true
    }

    fn answer(&mut self, id: u64, caller: Caller, call: &Call) -> Answer {
        let (view, flags) = (self.view, call.flags());
        if matches!(call.shape.action, Action::Connect { .. } | Action::Send { .. }) {
            return self.guard(caller, call);
        }
        if call.shape.action == Action::NewerOpen {
            // Probes under the shim have no filter, so there this call would open the original.
            let path = caller.path(call.path(0));
            if let Some(row) = path.and_then(|path| view.file(At::cwd(path.as_ptr()), true)) {
                self.note_escape(caller, Some(row.file), false);
            }
            return Some(Err(libc::ENOSYS));
        }
        let path = caller.path(call.path(0))?;
        let at = At::cwd(path.as_ptr());
        let file = || view.file(at, flags & libc::AT_SYMLINK_NOFOLLOW == 0);
        let mut touched = at;
        let other;
        let handled = match call.shape.action {
            Action::Open => return self.open(id, caller, at, flags),
            Action::Stat { .. } | Action::Access => return redo(caller, call, view.stat(file()?)),
            Action::ChangeMode | Action::SetTimes | Action::Truncate => {
                let row = file()?;
                self.note_escape(caller, Some(row.file), false);
                let route = match call.shape.action {
                    Action::Truncate => view.change_contents(row),
                    _ => view.change(row),
                };
                return redo(caller, call, route);
            }
            Action::Unlink => view.unlink_with(at, flags),
            Action::MakeFolder => view.make_folder(at),
            action => {
                other = caller.path(call.path(1))?;
                let to = At::cwd(other.as_ptr());
                touched = if view.row(to, false).is_some() { to } else { at };
                match action {
                    Action::Rename => view.rename(at, to, flags as u32),
                    _ => view.link(at, to, flags),
                }
            }
        }?;
        self.note_escape(caller, view.row(touched, false).map(|row| row.file), false);
        Some(handled.map(|()| 0))
    }

    fn open(&mut self, id: u64, caller: Caller, at: At, flags: i32) -> Answer {
        let row = self.view.file(at, flags & libc::O_NOFOLLOW == 0)?;
        let is_read = flags & (libc::O_ACCMODE | libc::O_TRUNC) == libc::O_RDONLY;
        self.note_escape(caller, Some(row.file), is_read);
        if is_read && self.escaped_calls.is_some() {
            return None;
        }
        let route = self.view.open(row, flags).transpose()?;
        // The kernel won't add a descriptor that is only a path.
        let opened = route.and_then(|path: Text| -> Result<Fd, _> {
            At::cwd(path.as_ptr()).open(flags & !(libc::O_EXCL | libc::O_PATH), 0o644).inspect_err(
                |&errno| {
                    let why = format!("a mutant can't be opened: {}", Errno::from_raw(errno));
                    if errno != libc::EACCES {
                        self.view.log(Line::Fault(&why));
                    }
                },
            )
        });
        Some(opened.and_then(|file| self.add(id, file.number(), flags & libc::O_CLOEXEC)))
    }

    fn guard(&mut self, caller: Caller, call: &Call) -> Answer {
        let arguments = call.arguments;
        let in_message = |index: usize| {
            let header = caller.read(arguments[1] + index * size_of::<libc::mmsghdr>(), 16)?;
            let length = header[offset_of!(libc::msghdr, msg_namelen)..].first_chunk()?;
            Some((
                usize::from_ne_bytes(*header.first_chunk()?),
                u32::from_ne_bytes(*length) as usize,
            ))
        };
        let places: Vec<_> = match call.shape.action {
            Action::Connect { address } => {
                vec![(arguments[address], arguments[address + 1] as u32 as usize)]
            }
            Action::Send { many: true } => {
                (0..(arguments[2] as u32).min(1024) as usize).map_while(in_message).collect()
            }
            _ => vec![in_message(0)?],
        };
        for (place, length) in places {
            let Some(address) = caller.read(place, length.min(128)) else { continue };
            if self.view.refuses(&address) {
                self.note_escape(caller, None, false);
                return Some(Err(REFUSAL));
            }
            let name = [address.get(2..).unwrap_or_default(), b"\0"].concat();
            if !self.view.table().allows_network()
                && RESOLVERS.iter().any(|resolver| name.starts_with(resolver))
            {
                return Some(Err(libc::ENOENT));
            }
            if call.shape.number != libc::SYS_connect || !network::is_local_service(&address) {
                continue;
            }
            if self.traps == Traps::BehindShim {
                self.note_escaped_socket(caller);
            } else {
                self.view.log_connection(&address);
                if let Some(tap) = &mut self.tap {
                    tap.divert(caller, arguments[0] as i32, place, &address);
                }
            }
        }
        None
    }

    /// A server or a client that the shim misses can't be tapped through the shim.
    fn note_escaped_socket(&mut self, caller: Caller) {
        if self.tap.as_mut().is_some_and(|tap| tap.escapes_shim(caller)) {
            self.note_escape(caller, None, false);
        }
    }

    fn note_escape(&mut self, caller: Caller, file: Option<u32>, is_read: bool) {
        if let Some(escaped_calls) = &mut self.escaped_calls {
            let file = file.map(|file| file as usize);
            escaped_calls.push(EscapedCall { program: caller.program(), file, is_read });
        }
    }

    /// Gives the caller a copy of a descriptor, and returns its number there.
    fn add(&self, id: u64, fd: i32, flags: i32) -> Result<i64, kernel::Errno> {
        let (srcfd, newfd_flags) = (fd as u32, flags as u32);
        let mut request = libc::seccomp_notif_addfd { id, flags: 0, srcfd, newfd: 0, newfd_flags };
        // SAFETY: the structure is the one that the request reads.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut request) }
    }

    /// # Safety
    /// `argument` must be what the kernel defines `request` with, and live if it is a pointer.
    unsafe fn control<T>(
        &self,
        request: libc::Ioctl,
        argument: *mut T,
    ) -> Result<i64, kernel::Errno> {
        // SAFETY: the caller has promised that the argument suits the request.
        let result = unsafe { libc::ioctl(self.listener.as_raw_fd(), request, argument) };
        if result < 0 { Err(Errno::last_raw()) } else { Ok(result.into()) }
    }
}

/// Makes the same call on the execution folder's file.
fn redo(caller: Caller, call: &Call, route: Route) -> Answer {
    let path = match route.transpose()? {
        Ok(path) => path,
        Err(errno) => return Some(Err(errno)),
    };
    let mut arguments = call.arguments;
    arguments[call.path_index(0)] = path.as_ptr() as usize;
    let (mut bytes, place) = match call.shape.action {
        Action::Stat { buffer, size } => (vec![0; size], Some(buffer)),
        Action::SetTimes if arguments[2] != 0 => {
            match caller.read(arguments[2], size_of::<[libc::timespec; 2]>()) {
                Some(times) => (times, Some(2)),
                None => return Some(Err(libc::EFAULT)),
            }
        }
        _ => (Vec::new(), None),
    };
    if let Some(place) = place {
        arguments[place] = bytes.as_mut_ptr() as usize;
    }
    // SAFETY: the call's only pointers now lead to `path` and `bytes`, which has the size it needs.
    let result = unsafe { kernel::raw(call.shape.number, arguments) };
    Some(match call.shape.action {
        _ if result < 0 => Err(-result as i32),
        Action::Stat { buffer, .. } if !caller.write(call.arguments[buffer], &bytes) => {
            Err(libc::EFAULT)
        }
        _ => Ok(0),
    })
}
