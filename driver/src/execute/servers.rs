//! Keeps one worker's step servers: starts them when they are needed, and replaces the spent ones.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;

use super::launch::{Launch, Reuse, has_read};
use super::system::{Cancel, Environment, Execution, Invocation, StepServer};

/// A command with many test processes, such as one for each module, gets this many servers at a time.
const MOST_RUNNING: usize = 3;
/// A server may take this much longer to start than the step that needs it may take to run.
const START_UP_ALLOWANCE: Duration = Duration::from_secs(30);

/// Servers are told apart by their commands' arguments.
type Key = Vec<OsString>;

#[derive(Default)]
pub(super) struct Servers {
    /// The one that was used last is at the end.
    running: Vec<(Key, StepServer)>,
    /// The commands that were tried and gave no server, each with the reason.
    refused: Vec<(Key, String)>,
    has_served: bool,
}

impl Servers {
    /// Runs the request of `launch` in the server that `command` starts. The inner error says why
    /// there is no result, and the request must then be run in another way.
    pub(super) fn run(
        &mut self,
        (environment, cancel): (&Environment, &Cancel),
        (reuse, command): (Reuse, &Invocation),
        launch: &Launch,
    ) -> Result<Result<Execution, String>> {
        if let Some((_, why)) = self.refused.iter().find(|(key, _)| *key == command.args) {
            return Ok(Err(why.clone()));
        }
        let mut server = match self.running.iter().position(|(key, _)| *key == command.args) {
            Some(position) => self.running.remove(position).1,
            None => match self.start((environment, cancel), (reuse, command), launch)? {
                Ok(server) => server,
                Err(why) => {
                    self.refused.push((command.args.clone(), why.clone()));
                    return Ok(Err(why));
                }
            },
        };

        let result = if has_read(server.events(), launch.overrides) {
            Err("a changed file is read at start-up".to_owned())
        } else {
            let served = launch.overrides.execution_dir(environment)?;
            let step = launch.request.unwrap_or_default();
            environment.reset_service(cancel)?;
            let ran = server.run(step, &served, launch.timeout, cancel)?;
            ran.ok_or("the process ended during a step".to_owned())
        };
        self.has_served |= result.is_ok();
        if let Some(why) = server.why_spent() {
            tracing::debug!("a process that takes steps is replaced: {why}");
        } else {
            self.running.push((command.args.clone(), server));
        }
        Ok(result)
    }

    fn start(
        &mut self,
        (environment, cancel): (&Environment, &Cancel),
        (reuse, command): (Reuse, &Invocation),
        launch: &Launch,
    ) -> Result<Result<StepServer, String>> {
        if self.running.len() == MOST_RUNNING {
            self.running.remove(0);
        }
        let timeout = launch.timeout.unwrap_or_default() + START_UP_ALLOWANCE;
        Ok(match environment.step_server(command, timeout, cancel)? {
            Ok(server) if reuse == Reuse::Forks && server.has_tapped_server() => {
                Err("the forks would share a server that the tests have started".into())
            }
            other => other,
        })
    }

    pub(super) fn retire_all(&mut self) {
        self.running.clear();
    }

    /// Whether any server has run a step or, if all that were tried refused, why.
    pub(super) fn status(&self) -> Option<Result<(), &str>> {
        let refusal = self.refused.first().map(|(_, why)| Err(why.as_str()));
        self.has_served.then_some(Ok(())).or(refusal)
    }
}
