//! The traced run of the tests that goes on beside the baseline, on a core that would be idle.
//!
//! Nothing is known of the tests when it starts. So it is closed off from the machine's services, it
//! doesn't start where the user has let the tests out, and its failure is no evidence of anything.

use std::path::Path;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Result;

use super::command::{Extras, Program, TestCommand};
use super::launch::Launch;
use super::launcher::Launcher;
use super::overrides::Overrides;
use super::process_results::ProcessResults;
use super::system::{Cancel, Environment, Intercept, explain_unentered};
use crate::language::Injected;

/// Its real limit is known only once the baseline has ended, and is kept by whoever waits for it.
const NO_LIMIT: Duration = Duration::from_secs(u32::MAX as u64);
/// How soon an interrupt reaches a companion that is waited for.
const PATIENCE: Duration = Duration::from_millis(20);

pub(super) struct Companion {
    environment: Arc<Environment>,
    tracer: Injected,
    back_end: Intercept,
    cancel: Cancel,
    /// The mutex only lets the jobs share the test bed.
    running: Option<(JoinHandle<()>, Mutex<Receiver<ProcessResults>>)>,
    results: Option<ProcessResults>,
}

impl Companion {
    pub(super) fn new(environment: &Arc<Environment>, tracer: Injected) -> Result<Self> {
        Ok(Self {
            environment: Arc::clone(environment),
            tracer,
            back_end: environment.options().intercept,
            cancel: Cancel::new()?,
            running: None,
            results: None,
        })
    }

    /// Whether it may run beside the command's first run. A command that builds would do that twice.
    pub(super) fn may_run(&self, command: &TestCommand) -> bool {
        let (Extras { build: None, listing: None, junit: None, .. }, [program]) =
            (&command.extras, &command.programs[..])
        else {
            return false;
        };
        explain_unentered(Path::new(&program.invocation.program)).is_none() && self.is_safe()
    }

    pub(super) fn is_safe(&self) -> bool {
        !self.environment.may_reach_outside() && !self.environment.has_private_loopback()
    }

    /// Starts the `programs`, one after another. [`Self::is_safe`] must be true.
    pub(super) fn start(&mut self, mut programs: Vec<Program>) -> Result<()> {
        // An earlier start was made for another back end, or before the tests were built.
        self.reset()?;
        programs.iter_mut().try_for_each(|program| program.invocation.load_first(&self.tracer))?;
        self.environment.close_services();
        let (environment, cancel) = (Arc::clone(&self.environment), self.cancel.clone());
        let (sender, receiver) = channel();
        let thread = std::thread::Builder::new().spawn(move || {
            let unmutated = Overrides::nothing();
            let mut results = ProcessResults::default();
            for Program { name, invocation } in &programs {
                let launch = Launch::fresh(invocation, &unmutated, Some(NO_LIMIT));
                let Ok(execution) = Launcher::new(&environment, &cancel).run(&launch) else {
                    return;
                };
                results.add_program(name, &execution);
            }
            let _ = sender.send(results);
        })?;
        self.running = Some((thread, receiver.into()));
        Ok(())
    }

    /// Ends the run, if one has been started, and forgets it.
    pub(super) fn reset(&mut self) -> Result<()> {
        *self = Self::new(&self.environment, self.tracer.clone())?;
        Ok(())
    }

    pub(super) fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Waits for the end, which `cancel` or the `limit` brings about at the latest.
    fn wait(&mut self, cancel: &Cancel, limit: Duration) {
        let Some((thread, receiver)) = self.running.take() else { return };
        let receiver = receiver.into_inner().unwrap_or_else(PoisonError::into_inner);
        let started = Instant::now();
        self.results = loop {
            if cancel.is_cancelled() || started.elapsed() >= limit {
                self.cancel.cancel();
            }
            match receiver.recv_timeout(PATIENCE) {
                Err(RecvTimeoutError::Timeout) => {}
                ended => break ended.ok(),
            }
        };
        let _ = thread.join();
    }

    /// Whether the baseline's `first` run may have met the companion: at a port that both wanted, or at
    /// a server that only one of them started. Tests that pick a free port get two different ones.
    pub(super) fn may_have_met(
        &mut self,
        first: &ProcessResults,
        cancel: &Cancel,
        limit: Duration,
    ) -> bool {
        if first.bound.is_empty() && first.connections == 0 {
            return false;
        }
        // It is refused the service that the baseline has used, and may wait long for that.
        let is_in_vain = self.environment.may_reach_outside();
        self.wait(cancel, if is_in_vain { Duration::ZERO } else { limit });
        self.results.as_ref().is_none_or(|own| {
            own.bound.len() != first.bound.len()
                || own.bound.iter().any(|port| first.bound.contains(port))
        })
    }

    /// The results, if it has passed and the baseline turned out to need no other conditions.
    pub(super) fn finish(mut self, cancel: &Cancel, limit: Duration) -> Option<ProcessResults> {
        let environment = &self.environment;
        if environment.options().intercept != self.back_end || environment.may_reach_outside() {
            return None;
        }
        self.wait(cancel, limit);
        self.results.take().filter(ProcessResults::passed)
    }
}

impl Drop for Companion {
    fn drop(&mut self) {
        self.wait(&self.cancel.clone(), Duration::ZERO);
    }
}
