//! Installs the filter that chooses which calls are stopped.

use std::io;
use std::os::fd::{AsRawFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;
use httpmut_protocol::socket::PASS;
use httpmut_protocol::view::View;
use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, sock_filter};
use nix::errno::Errno;
use nix::sys::prctl;

use super::super::channel::Channel;
use super::super::request::{Request, Traps};
use super::call::{Action, CALLS, Shape};
use super::supervisor::Supervisor;
use super::tap::TAP_CALLS;
use super::write_guard::{Effect, WRITING, WRITING_CALLS};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xc000_003e;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xc000_00b7;

/// Where the listener arrives once the command has been spawned.
pub(in super::super) struct Handover {
    channel: Channel,
    traps: Traps,
}

impl Handover {
    pub(in super::super) fn supervise<'a>(
        self,
        request: &Request,
        view: &'a View,
    ) -> Result<Supervisor<'a>> {
        let ((), mut fds) = self.channel.receive()?;
        Supervisor::new(fds.pop().ok_or(Errno::EMFILE)?, self.traps, request, view)
    }
}

pub(in super::super) fn arrange(
    command: &mut Command,
    traps: Traps,
    request: &Request,
) -> io::Result<Handover> {
    let (ours, theirs) = UnixStream::pair()?;
    let program = program(traps, request.guarded.is_some(), request.announcements.is_some());
    // SAFETY: the keeper has one thread, so its fork may do anything.
    unsafe { command.pre_exec(move || hand_over(install(&program)?, &theirs)) };
    Ok(Handover { channel: Channel(ours), traps })
}

fn program(traps: Traps, guards_writes: bool, is_tapping: bool) -> Vec<sock_filter> {
    let step = |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: u32| step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0);
    let low_half = |argument: usize| load(16 + 8 * argument as u32);
    let give = |verdict: u32| step(BPF_RET, verdict, 0, 0);
    let (allow, stop) = (give(libc::SECCOMP_RET_ALLOW), give(libc::SECCOMP_RET_USER_NOTIF));
    let allow_if =
        |argument, test, k| vec![low_half(argument), step(BPF_JMP | test, k, 0, 1), allow, stop];

    let mut program = vec![load(4), step(BPF_JMP | BPF_JEQ, ARCHITECTURE, 1, 0), allow, load(0)];
    let mut rule = |number: libc::c_long, body: Vec<sock_filter>| {
        program.push(step(BPF_JMP | BPF_JEQ, number as u32, 0, body.len() as u8));
        program.extend(body);
    };
    for &Shape { number, action, flags, .. } in CALLS {
        let wanted = match action {
            _ if traps == Traps::Writes => false,
            Action::NewerOpen => traps == Traps::BehindShim,
            Action::Connect { .. } | Action::Send { .. } => true,
            Action::Stat { .. } | Action::Access => traps == Traps::All,
            _ => traps != Traps::Network,
        };
        let body = match (action, flags) {
            _ if !wanted => continue,
            (Action::Open, Some(flags)) => allow_if(flags, BPF_JSET, libc::O_DIRECTORY as u32),
            // That is how libc spells `fstat`.
            (Action::Stat { .. }, Some(flags)) => {
                allow_if(flags, BPF_JSET, libc::AT_EMPTY_PATH as u32)
            }
            _ if number == libc::SYS_connect => allow_if(3, BPF_JEQ, PASS),
            (Action::Connect { address }, _) => allow_if(address + 1, BPF_JEQ, 0),
            (Action::Send { many: false }, _) => allow_if(3, BPF_JEQ, PASS),
            _ => vec![stop],
        };
        rule(number, body);
    }
    for number in TAP_CALLS.into_iter().filter(|_| is_tapping && traps != Traps::Writes) {
        let body = match number {
            libc::SYS_listen => allow_if(3, BPF_JEQ, PASS),
            _ if traps == Traps::BehindShim => continue,
            libc::SYS_bind => allow_if(3, BPF_JEQ, PASS),
            libc::SYS_write => vec![low_half(0), step(BPF_JMP | BPF_JEQ, 1, 0, 1), stop, allow],
            _ => vec![stop],
        };
        rule(number, body);
    }
    // The first rule for a call decides, and those above stop at least the calls that these do.
    for &(number, effect, _) in WRITING_CALLS.iter().filter(|_| guards_writes) {
        let body = match effect {
            Effect::Opens { flags } => {
                vec![low_half(flags), step(BPF_JMP | BPF_JSET, WRITING as u32, 0, 1), stop, allow]
            }
            _ => vec![stop],
        };
        rule(number, body);
    }
    // These would act unseen. Their users fall back as on an older kernel.
    let absent = give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
    rule(libc::SYS_io_uring_setup, vec![absent]);
    if traps != Traps::Network {
        rule(libc::SYS_openat2, vec![absent]);
    }
    program.push(allow);
    program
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
        libc::syscall(libc::SYS_sendmsg, socket.as_raw_fd(), &message, 0, PASS)
    };
    Ok(Errno::result(sent).map(drop)?)
}
