//! The keeper: a small process that starts one test command at a time and leaves nothing of it.
//!
//! It inherits whatever a test orphans, so daemons can't escape. It notices when the driver is
//! gone, even by SIGKILL. And it forks cheaply, which a large driver with threads can't.

use std::io;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use httpmut_protocol::{processes, variable};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::prctl;
use nix::sys::resource::{Resource, setrlimit};
use nix::sys::signal::{SigHandler, SigSet, Signal, killpg, signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use super::channel::{Channel, again};
use super::execution::Invocation;
use super::scratch;

/// Makes this program a keeper. The value is the stage's folder, to remove if the driver dies.
pub(super) const ROLE: &str = "HTTPMUT_KEEPER";

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Comes with standard input, output and error.
    Start(Job),
    Stop,
    /// Stop, and exit. The driver lives on.
    Leave,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Job {
    pub invocation: Invocation,
    /// The process group to join, to share a terminal. Otherwise it gets its own.
    pub group: Option<i32>,
    pub memory_limit: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Started {
        pid: i32,
    },
    NotStarted {
        why: String,
    },
    /// Sent when nothing of the job is left.
    Ended {
        status: i32,
    },
}

/// Runs before `main`, so that any program with this library in it can be its own keeper.
#[used]
#[unsafe(link_section = ".init_array")]
static TAKE_OVER: extern "C" fn() = take_over;

extern "C" fn take_over() {
    let Some(stage) = std::env::var_os(ROLE) else { return };
    // SAFETY: no thread exists yet, and the driver passes the socket as standard input.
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
    let dismissed = serve(&driver).is_ok();
    processes::sweep();
    if !dismissed && !stage.is_empty() {
        scratch::remove_once_abandoned(Path::new(&stage));
    }
    std::process::exit(0);
}

fn serve(driver: &Channel) -> io::Result<()> {
    prctl::set_name(c"httpmut-keeper")?;
    prctl::set_child_subreaper(true)?;
    // A signal meant for the driver or a test must not end the one who cleans up after them.
    SigSet::all().thread_block()?;
    // SAFETY: no handler is installed. Were the signal ignored, children would leave no status.
    unsafe { signal(Signal::SIGCHLD, SigHandler::SigDfl) }?;
    let flags = SfdFlags::SFD_CLOEXEC | SfdFlags::SFD_NONBLOCK;
    let exits = SignalFd::with_flags(&Signal::SIGCHLD.into(), flags)?;
    loop {
        let (job, streams) = match driver.receive()? {
            (Order::Start(job), streams) => (job, streams),
            (Order::Stop, _) => continue,
            (Order::Leave, _) => return Ok(()),
        };
        let report = match start(&job, streams) {
            Err(error) => Report::NotStarted { why: error.to_string() },
            Ok(pid) => {
                driver.send(&Report::Started { pid }, &[])?;
                let status = watch(pid, driver, &exits);
                if job.group.is_none() {
                    let _ = killpg(Pid::from_raw(pid), Signal::SIGKILL);
                }
                processes::sweep();
                Report::Ended { status: status? }
            }
        };
        driver.send(&report, &[])?;
    }
}

fn start(job: &Job, streams: Vec<OwnedFd>) -> io::Result<i32> {
    let [input, output, errors] =
        <[OwnedFd; 3]>::try_from(streams).map_err(|_| io::Error::other("too many open files"))?;
    let mut command = Command::new(&job.invocation.program);
    command.args(&job.invocation.args).envs(job.invocation.env.iter().cloned());
    command.stdin(input).stdout(output).stderr(errors).process_group(job.group.unwrap_or(0));
    let (memory_limit, attached) = (job.memory_limit, job.group.is_some());
    let confine = move || {
        prctl::set_pdeathsig(Signal::SIGKILL)?;
        if !attached {
            // Mutants crash tests, and each crash could leave a core file in the checkout.
            setrlimit(Resource::RLIMIT_CORE, 0, 0)?;
        }
        if let Some(bytes) = memory_limit {
            // Not the address space, of which Go, Java and Node reserve far more than they use.
            setrlimit(Resource::RLIMIT_DATA, bytes, bytes)?;
        }
        Ok(SigSet::empty().thread_set_mask()?)
    };
    // SAFETY: the keeper has one thread, so its fork may do anything.
    Ok(unsafe { command.pre_exec(confine) }.spawn()?.id() as i32)
}

/// The job's wait status, once it ends or the driver stops it.
fn watch(pid: i32, driver: &Channel, exits: &SignalFd) -> io::Result<i32> {
    loop {
        let mut fds = [driver.as_fd(), exits.as_fd()].map(|fd| PollFd::new(fd, PollFlags::POLLIN));
        again(|| poll(&mut fds, PollTimeout::NONE))?;
        if fds[0].any() == Some(true) {
            // Every order stops the job, and it is read once that is done.
            return Ok(libc::SIGKILL);
        }
        exits.read_signal()?;
        let mut status = 0;
        // SAFETY: the status is a live local.
        while let ended @ 1.. = unsafe { libc::waitpid(-1, &mut status, libc::WNOHANG) } {
            if ended == pid {
                return Ok(status);
            }
        }
    }
}
