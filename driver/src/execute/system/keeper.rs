//! The keeper: a small process that starts one test command at a time and leaves nothing of it.
//!
//! It inherits whatever a test orphans, so daemons can't escape. It notices when the driver is
//! gone, even by SIGKILL. And it forks cheaply, which a large driver with threads can't.

use std::ffi::CString;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::Path;

use anyhow::{Context, Result};
use httpmut_protocol::event::Line;
use httpmut_protocol::view::View;
use httpmut_protocol::{kernel, processes, variable};
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::inotify::{InitFlags, Inotify};
use nix::sys::prctl;
use nix::sys::signal::{SigHandler, SigSet, Signal, killpg, signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, fork};

use super::channel::{Channel, again};
use super::memory::MemoryWatch;
use super::opens::Opens;
use super::output::time_until;
use super::request::{Ended, Instruction, KeeperReport, Request, Traps};
use super::seccomp::{self, Listener, Supervisor};
use super::spawn::Starting;
use super::{namespaces, scratch};

/// Makes this program a keeper. Its arguments are the folders to remove if the driver dies.
pub(super) const ROLE: &str = "HTTPMUT_KEEPER";

/// Runs before `main`, so that any program with this library in it can be its own keeper.
#[used]
#[unsafe(link_section = ".init_array")]
static TAKE_OVER: extern "C" fn() = take_over;

extern "C" fn take_over() {
    if std::env::var_os(ROLE).is_none() {
        return;
    }
    // A program that merely inherited the variable has no driver on its standard input.
    let has_socket =
        kernel::stat_of(0).is_ok_and(|input| input.st_mode & libc::S_IFMT == libc::S_IFSOCK);
    if !has_socket || processes::numbers_in(c"/proc/self/task").len() != 1 {
        return;
    }
    // SAFETY: the process has one thread, and nothing else will use standard input, since this
    // function never returns from here on.
    let driver = unsafe {
        std::env::remove_var(ROLE);
        std::env::remove_var(variable::FORK_POINT);
        Channel(UnixStream::from_raw_fd(0))
    };
    // What the driver's own parent left open would be shared by all tests, and prevent forking.
    for fd in processes::numbers_in(c"/proc/self/fd").into_iter().filter(|&fd| fd > 2) {
        // SAFETY: only a flag changes.
        unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
    let dismissed = Keeper::new(driver).and_then(Keeper::serve).is_ok();
    processes::sweep();
    if !dismissed {
        let folders = std::env::args_os().skip(1);
        folders.for_each(|folder| scratch::remove_once_abandoned(Path::new(&folder)));
    }
    std::process::exit(0);
}

struct Keeper {
    driver: Channel,
    exits: SignalFd,
    /// It is kept from one command to the next, since closing an inotify takes milliseconds.
    inotify: Option<Inotify>,
}

/// A command that has started.
struct Running<'a> {
    pid: i32,
    supervisor: Option<Supervisor<'a>>,
    opens: Option<Opens<'a>>,
    memory: MemoryWatch,
}

impl Keeper {
    fn new(driver: Channel) -> Result<Self> {
        prctl::set_name(c"httpmut-keeper")?;
        prctl::set_child_subreaper(true)?;
        // A signal meant for the driver or a test must not end the one who cleans up after them.
        SigSet::all().thread_block()?;
        // SAFETY: no handler is installed. Were the signal ignored, children would leave no status.
        unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;
        let flags = SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK;
        let exits = SignalFd::with_flags(&Signal::SIGCHLD.into(), flags)?;
        Ok(Self { driver, exits, inotify: None })
    }

    fn serve(mut self) -> Result<()> {
        loop {
            match self.driver.receive()? {
                (Instruction::Start(request), streams) if request.namespaces.is_some() => {
                    self.run_in_namespaces(&request, streams)?;
                }
                (Instruction::Start(request), streams) => self.run(&request, streams)?,
                (Instruction::Stop | Instruction::RereadLayers, _) => {}
                (Instruction::Exit, _) => return Ok(()),
            }
        }
    }

    /// There is no way out of a namespace, so a fork of the keeper runs the command.
    fn run_in_namespaces(&mut self, request: &Request, streams: Vec<OwnedFd>) -> Result<()> {
        if request.serves_by_overlay() && self.inotify.is_none() {
            self.inotify = Inotify::init(InitFlags::IN_CLOEXEC | InitFlags::IN_NONBLOCK).ok();
        }
        let (mut finished, mut finish) = io::pipe()?;
        // SAFETY: the keeper has one thread.
        if unsafe { fork() }?.is_child() {
            if prctl::set_child_subreaper(true).is_ok() && self.run(request, streams).is_ok() {
                let _ = finish.write(&[0]);
            }
            std::process::exit(0);
        }
        drop(finish);
        // The keeper waits for the fork's word and not for its exit, in which the kernel sleeps for
        // milliseconds to take the overlay down.
        finished.read_exact(&mut [0])?;
        while waitpid(None, Some(WaitPidFlag::WNOHANG)).is_ok_and(|status| status.pid().is_some()) {
        }
        Ok(())
    }

    fn run(&self, request: &Request, streams: Vec<OwnedFd>) -> Result<()> {
        let (mut view, mut listener) = (None, None);
        let mut running = match self.start(request, streams, &mut view, &mut listener) {
            Ok(running) => running,
            Err(error) => {
                processes::sweep();
                return Ok(self
                    .driver
                    .send(&KeeperReport::NotStarted { why: format!("{error:#}") }, &[])?);
            }
        };
        self.driver.send(&KeeperReport::Started { pid: running.pid }, &[])?;
        let status = self.watch(&mut running);
        if request.group.is_none() {
            let _ = killpg(Pid::from_raw(running.pid), Signal::SIGKILL);
        }
        processes::sweep();
        if let Some(opens) = running.opens {
            opens.finish();
        }
        let (escaped_calls, services) =
            running.supervisor.map(Supervisor::finish).unwrap_or_default();
        let peak_memory = running.memory.peak;
        let ended = Ended { status: status?, escaped_calls, services, peak_memory };
        // A driver that no longer listens has either gone or left an order, and the next read tells.
        let _ = self.driver.send(&KeeperReport::Ended(ended), &[]);
        Ok(())
    }

    fn start<'a>(
        &'a self,
        request: &Request,
        streams: Vec<OwnedFd>,
        view: &'a mut Option<View>,
        listener: &'a mut Option<Listener>,
    ) -> Result<Running<'a>> {
        let errors = streams.last().context("too many open files")?.try_clone()?;
        let memory = MemoryWatch::new(request.resident_limit, errors.into());
        let [table, execution_dir] = [&request.table, &request.execution_dir]
            .map(|path| CString::new(path.as_encoded_bytes()));
        let view = &*view.insert(View::load(&table?, &execution_dir?).map_err(Errno::from_raw)?);
        if let Some(wanted) = &request.namespaces {
            namespaces::enter(wanted)?;
        }
        let mut opens = None;
        if request.serves_by_overlay() {
            let inotify = self.inotify.as_ref().context("inotify has no instance left")?;
            opens = Some(Opens::watch(inotify, view).context("can't watch with inotify")?);
        }
        if request.traps.is_some() && request.invocation.program.is_empty() {
            seccomp::check_children_are_readable()?;
        }
        let mut starting = Starting::fork(request, streams)?;
        let mut supervisor = None;
        if let Some(traps) = request.traps {
            let listener = listener.insert(starting.listener()?);
            supervisor = Some(Supervisor::new(listener, traps, request, view)?);
        }
        let pid = starting.finish(supervisor.as_mut())?;
        if opens.is_some() || request.traps == Some(Traps::All) {
            view.log(Line::Entered);
        }
        Ok(Running { pid, supervisor, opens, memory })
    }

    /// The command's wait status, once it ends or the driver stops it.
    fn watch(&self, running: &mut Running) -> Result<i32> {
        loop {
            let calls = running.supervisor.as_ref().and_then(Supervisor::listener);
            let opens = running.opens.as_ref().map(Opens::as_fd);
            let exits = self.exits.as_fd();
            // The signal descriptor stands in for an absent source, since polling it twice is harmless.
            let mut fds =
                [self.driver.as_fd(), exits, calls.unwrap_or(exits), opens.unwrap_or(exits)]
                    .map(|fd| PollFd::new(fd, PollFlags::POLLIN));
            again(|| poll(&mut fds, time_until(Some(running.memory.next_check))))?;
            running.memory.check_if_due();
            let [order, exit, call, open] =
                fds.map(|fd| fd.revents().unwrap_or(PollFlags::empty()));
            if !order.is_empty() {
                // Every other order stops the command, and it is read once that is done.
                if !self.driver.receive_if(&Instruction::RereadLayers)? {
                    return Ok(libc::SIGKILL);
                }
                running.supervisor.iter_mut().for_each(Supervisor::reread_layers);
                continue;
            }
            if let Some(supervisor) = &mut running.supervisor {
                supervisor.handle_poll_events(call);
            }
            if let Some(opens) = running.opens.as_mut().filter(|_| !open.is_empty()) {
                opens.read();
            }
            if !exit.is_empty() {
                self.exits.read_signal()?;
                while let Some((ended, status, peak_memory)) = reap_one() {
                    running.memory.peak = running.memory.peak.max(peak_memory);
                    if ended == running.pid {
                        return Ok(status);
                    }
                }
            }
        }
    }
}

/// A child that has ended, its wait status, and the most resident bytes that it or one of its own
/// children had.
fn reap_one() -> Option<(i32, i32, u64)> {
    let mut status = 0;
    // SAFETY: the structure holds only numbers.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    // SAFETY: both pointers lead to live locals.
    let child = unsafe { libc::wait4(-1, &mut status, libc::WNOHANG, &mut usage) };
    (child > 0).then_some((child, status, usage.ru_maxrss as u64 * 1024))
}
