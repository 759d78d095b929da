//! Runs the user's command that puts a service back: before each execution of the tests, and at the end.

use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::cancel::Cancel;
use crate::exit::Exit;
use crate::printable::printable;

/// The limit on one reset, unless the user has given `--timeout`.
const USUAL_LIMIT: Duration = Duration::from_secs(5 * 60);
/// How soon an interrupt reaches a reset that is running.
const PATIENCE: Duration = Duration::from_millis(20);
/// An error shows this many bytes from the end of the output.
const SHOWN_OUTPUT: u64 = 16 << 10;

/// Dropping this runs the command once more, if any test has run.
pub(crate) struct Reset {
    command: String,
    limit: Duration,
    state: Mutex<State>,
}

enum State {
    Unused,
    Used,
    /// The command has failed with this error, and is not tried again.
    Failed(String),
}

impl Reset {
    pub(crate) fn new(command: String, limit: Option<Duration>) -> Self {
        Self { command, limit: limit.unwrap_or(USUAL_LIMIT), state: Mutex::new(State::Unused) }
    }

    /// Returns once the service is as the tests expect it, or the run is cancelled.
    pub(super) fn run(&self, cancel: &Cancel) -> Result<()> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if !matches!(*state, State::Failed(_)) && !cancel.is_cancelled() {
            *state = self.attempt(cancel)?.map_or_else(State::Failed, |()| State::Used);
        }
        match &*state {
            State::Failed(why) => Err(Exit::Usage.because(why)),
            State::Unused | State::Used => Ok(()),
        }
    }

    /// The inner error says how the command failed. What it leaves running, such as a server that it has
    /// started again, stays. So the output goes to a file: a pipe would end that server at its next write.
    fn attempt(&self, cancel: &Cancel) -> Result<Result<(), String>> {
        let mut output = tempfile::tempfile()?;
        let mut shell = Command::new("sh");
        shell.args(["-c", &self.command]).process_group(0).stdin(Stdio::null());
        let mut child = shell.stdout(output.try_clone()?).stderr(output.try_clone()?).spawn()?;
        let (group, started) = (Pid::from_raw(child.id() as i32), Instant::now());
        let (sender, ended) = channel();
        std::thread::Builder::new().spawn(move || sender.send(child.wait()))?;
        let status = loop {
            match ended.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => {}
                status => break Some(status??),
            }
            if cancel.is_cancelled() || started.elapsed() >= self.limit {
                let _ = killpg(group, Signal::SIGKILL);
                break None;
            }
        };
        tracing::debug!(wall = ?started.elapsed(), "a reset has ended");
        let (what, advice) = match status {
            Some(status) if status.success() => return Ok(Ok(())),
            None if cancel.is_cancelled() => return Ok(Ok(())),
            Some(status) => (format!("failed ({status})"), "Make it succeed in this folder."),
            None => (
                format!("took longer than {:.0?}, and was ended", self.limit),
                "Start a server in the background, with `&`. If it needs longer, give --timeout.",
            ),
        };
        let mut printed = Vec::new();
        output.seek(SeekFrom::Start(output.metadata()?.len().saturating_sub(SHOWN_OUTPUT)))?;
        output.take(SHOWN_OUTPUT).read_to_end(&mut printed)?;
        let printed = match String::from_utf8_lossy(&printed).trim_end() {
            "" => "It printed nothing. ".to_owned(),
            text => format!("Its output:\n\n{text}\n\n"),
        };
        Ok(Err(format!("the command of --reset {what}: {}\n{printed}{advice}", self.command)))
    }
}

impl Drop for Reset {
    fn drop(&mut self) {
        if !matches!(self.state.get_mut(), Ok(State::Used)) {
            return;
        }
        // The run's own switch may have been set, and the service is to be left clean all the same.
        let last = Cancel::on_interrupt().map_err(Into::into).and_then(|cancel| self.run(&cancel));
        if let Err(error) = last {
            eprintln!("warning: after the last tests, {}", printable(&format!("{error:#}")));
        }
    }
}
