//! Runs a command in a fresh process, by way of a keeper.

use std::collections::HashSet;
use std::fs;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::poll::{PollFd, PollFlags, poll};
use signal_hook::consts::{SIGINT, SIGQUIT};

use super::cancel::Cancel;
use super::channel::again;
use super::environment::Environment;
use super::execution::{Ending, Event, Execution, Invocation};
use super::execution_dir::ExecutionDir;
use super::options::Intercept;
use super::output::{Output, time_until};
use super::program::explain_unentered;
use super::request::{EscapedCall, Request, Traps};
use super::scratch::{self, unwritable};
use super::sleep::SleepWatch;
use super::workspace::Workspace;
use super::writes::Writes;

/// What came of a command that had the driver's own streams.
pub(crate) struct Attached {
    pub ending: Ending,
    pub events: Vec<Event>,
    /// The copy of the working folder in which it ran.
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
        Ok(self
            .run(execution_dir.request(invocation), execution_dir, Purpose::Probe, timeout, cancel)?
            .0)
    }

    /// Runs a command on the driver's own standard streams and terminal. With `keep`, it runs in a
    /// copy of the working folder that has the execution folder's mutants on disk, and stays.
    pub(crate) fn launch_attached(
        &self,
        invocation: &Invocation,
        execution_dir: &ExecutionDir,
        timeout: Option<Duration>,
        keep: bool,
    ) -> Result<Attached> {
        let (mut request, log) =
            (request_without_baseline(invocation, execution_dir), execution_dir.open_log()?);
        self.limit_memory(&mut request);
        let refreshed = execution_dir.refresh()?;
        let kept = keep.then(|| lasting_copy(execution_dir)).transpose()?;
        if let Some(workspace) = &kept {
            // The copy takes the overlay's place in serving, but the guards must stay.
            if request.namespaces.as_mut().is_some_and(|spaces| std::mem::take(&mut spaces.serves))
            {
                request.invocation.env.extend(execution_dir.env());
            }
            workspace.place(&mut request);
        }
        let run = |request| {
            let ending = self.run_attached(request, timeout)?;
            Ok(Execution {
                ending,
                events: refreshed.discount(log.events()?),
                ..Execution::default()
            })
        };
        let execution = if keep && execution_dir.setting.uses_copies() {
            run(request)?
        } else {
            self.in_private_folder(request, execution_dir, Purpose::Probe, run)?
        };
        io::stderr().write_all(&execution.output)?;
        let kept = kept.map(|workspace| workspace.folder().to_owned());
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
        if purpose == Purpose::Probe {
            self.limit_memory(&mut request);
        }
        let (refreshed, mut escaped_calls) = (execution_dir.refresh()?, Vec::new());
        let execution = self.in_private_folder(request, execution_dir, purpose, |request| {
            let (reader, writer) = io::pipe()?;
            let mut output = Output::new(reader.into(), writer.into())?;
            let (log, keeper) = (execution_dir.open_log()?, self.keeper()?);
            let started = Instant::now();
            let root = keeper.start_captured(request, &output)?;
            let deadline = timeout.and_then(|timeout| started.checked_add(timeout));
            let mut sleep =
                self.turns.get().map(|turns| SleepWatch::new(turns, execution_dir, root));
            let given_up = loop {
                let next_look = sleep.as_ref().map(SleepWatch::next_look);
                let until = deadline.into_iter().chain(next_look).min();
                match (output.wait(&[keeper.as_fd()], until, cancel)?.err(), &mut sleep) {
                    (Some(Ending::TimedOut), Some(sleep)) if until != deadline => sleep.look(),
                    (given_up, _) => break given_up,
                }
            };
            if given_up.is_some() {
                keeper.stop();
            }
            let (ended, wall) = (keeper.ended()?, started.elapsed());
            self.keepers.put(keeper);
            if purpose == Purpose::Baseline {
                self.note_baseline_memory(ended.peak_memory);
            }
            escaped_calls = ended.escaped_calls;
            let ending = given_up.unwrap_or(Ending::of_wait_status(ended.status));
            let events = refreshed.discount(log.events()?);
            Ok(Execution { ending, output: output.take(), events, wall, changed: Vec::new() })
        })?;
        Ok((execution, escaped_calls))
    }

    fn in_private_folder(
        &self,
        mut request: Request,
        execution_dir: &ExecutionDir,
        purpose: Purpose,
        run: impl FnOnce(Request) -> Result<Execution>,
    ) -> Result<Execution> {
        let mut folder = self.lend_folder(&mut request, execution_dir)?;
        let mut execution = run(request)?;
        let (before, changed) = (folder.layers(&execution_dir.setting), folder.tracker().changed());
        let after = folder.tracker().folder();
        Writes { execution_dir, before: &before, after, changed: &changed }
            .add_to(&mut execution, purpose == Purpose::Probe);
        if purpose == Purpose::Baseline && execution.ending == Ending::Code(0) {
            self.keep_from_baseline(after, &changed, &execution_dir.setting)?;
        }
        self.take_back(folder, execution_dir, &changed)?;
        Ok(execution)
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
        self.keepers.put(keeper);
        Ok(if timed_out { Ending::TimedOut } else { Ending::of_wait_status(status) })
    }
}

/// With no baseline to choose by, `auto` takes the back end that misses nothing.
fn request_without_baseline(invocation: &Invocation, execution_dir: &ExecutionDir) -> Request {
    let setting = &execution_dir.setting;
    if setting.options.intercept != Intercept::Auto || !setting.can_trap {
        return execution_dir.request(invocation);
    }
    let mut request = execution_dir.request_with(invocation, Intercept::Seccomp);
    // Only the shim can redirect an absolute path to a copy of the working folder.
    if setting.uses_copies() && explain_unentered(Path::new(&invocation.program)).is_none() {
        request = Request { traps: Some(Traps::All), ..execution_dir.request(invocation) };
    }
    request
}

/// A copy with the execution folder's mutants on disk. It is outside the working folder, where a test runner
/// would find the tests in it.
fn lasting_copy(execution_dir: &ExecutionDir) -> Result<Workspace> {
    let (setting, temporary) = (&execution_dir.setting, scratch::parent_on_disk()?);
    let parent = tempfile::Builder::new().prefix("httpmut-kept-").tempdir_in(&temporary);
    let parent = parent.map_err(|error| unwritable(&temporary, &error))?;
    let original = &setting.working_folder;
    let copy = Workspace::new(original, setting.layers(), HashSet::new(), parent.path())?;
    for (fixture, mutant) in execution_dir.served_files() {
        if let Ok(inside) = fixture.strip_prefix(original) {
            let path = copy.folder().join(inside);
            let written = fs::remove_file(&path).and_then(|()| fs::copy(mutant, &path));
            written.map_err(|error| unwritable(&path, &error))?;
        }
    }
    let _ = parent.keep();
    Ok(copy)
}
