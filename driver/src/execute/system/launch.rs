//! Runs a command in a fresh process, by way of a keeper.

use std::io;
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::poll::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGINT, SIGQUIT};

use super::cancel::Cancel;
use super::channel::again;
use super::execution::{Ending, Event, Execution, Invocation};
use super::job::{Job, Sighting};
use super::options::Intercept;
use super::output::{Output, time_until};
use super::setting::Sandbox;
use super::slot::Slot;
use super::stage::Stage;
use super::workspace::Workspace;

/// What came of a command that had the driver's own streams.
pub(crate) struct Attached {
    pub ending: Ending,
    pub events: Vec<Event>,
    /// The copy of the working folder in which it ran.
    pub kept: Option<PathBuf>,
}

impl Stage {
    /// Runs a command to its end. Nothing that it started is left afterwards.
    pub(crate) fn launch(
        &self,
        invocation: &Invocation,
        slot: &Slot,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Execution> {
        Ok(self.run(slot.job(invocation), slot, timeout, cancel)?.0)
    }

    /// Runs a command on the driver's own standard streams and terminal. With `keep`, it runs in a
    /// copy of the working folder that has the slot's mutants on disk, and stays.
    pub(crate) fn launch_attached(
        &self,
        invocation: &Invocation,
        slot: &Slot,
        timeout: Option<Duration>,
        keep: bool,
    ) -> Result<Attached> {
        let (mut job, log) = (self.job_without_baseline(invocation, slot)?, slot.open_log()?);
        let refreshed = slot.refresh()?;
        let (ending, kept) = if keep {
            let workspace = Workspace::kept(slot, &self.scratch)?;
            // The copy takes the overlay's place, but the guards must stay.
            if job.namespaces.take().is_some_and(|namespaces| namespaces.serves) {
                job.invocation.env.extend(slot.env());
            }
            (self.run_attached(workspace.place(job), timeout)?, Some(workspace.into_folder()))
        } else {
            (self.in_workspace(job, slot, |job| self.run_attached(job, timeout))?, None)
        };
        Ok(Attached { ending, events: refreshed.discount(log.events()?), kept })
    }

    pub(super) fn run(
        &self,
        job: Job,
        slot: &Slot,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<(Execution, Vec<Sighting>)> {
        let refreshed = slot.refresh()?;
        self.in_workspace(job, slot, |job| {
            let (reader, writer) = io::pipe()?;
            let mut output = Output::new(reader.into(), writer.into())?;
            let (log, keeper) = (slot.open_log()?, self.keeper()?);
            let started = Instant::now();
            keeper.start_captured(job, &output)?;
            let deadline = timeout.and_then(|timeout| started.checked_add(timeout));
            let given_up = output.wait(&[keeper.as_fd()], deadline, cancel)?.err();
            if given_up.is_some() {
                keeper.stop();
            }
            let (ending, sightings) = keeper.ending()?;
            let (ending, wall) = (given_up.unwrap_or(ending), started.elapsed());
            self.keepers.put(keeper);
            let events = refreshed.discount(log.events()?);
            Ok((Execution { ending, output: output.take(), events, wall }, sightings))
        })
    }

    /// With no baseline to choose by, `auto` takes the back end that misses nothing.
    fn job_without_baseline(&self, invocation: &Invocation, slot: &Slot) -> Result<Job> {
        let mut setting = (*slot.setting).clone();
        if setting.options.intercept == Intercept::Auto && self.seccomp_obstacle()?.is_none() {
            setting.options.intercept = Intercept::Seccomp;
        }
        Ok(setting.job(invocation, slot))
    }

    fn run_attached(&self, job: Job, timeout: Option<Duration>) -> Result<Ending> {
        let keeper = self.keeper()?;
        // The terminal signals the command too, and a debugger would carry on.
        for signal in [SIGINT, SIGQUIT] {
            signal_hook::flag::register(signal, Arc::default())?;
        }
        let group = Some(nix::unistd::getpgrp().as_raw());
        let (input, output, errors) = (io::stdin(), io::stdout(), io::stderr());
        keeper.start(Job { group, ..job }, [input.as_fd(), output.as_fd(), errors.as_fd()])?;
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let mut ended = [PollFd::new(keeper.as_fd(), PollFlags::POLLIN)];
        let timed_out = again(|| poll(&mut ended, time_until(deadline)))? == 0;
        if timed_out {
            keeper.stop();
        }
        let (ending, _) = keeper.ending()?;
        self.keepers.put(keeper);
        Ok(if timed_out { Ending::TimedOut } else { ending })
    }

    /// Lends the job a copy of the working folder, if that is the kind of sandbox in use.
    fn in_workspace<T>(
        &self,
        job: Job,
        slot: &Slot,
        run: impl FnOnce(Job) -> Result<T>,
    ) -> Result<T> {
        if let Some(products) = &slot.products {
            return products.lend(self, job, slot, run);
        }
        if slot.setting.sandbox != Sandbox::Copy {
            return run(job);
        }
        let copy = || Workspace::temporary(&slot.setting, &self.scratch);
        self.workspaces.lend(copy, |workspace| run(workspace.place(job)))
    }
}
