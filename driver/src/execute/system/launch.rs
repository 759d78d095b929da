//! Runs a command in a fresh process, by way of a keeper.

use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::poll::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGINT, SIGQUIT};

use super::cancel::Cancel;
use super::channel::again;
use super::environment::Environment;
use super::execution::{Ending, Event, Execution};
use super::execution_dir::ExecutionDir;
use super::options::Intercept;
use super::output::{Output, time_until};
use super::overlay::Overlay;
use super::patience::Patience;
use super::request::{EscapedCall, Request};
use super::sleep::SleepWatch;
use super::writes::Writes;
use crate::language::Invocation;

/// What came of a command that had the driver's own streams.
pub(crate) struct Attached {
    pub ending: Ending,
    pub events: Vec<Event>,
    /// A copy of the working folder as the command left it.
    pub kept: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The unmutated tests show what they need: what they compile is kept, and their memory sets
    /// the limit for probes.
    Baseline,
    Probe,
}

impl Environment {
    /// Runs a command to its end. Nothing that it started or wrote is left afterwards.
    pub(crate) fn launch(
        &self,
        invocation: &Invocation,
        execution_dir: &ExecutionDir,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Execution> {
        let request = execution_dir.request(invocation);
        Ok(self.run(request, execution_dir, Purpose::Probe, timeout, cancel)?.0)
    }

    /// Runs a command on the driver's own standard streams and terminal. With `keep`, a copy of
    /// the working folder stays, which has the execution folder's mutants on disk.
    pub(crate) fn launch_attached(
        &self,
        invocation: &Invocation,
        execution_dir: &ExecutionDir,
        timeout: Option<Duration>,
        keep: bool,
    ) -> Result<Attached> {
        self.reset_service(&Cancel::new()?)?;
        let (mut request, log) =
            (request_without_baseline(invocation, execution_dir), execution_dir.open_log()?);
        self.limit_probe(&mut request);
        let (refreshed, overlay) =
            (execution_dir.refresh()?, execution_dir.overlay_for(&mut request)?);
        let ending = self.run_attached(request, timeout)?;
        let events = refreshed.discount(log.events()?);
        let mut execution = Execution { ending, events, ..Execution::default() };
        let kept = keep.then(|| execution_dir.lasting_copy(&overlay)).transpose()?;
        self.finish(&mut execution, overlay, execution_dir, Purpose::Probe)?;
        io::stderr().write_all(&execution.output)?;
        Ok(Attached { ending: execution.ending, events: execution.events, kept })
    }

    pub(super) fn run(
        &self,
        mut request: Request,
        execution_dir: &ExecutionDir,
        purpose: Purpose,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<(Execution, Vec<EscapedCall>)> {
        self.reset_service(cancel)?;
        match purpose {
            Purpose::Probe => self.limit_probe(&mut request),
            Purpose::Baseline => request.services = self.service_guard().lenient(),
        }
        let (refreshed, overlay) =
            (execution_dir.refresh()?, execution_dir.overlay_for(&mut request)?);
        let mut output = Output::piped()?;
        let (log, keeper) = (execution_dir.open_log()?, self.keeper()?);
        let started = Instant::now();
        let root = keeper.start_captured(request, &output)?;
        let deadline = timeout.and_then(|timeout| started.checked_add(timeout));
        let mut sleep = self.turns.get().map(|turns| SleepWatch::new(turns, execution_dir, root));
        let mut patience = deadline.is_none().then(|| Patience::new(root, execution_dir));
        let given_up = loop {
            let next_look = sleep.as_ref().map(SleepWatch::next_look);
            let until = deadline
                .into_iter()
                .chain(next_look)
                .chain(patience.as_ref().map(Patience::next_look))
                .min();
            match output.wait(&[keeper.as_fd()], until, cancel)?.err() {
                Some(Ending::TimedOut) if until != deadline => {
                    sleep.iter_mut().for_each(SleepWatch::look);
                    patience
                        .iter_mut()
                        .try_for_each(|patience| patience.look_if_due(&output, Instant::now()))?;
                }
                given_up => break given_up,
            }
        };
        if given_up.is_some() {
            keeper.stop();
        }
        let (ended, wall) = (keeper.ended()?, started.elapsed());
        self.idle_keepers().push(keeper);
        drop(sleep);
        if purpose == Purpose::Baseline {
            self.note_baseline(ended.peak_memory, ended.services.used);
        }
        let ending = given_up.unwrap_or(Ending::of_wait_status(ended.status));
        if execution_dir.name() == "baseline" {
            tracing::debug!(?wall, ?ending, "an unmutated process has ended");
        }
        let events = refreshed.discount(log.events()?);
        let (bound, collection) = (ended.services.bound, execution_dir.collection());
        let output = output.take();
        let mut execution = Execution { ending, output, events, wall, bound, collection };
        self.finish(&mut execution, overlay, execution_dir, purpose)?;
        Ok((execution, ended.escaped_calls))
    }

    /// Notes what an execution wrote in its overlay, and keeps or discards that.
    fn finish(
        &self,
        execution: &mut Execution,
        overlay: Overlay,
        execution_dir: &ExecutionDir,
        purpose: Purpose,
    ) -> Result<()> {
        let (before, changed) = (overlay.lower_layers(), overlay.tracker.changed());
        Writes { execution_dir, before: &before, upper: overlay.upper(), changed: &changed }
            .add_to(execution, purpose == Purpose::Probe);
        if purpose == Purpose::Baseline && execution.ending == Ending::Code(0) {
            self.keep_from_baseline(overlay.upper(), &changed, &execution_dir.setting)?;
        }
        execution_dir.take_back(overlay)
    }

    fn run_attached(&self, request: Request, timeout: Option<Duration>) -> Result<Ending> {
        let keeper = self.keeper()?;
        // The terminal signals the command too, and a debugger would carry on.
        for signal in [SIGINT, SIGQUIT] {
            signal_hook::flag::register(signal, Arc::default())?;
        }
        let group = Some(nix::unistd::getpgrp().as_raw());
        let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
        keeper
            .start(Request { group, ..request }, [input.as_fd(), output.as_fd(), errors.as_fd()])?;
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut ended = [PollFd::new(keeper.as_fd(), PollFlags::POLLIN)];
        let timed_out = again(|| poll(&mut ended, time_until(deadline)))? == 0;
        if timed_out {
            keeper.stop();
        }
        let status = keeper.ended()?.status;
        self.idle_keepers().push(keeper);
        Ok(if timed_out { Ending::TimedOut } else { Ending::of_wait_status(status) })
    }
}

/// With no baseline to choose by, `auto` takes the back end that misses nothing.
fn request_without_baseline(invocation: &Invocation, execution_dir: &ExecutionDir) -> Request {
    let setting = &execution_dir.setting;
    if setting.options.intercept != Intercept::Auto || !setting.can_trap {
        return execution_dir.request(invocation);
    }
    execution_dir.request_with(invocation, Intercept::Seccomp)
}
