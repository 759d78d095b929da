//! Runs a command in a fresh process, by way of a keeper.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use signal_hook::consts::{SIGINT, SIGQUIT};

use super::cancel::Cancel;
use super::channel::Channel;
use super::execution::{Ending, Execution, Invocation};
use super::keeper::{Job, Order, ROLE, Report};
use super::output::Output;
use super::slot::Slot;
use super::stage::Stage;
use crate::exit::Exit;

const LOST: &str = "the process that watches the tests has gone; did a test kill its parent?";

impl Stage {
    /// Runs a command to its end. Nothing that it started is left afterwards.
    pub(crate) fn launch(
        &self,
        invocation: &Invocation,
        slot: &Slot,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Execution> {
        let (reader, writer) = io::pipe()?;
        let mut output = Output::new(reader.into(), writer.into())?;
        let log = slot.open_log()?;
        let keeper = self.keeper()?;
        let started = Instant::now();
        keeper.start_captured(self.job(invocation, slot), &output)?;
        let deadline = timeout.and_then(|timeout| started.checked_add(timeout));
        let given_up = output.wait(&[keeper.as_fd()], deadline, cancel)?.err();
        if given_up.is_some() {
            keeper.stop();
        }
        let ending = keeper.ending()?;
        let wall = started.elapsed();
        self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(keeper);
        let ending = given_up.unwrap_or(ending);
        Ok(Execution { ending, output: output.take(), events: log.events()?, wall })
    }

    /// Runs a command on the driver's own standard streams and terminal.
    pub(crate) fn launch_attached(&self, invocation: &Invocation, slot: &Slot) -> Result<Ending> {
        let keeper = self.keeper()?;
        // The terminal signals the command too, and a debugger would carry on.
        for signal in [SIGINT, SIGQUIT] {
            signal_hook::flag::register(signal, Arc::default())?;
        }
        let group = Some(nix::unistd::getpgrp().as_raw());
        let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
        let streams = [input.as_fd(), output.as_fd(), errors.as_fd()];
        keeper.start(Job { group, ..self.job(invocation, slot) }, streams)?;
        keeper.ending()
    }

    pub(super) fn job(&self, invocation: &Invocation, slot: &Slot) -> Job {
        let mut invocation = invocation.clone();
        invocation.env.extend(slot.env());
        Job { invocation, group: None, memory_limit: self.options.memory_limit }
    }

    pub(super) fn keeper(&self) -> Result<Keeper> {
        let idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner).pop();
        idle.map_or_else(|| Keeper::spawn(self.scratch.temporary()), Ok)
            .context("can't start a process to watch the tests")
    }
}

/// The driver's end of a keeper. Dropping it ends the keeper's job.
pub(super) struct Keeper {
    channel: Channel,
    process: Child,
}

impl Keeper {
    fn spawn(stage: Option<&Path>) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let process = Command::new("/proc/self/exe")
            .arg0("httpmut-keeper")
            .env(ROLE, stage.unwrap_or(Path::new("")))
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // So that it outlives a SIGKILL of the driver's whole group.
            .process_group(0)
            .spawn()?;
        Ok(Self { channel: Channel(ours), process })
    }

    pub(super) fn start_captured(&self, job: Job, output: &Output) -> Result<i32> {
        self.start(job, [File::open("/dev/null")?.as_fd(), output.writer(), output.writer()])
    }

    fn start(&self, job: Job, streams: [BorrowedFd; 3]) -> Result<i32> {
        let program = job.invocation.program.clone();
        self.channel.send(&Order::Start(job), &streams).context(LOST)?;
        match self.channel.receive().context(LOST)?.0 {
            Report::Started { pid } => Ok(pid),
            Report::NotStarted { why } => Err(Exit::Usage.because(format_args!(
                "can't start {}: {why}. Check that the command runs by itself from this folder",
                program.display()
            ))),
            Report::Ended { .. } => bail!("a job ended before it started"),
        }
    }

    fn stop(&self) {
        // If the keeper has gone, waiting for its report says so.
        let _ = self.channel.send(&Order::Stop, &[]);
    }

    pub(super) fn ending(&self) -> Result<Ending> {
        match self.channel.receive().context(LOST)?.0 {
            Report::Ended { status } => Ok(Ending::of_wait_status(status)),
            _ => bail!("a job started twice"),
        }
    }
}

impl AsFd for Keeper {
    /// Readable once the job has ended.
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.channel.as_fd()
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        let _ = self.channel.send(&Order::Leave, &[]);
        let _ = self.process.wait();
    }
}
