//! Installs the filter that chooses which calls are stopped.

use std::io;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use httpmut_protocol::kernel::{PASS, passing};
use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};
use nix::errno::Errno;
use nix::sys::prctl;

use super::super::channel::Channel;
use super::super::landlock;
use super::super::request::{Request, Traps};
use super::call::{Action, Operand, Shape, shapes};
use super::tap::TAP_CALLS;

/// These would act on files unseen, so they fail as on an older kernel, and their users fall back:
/// `io_uring_setup`, `openat2`, and the calls on attributes that came with Linux 6.13 and 6.17.
const ABSENT_CALLS: [libc::c_long; 7] =
    [libc::SYS_io_uring_setup, libc::SYS_openat2, 463, 464, 465, 466, 469];
/// `FS_IOC_SETFLAGS` and `FS_IOC_FSSETXATTR`, with which `chattr` changes a file that is open for reading.
const FLAG_REQUESTS: [u32; 2] = [0x4008_6602, 0x401c_5820];

#[cfg(target_arch = "x86_64")]
pub(super) const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
pub(super) const ARCHITECTURE: u32 = 0xc000_00b7;

/// Where the listener arrives once the command has been spawned.
pub(in super::super) struct Handover(Channel);

impl Handover {
    pub(in super::super) fn receive(self) -> io::Result<OwnedFd> {
        let ((), mut fds) = self.0.receive()?;
        Ok(fds.pop().ok_or(Errno::EMFILE)?)
    }
}

pub(in super::super) fn arrange(
    command: &mut Command,
    traps: Traps,
    request: &Request,
) -> io::Result<Handover> {
    let (ours, theirs) = UnixStream::pair()?;
    let program = program(traps, request.emulation.is_some(), request.announcements.is_some());
    // SAFETY: the keeper has one thread, so its fork may do anything.
    unsafe { command.pre_exec(move || hand_over(install(&program)?, &theirs)) };
    Ok(Handover(Channel(ours)))
}

fn program(traps: Traps, emulates_overlay: bool, is_tapping: bool) -> Vec<sock_filter> {
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: u32| step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let low_half = |argument: usize| 16 + 8 * argument as u32;
    let give = |verdict: u32| step(BPF_RET, verdict, 0, 0);
    let (allow, stop) = (give(libc::SECCOMP_RET_ALLOW), give(libc::SECCOMP_RET_USER_NOTIF));
    let allow_if = |offset, test, k| vec![load(offset), step(BPF_JMP | test, k, 0, 1), allow];
    let allow_own = || allow_if(low_half(0) + 4, BPF_JEQ, PASS);

    // The keeper can't read the calls of a 32-bit program, so only Landlock could stop its writes.
    let foreign = if emulates_overlay && !landlock::is_available() { stop } else { allow };
    let mut program = vec![load(4), step(BPF_JMP | BPF_JEQ, ARCHITECTURE, 1, 0), foreign, load(0)];
    // The first rule for a call decides.
    let mut rule = |number: libc::c_long, exceptions: Vec<sock_filter>, verdict| {
        program.push(step(BPF_JMP | BPF_JEQ, number as u32, 0, exceptions.len() as u8 + 1));
        program.extend(exceptions.into_iter().chain([verdict]));
    };
    for &Shape { number, action, operand, flags, .. } in shapes() {
        let is_for_sockets = matches!(action, Action::Connect { .. } | Action::Send { .. });
        let is_for_overlay = emulates_overlay && action != Action::NewerOpen;
        if !(is_for_sockets || is_for_overlay || traps.concern_fixtures(action)) {
            continue;
        }
        let starts_with_descriptor = operand != Operand::Path(0) && action != Action::MakeNode;
        let mut exceptions = if starts_with_descriptor { allow_own() } else { Vec::new() };
        exceptions.extend(match (action, flags) {
            // That is how libc spells `fstat`.
            (Action::Stat, Some(flags)) => {
                allow_if(low_half(flags), BPF_JSET, libc::AT_EMPTY_PATH as u32)
            }
            (Action::Connect { address }, _) => allow_if(low_half(address + 1), BPF_JEQ, 0),
            _ => Vec::new(),
        });
        rule(number, exceptions, stop);
    }
    for number in TAP_CALLS.into_iter().filter(|_| is_tapping && traps != Traps::Guard) {
        match number {
            libc::SYS_listen => rule(number, allow_own(), stop),
            _ if traps == Traps::BehindShim => {}
            libc::SYS_write => {
                rule(
                    number,
                    vec![load(low_half(0)), step(BPF_JMP | BPF_JEQ, 1, 0, 1), stop],
                    allow,
                );
            }
            _ => rule(number, allow_own(), stop),
        }
    }
    if emulates_overlay {
        let unsupported = give(libc::SECCOMP_RET_ERRNO | libc::ENOTTY as u32);
        let refuse = |request| [step(BPF_JMP | BPF_JEQ, request, 0, 1), unsupported];
        let requests = FLAG_REQUESTS.into_iter().flat_map(refuse);
        rule(libc::SYS_ioctl, [load(low_half(1))].into_iter().chain(requests).collect(), allow);
    }
    for number in ABSENT_CALLS {
        rule(number, Vec::new(), give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32));
    }
    program.push(allow);
    program
}

impl Traps {
    /// Whether the keeper looks for a fixture in a call of this kind.
    pub(super) fn concern_fixtures(self, action: Action) -> bool {
        use Action::*;
        match action {
            Open | ChangeMode | SetTimes | Truncate | Unlink | MakeFolder | Rename | Link => {
                matches!(self, Self::All | Self::BehindShim)
            }
            Stat | Access => self == Self::All,
            NewerOpen => self == Self::BehindShim,
            _ => false,
        }
    }
}

fn install(program: &[sock_filter]) -> io::Result<RawFd> {
    let program =
        libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut() };
    // Where the kernel knows the second flag, a signal can't restart a call that is being answered.
    let mut flags =
        libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    let mut privileged = true;
    loop {
        // SAFETY: the program outlives the call, and the kernel only reads it.
        let result = unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        };
        match Errno::result(result) {
            Err(Errno::EACCES) if std::mem::take(&mut privileged) => prctl::set_no_new_privs()?,
            Err(Errno::EINVAL) if flags != libc::SECCOMP_FILTER_FLAG_NEW_LISTENER => {
                flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
            }
            result => return Ok(result? as RawFd),
        }
    }
}

/// Sends a [`Channel`]'s message for `()`, with the listener attached. The call must pass the
/// filter, since nobody could answer it yet.
fn hand_over(listener: RawFd, socket: &UnixStream) -> io::Result<()> {
    #[repr(C)]
    struct Rights(libc::cmsghdr, RawFd);
    let mut frame = [4_u32.to_ne_bytes(), *b"null"];
    let mut part =
        libc::iovec { iov_base: frame.as_mut_ptr().cast(), iov_len: size_of_val(&frame) };
    // SAFETY: all zeros is valid for both structures, and every pointer is to a live local.
    let sent = unsafe {
        let mut rights = Rights(std::mem::zeroed(), listener);
        rights.0.cmsg_len = libc::CMSG_LEN(size_of::<RawFd>() as u32) as _;
        (rights.0.cmsg_level, rights.0.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
        let mut message: libc::msghdr = std::mem::zeroed();
        (message.msg_iov, message.msg_iovlen) = (&raw mut part, 1);
        (message.msg_control, message.msg_controllen) =
            ((&raw mut rights).cast(), size_of::<Rights>() as _);
        libc::syscall(libc::SYS_sendmsg, passing(socket.as_raw_fd()), &message, 0)
    };
    Ok(Errno::result(sent).map(drop)?)
}
