//! Starts a command in a keeper, confined as its request says.
//!
//! The call that starts the program is itself stopped by seccomp, so the keeper can't just wait for it.

use std::io::{self, PipeReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::{SigSet, Signal};
use nix::unistd::{ForkResult, Pid, fork, setsid};

use super::channel::again;
use super::landlock;
use super::request::Request;
use super::seccomp::{self, Handover, Listener, Supervisor};

/// A fork of the keeper that is on its way to becoming the command.
pub(super) struct Starting {
    pid: Pid,
    /// Closes when the program starts. Before that, it may tell why the program can't.
    failure: PipeReader,
    handover: Option<Handover>,
}

impl Starting {
    pub(super) fn fork(request: &Request, streams: Vec<OwnedFd>) -> Result<Self> {
        let streams =
            <[OwnedFd; 3]>::try_from(streams).map_err(|_| anyhow!("too many open files"))?;
        let mut command = Command::new(&request.invocation.program);
        command.args(&request.invocation.args).envs(request.invocation.env.iter().cloned());
        if let Some(emulation) = &request.emulation {
            landlock::arrange(&mut command, emulation, &streams)?;
        }
        let [input, output, errors] = streams;
        command.stdin(input).stdout(output).stderr(errors);
        let handover = request.traps.map(|traps| seccomp::arrange(&mut command, traps, request));
        let handover = handover.transpose()?;
        limit(&mut command, request);
        let (failure, mut report) = io::pipe()?;
        // SAFETY: the keeper has one thread.
        let ForkResult::Parent { child } = (unsafe { fork() })? else {
            let _ = report.write_all(command.exec().to_string().as_bytes());
            // SAFETY: it only ends this fork.
            unsafe { libc::_exit(127) };
        };
        Ok(Self { pid: child, failure, handover })
    }

    /// The listener of the command's seccomp filter.
    pub(super) fn listener(&mut self) -> Result<Listener> {
        let received = self.handover.take().context("the command has no filter")?.receive();
        match received {
            Ok(descriptor) => Listener::new(descriptor),
            Err(error) => self.check().and(Err(error.into())),
        }
    }

    /// Answers the fork's calls until the program has started, and returns its process number.
    pub(super) fn finish(mut self, mut supervisor: Option<&mut Supervisor>) -> Result<i32> {
        while let Some(calls) = supervisor.as_deref().and_then(Supervisor::listener) {
            let mut fds =
                [self.failure.as_fd(), calls].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            again(|| poll(&mut fds, PollTimeout::NONE))?;
            let [ended, call] = fds.map(|fd| fd.revents().unwrap_or(PollFlags::empty()));
            if !ended.is_empty() {
                break;
            }
            supervisor.iter_mut().for_each(|supervisor| supervisor.handle_poll_events(call));
        }
        self.check().map(|()| self.pid.as_raw())
    }

    fn check(&mut self) -> Result<()> {
        let mut why = String::new();
        self.failure.read_to_string(&mut why)?;
        ensure!(why.is_empty(), why);
        Ok(())
    }
}

/// Gives the command its process group, its limits and its signals.
fn limit(command: &mut Command, request: &Request) {
    let (memory_limit, attached) = (request.memory_limit, request.group.is_some());
    let only_a_check = request.invocation.program.is_empty();
    if let Some(group) = request.group {
        command.process_group(group);
    }
    let limit = move || {
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        if !attached {
            // Without a terminal, a prompt fails at once instead of stopping the test for good.
            setsid()?;
            // Mutants crash tests, and each crash could leave a core file in the checkout.
            setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
        }
        if let Some(bytes) = memory_limit {
            let bytes = bytes.min(getrlimit(Resource::RLIMIT_DATA)?.1);
            // Not the address space, of which Go, Java and Node reserve far more than they use.
            setrlimit(Resource::RLIMIT_DATA, bytes, bytes)?;
        }
        if only_a_check {
            // SAFETY: it only ends this fork.
            unsafe { libc::_exit(0) };
        }
        Ok(SigSet::empty().thread_set_mask()?)
    };
    // SAFETY: the keeper has one thread, so its fork may do anything.
    unsafe { command.pre_exec(limit) };
}
