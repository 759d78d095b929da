//! Changes the back end and the confinement when a baseline shows that the tests need others.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::cancel::Cancel;
use super::environment::Environment;
use super::execution::{Ending, Event, Execution, FileIndex};
use super::execution_dir::ExecutionDir;
use super::launch::Purpose;
use super::options::{EnvironmentOptions, Intercept};
use super::program::explain_unentered;
use super::request::{EscapedCall, Request, Traps};
use crate::exit::Exit;
use crate::language::Invocation;

impl Environment {
    /// Runs the tests unmutated, and again after each change of setting that they turn out to need.
    /// `execution_dir` makes each run's execution folder, and `notices` gains what was changed and why.
    pub(crate) fn settle(
        &self,
        invocation: &Invocation,
        execution_dir: impl Fn() -> Result<ExecutionDir>,
        timeout: Option<Duration>,
        cancel: &Cancel,
        notices: &mut Vec<String>,
    ) -> Result<Execution> {
        let baseline = |notices: &mut Vec<String>| -> Result<Execution> {
            if self.options().intercept == Intercept::Auto {
                match self.try_shim(invocation, &execution_dir()?, timeout, cancel)? {
                    Ok(execution) => return Ok(execution),
                    Err(why) => notices.push(self.leave_shim(&why)?),
                }
            }
            let execution_dir = execution_dir()?;
            let request = execution_dir.request(invocation);
            Ok(self.run(request, &execution_dir, Purpose::Baseline, timeout, cancel)?.0)
        };
        let mut execution = baseline(notices)?;
        let failed = !matches!(execution.ending, Ending::Code(0) | Ending::Cancelled);
        if failed && self.setting().has_private_loopback() {
            self.reconfigure(EnvironmentOptions { share_loopback: true, ..self.options() })?;
            execution = baseline(notices)?;
            if execution.ending == Ending::Code(0) {
                let why =
                    "The tests seem to need a local service, so sandboxes share the loopback.";
                notices.push(why.into());
            }
        }
        if self.emulation_may_explain(&execution) {
            let options = self.options();
            let in_kernel = EnvironmentOptions { needs_kernel_overlay: true, ..options.clone() };
            if self.try_reconfigure(in_kernel)?.is_ok() {
                let retried = baseline(notices)?;
                if retried.ending == Ending::Code(0) {
                    let why =
                        "The tests fail in the emulated overlay, so they run in the kernel's.";
                    notices.push(why.into());
                    return Ok(retried);
                }
                self.reconfigure(options)?;
            }
        }
        Ok(execution)
    }

    /// Whether the tests met an error that only the emulated overlay gives: on mounting, on tracing or
    /// signalling a process, or on hiding their memory.
    fn emulation_may_explain(&self, execution: &Execution) -> bool {
        let output = String::from_utf8_lossy(&execution.output).to_lowercase();
        let was_refused = matches!(execution.ending, Ending::Code(1..))
            && ["operation not permitted", "eperm"].iter().any(|words| output.contains(words));
        let has_fault = execution.events.iter().any(|event| matches!(event, Event::Error(_)));
        self.setting().overlay.kernel.is_none() && (was_refused || has_fault)
    }

    /// Gives each job its own loopback from now on. False if it has one already, or can't have one.
    pub(crate) fn start_sandboxes(&self) -> Result<bool> {
        let options = self.options();
        if options.sandbox || options.allow_network {
            return Ok(false);
        }
        self.reconfigure(EnvironmentOptions {
            sandbox: true,
            forks_share_sandbox: true,
            ..options
        })?;
        if !self.setting().can_sandbox {
            self.stop_sandboxes()?;
        }
        Ok(self.setting().options.sandbox)
    }

    pub(crate) fn stop_sandboxes(&self) -> Result<()> {
        self.reconfigure(EnvironmentOptions { sandbox: false, ..self.options() })
    }

    /// The back end and the sandbox, in a few words.
    pub(crate) fn describe(&self) -> String {
        let setting = self.setting();
        let back_end = match setting.options.intercept {
            Intercept::Auto | Intercept::Shim => "the shim",
            Intercept::Seccomp => "seccomp",
            Intercept::Overlay => "an overlay",
        };
        let confinement = if setting.has_private_loopback() {
            ", in sandboxes with a private loopback"
        } else if setting.options.sandbox {
            ", in sandboxes that share the machine's loopback"
        } else {
            ""
        };
        format!("{back_end}{confinement}")
    }

    /// The baseline under the shim, or why the shim won't do. Seccomp stands behind it, so that a
    /// program that gets past is seen, and can do no harm meanwhile.
    fn try_shim(
        &self,
        invocation: &Invocation,
        execution_dir: &ExecutionDir,
        timeout: Option<Duration>,
        cancel: &Cancel,
    ) -> Result<Result<Execution, String>> {
        if let Some(why) = explain_unentered(Path::new(&invocation.program)) {
            return Ok(Err(why));
        }
        let traps = execution_dir.setting.can_trap.then_some(Traps::BehindShim);
        let request = Request { traps, ..execution_dir.request(invocation) };
        let (execution, escaped_calls) =
            self.run(request, execution_dir, Purpose::Baseline, timeout, cancel)?;
        if execution.ending == Ending::Cancelled {
            return Ok(Ok(execution));
        }
        if self.library.is_blamed_in(&execution.output) {
            return Ok(Err("a program that the tests run can't load the shim".into()));
        }
        let Some(missed) = missed(&execution.events, &escaped_calls) else {
            return Ok(Ok(execution));
        };
        Ok(Err(explain_unentered(Path::new(&missed.program)).unwrap_or_else(|| {
            let program = missed.program.display();
            format!("{program} gets past the shim, by a cleared environment or direct system calls")
        })))
    }

    /// Leaves the shim, which can't see what a program prints, unless the user chose it.
    pub(crate) fn watch_printed_lines(&self, notices: &mut Vec<String>) -> Result<()> {
        let setting = self.setting();
        if setting.options.intercept == Intercept::Auto && setting.can_trap {
            notices
                .push(self.leave_shim("only its output tells which test of a program is running")?);
        }
        Ok(())
    }

    /// Switches to a back end that the machine allows, and says so.
    fn leave_shim(&self, why: &str) -> Result<String> {
        let mut obstacles = Vec::new();
        for intercept in [Intercept::Seccomp, Intercept::Overlay] {
            match self.try_reconfigure(EnvironmentOptions { intercept, ..self.options() })? {
                Ok(()) => {
                    return Ok(format!("Serving mutants through {}: {why}.", self.describe()));
                }
                Err(obstacle) => obstacles.push(obstacle),
            }
        }
        Err(Exit::Baseline.because(format_args!(
            "{why}, and no other back end works here: {}. Run where seccomp or user namespaces \
             are allowed",
            obstacles.join("; ")
        )))
    }
}

/// The call that best shows that the shim missed something.
fn missed<'a>(events: &[Event], escaped_calls: &'a [EscapedCall]) -> Option<&'a EscapedCall> {
    // The shim passes on reads of unchanged files, so only reads that it didn't log are suspect.
    let mut unlogged_reads = HashMap::<FileIndex, i64>::new();
    for file in escaped_calls.iter().filter(|call| call.is_read).filter_map(|call| call.file) {
        *unlogged_reads.entry(file).or_default() += 1;
    }
    for event in events {
        // The shim reads a file itself to divert a write to it.
        if let Event::Opened { file, .. } | Event::Wrote { file } = event {
            *unlogged_reads.entry(*file).or_default() -= 1;
        }
    }
    let is_missed = |call: &&EscapedCall| {
        call.file.is_none_or(|file| !call.is_read || unlogged_reads[&file] > 0)
    };
    let mut suspects: Vec<_> = escaped_calls.iter().filter(is_missed).collect();
    suspects.sort_by_key(|call| &call.program);
    suspects.dedup_by_key(|call| &call.program);
    let explained =
        suspects.iter().find(|call| explain_unentered(Path::new(&call.program)).is_some());
    explained.or(suspects.first()).copied()
}
