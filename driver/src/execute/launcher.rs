//! Starts one worker's processes: new ones, or by way of a process that has started up and waits.

use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::launch::{ForkPoint, Launch, Reuse, has_read};
use super::servers::Servers;
use super::system::{Cancel, Ending, Environment, Event, Execution, FileIndex, Invocation, Zygote};
use crate::language::Injected;

pub(crate) struct Launcher<'a> {
    environment: &'a Environment,
    cancel: &'a Cancel,
    /// For each fork point tried: the waiting process, or why there is none.
    zygotes: FxHashMap<(usize, Option<FileIndex>), Result<Zygote, String>>,
    servers: Servers,
    reuse: Reuse,
    /// How many forks have been made.
    forks: u64,
    /// While a baseline may still change the back end: the notices of what it has changed.
    notices: Option<Vec<String>>,
    /// Code that the tests load first.
    injected: Option<&'a Injected>,
}

impl<'a> Launcher<'a> {
    pub(crate) fn new(environment: &'a Environment, cancel: &'a Cancel) -> Self {
        Self {
            environment,
            cancel,
            zygotes: FxHashMap::default(),
            servers: Servers::default(),
            reuse: Reuse::Never,
            forks: 0,
            notices: None,
            injected: None,
        }
    }

    /// Makes the launcher use a waiting process wherever a launch offers this kind of `reuse`. Where
    /// one doesn't, a launcher for forks starts a new process, and a warm one gives an error.
    pub(super) fn with_reuse(self, reuse: Reuse) -> Self {
        Self { reuse, ..self }
    }

    /// Makes the launcher's processes load `code` first.
    pub(super) fn injecting(self, code: &'a Injected) -> Self {
        Self { injected: Some(code), ..self }
    }

    pub(super) fn forks_made(&self) -> u64 {
        self.forks
    }

    pub(super) fn retire_servers(&mut self) {
        self.servers.retire_all();
    }

    pub(super) fn environment(&self) -> &'a Environment {
        self.environment
    }

    pub(super) fn cancel(&self) -> &'a Cancel {
        self.cancel
    }

    pub(super) fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    /// Lets the unmutated tests that `work` runs choose the back end and the kind of sandbox.
    pub(super) fn settling<T>(
        &mut self,
        notices: &mut Vec<String>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.notices = Some(Vec::new());
        let result = work(self);
        notices.extend(self.notices.take().into_iter().flatten());
        result
    }

    /// What the user will be told of changes to the back end, while it is [`settling`](Self::settling).
    pub(super) fn notices(&mut self) -> &mut Vec<String> {
        self.notices.as_mut().expect("only a baseline has notices to give")
    }

    pub(super) fn run(&mut self, launch: &Launch) -> Result<Execution> {
        let Some(code) = self.injected else { return self.run_as_given(launch) };
        let with_code = |invocation: &Invocation| {
            let mut invocation = invocation.clone();
            invocation.load_first(code).map(|()| invocation)
        };
        let invocation = with_code(launch.invocation)?;
        let server = launch.server.map(|(_, command)| with_code(command)).transpose()?;
        let server = launch.server.map(|(reuse, _)| reuse).zip(server.as_ref());
        self.run_as_given(&Launch { invocation: &invocation, server, ..*launch })
    }

    fn run_as_given(&mut self, launch: &Launch) -> Result<Execution> {
        let (environment, cancel) = (self.environment, self.cancel);
        let prepare = || {
            let mut execution_dir = launch.overrides.execution_dir(environment)?;
            execution_dir.start_tap()?;
            if let Some(request) = launch.request {
                std::fs::write(execution_dir.dir().join("tests.json"), request)?;
            }
            Ok(execution_dir)
        };
        if let Some(notices) = &mut self.notices {
            return environment.settle(launch.invocation, prepare, launch.timeout, cancel, notices);
        }
        let served = match launch.server.filter(|(reuse, _)| *reuse == self.reuse) {
            Some(server) => self.servers.run((environment, cancel), server, launch)?,
            None => Err("the runner has no warm process".to_owned()),
        };
        match served {
            Ok(execution) => {
                self.forks += u64::from(self.reuse == Reuse::Forks);
                return Ok(execution);
            }
            Err(why) if self.reuse == Reuse::Warm => {
                return Ok(Execution { events: vec![Event::Error(why)], ..Execution::default() });
            }
            Err(_) => {}
        }
        let execution_dir = prepare()?;
        if let (Some(point), Reuse::Forks) = (&launch.fork, self.reuse)
            && let Ok(zygote) = self.zygote(launch.invocation, point)?
            && !has_read(zygote.events(), launch.overrides)
        {
            environment.reset_service(cancel)?;
            match zygote.fork(&execution_dir, launch.timeout, cancel) {
                Ok(execution) => {
                    self.forks += 1;
                    return Ok(execution);
                }
                Err(error) => {
                    tracing::debug!(?error, "a fork failed, so new processes take over");
                    self.zygotes.insert(point.key, Err(format!("{error:#}")));
                    return self.run_as_given(launch);
                }
            }
        }
        self.environment.launch(launch.invocation, &execution_dir, launch.timeout, cancel)
    }

    fn zygote(
        &mut self,
        invocation: &Invocation,
        point: &ForkPoint,
    ) -> Result<&mut Result<Zygote, String>> {
        if !self.zygotes.contains_key(&point.key) {
            let timeout = Some(point.timeout);
            let zygote = match self.environment.zygote(
                invocation,
                point.triggers,
                point.on,
                timeout,
                self.cancel,
            )? {
                Ok(zygote) if point.to_exit => self.rehearse(zygote, timeout)?,
                other => other,
            };
            if let Err(why) = &zygote {
                tracing::debug!("the tests are not forked: {why}");
            }
            self.zygotes.insert(point.key, zygote);
        }
        Ok(self.zygotes.get_mut(&point.key).expect("it was just inserted"))
    }

    /// A fork that runs to its end also runs the teardown, which may leave the next one nothing.
    fn rehearse(
        &self,
        mut zygote: Zygote,
        timeout: Option<Duration>,
    ) -> Result<Result<Zygote, String>> {
        if !zygote.is_root() {
            return Ok(Err("the recordings are read by a child of the command".to_owned()));
        }
        for _ in 0..2 {
            self.environment.reset_service(self.cancel)?;
            let execution =
                zygote.fork(&self.environment.execution_dir("baseline")?, timeout, self.cancel);
            if !execution.is_ok_and(|execution| execution.ending == Ending::Code(0)) {
                return Ok(Err("a fork of the unmutated tests fails".to_owned()));
            }
        }
        Ok(Ok(zygote))
    }

    /// Whether any process waits for probes or, if all that were tried refused, why.
    pub(super) fn reuse_status(&self) -> Option<Result<(), &str>> {
        let tried = self.zygotes.values().map(|zygote| zygote.as_ref().map_err(String::as_str));
        // `Ok` sorts before `Err`.
        tried.map(|zygote| zygote.map(drop)).chain(self.servers.status()).min()
    }
}
