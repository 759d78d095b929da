//! Starts one job's processes: fresh, or as forks of a process that waits at its first touch.

use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::serving::Serving;
use super::system::{
    Cancel, Ending, Event, Execution, FileIndex, Invocation, Stage, TriggerOn, Zygote,
};

/// Where a command may be forked.
pub(super) struct ForkPoint<'a> {
    /// Tells the fork points of one runner apart.
    pub key: (usize, Option<FileIndex>),
    pub triggers: &'a [FileIndex],
    pub on: TriggerOn,
    /// Whether the verdict is the exit code, so that a fork runs the program to its end.
    pub to_exit: bool,
    /// How long it may take to get there.
    pub timeout: Duration,
}

pub(super) struct Launch<'a> {
    pub invocation: &'a Invocation,
    pub serving: &'a Serving,
    pub timeout: Option<Duration>,
    /// For a plugin, which finds them in the file `tests.json` beside its log.
    pub orders: Option<&'a [u8]>,
    pub fork: Option<ForkPoint<'a>>,
}

impl<'a> Launch<'a> {
    pub(super) fn fresh(
        invocation: &'a Invocation,
        serving: &'a Serving,
        timeout: Option<Duration>,
    ) -> Self {
        Self { invocation, serving, timeout, orders: None, fork: None }
    }
}

pub(crate) struct Launcher<'a> {
    stage: &'a Stage,
    cancel: &'a Cancel,
    /// For each fork point tried: the waiting process, or why there is none.
    zygotes: FxHashMap<(usize, Option<FileIndex>), Result<Zygote, String>>,
    /// While the stage may still change its ways: what it has changed.
    notices: Option<Vec<String>>,
}

impl<'a> Launcher<'a> {
    pub(crate) fn new(stage: &'a Stage, cancel: &'a Cancel) -> Self {
        Self { stage, cancel, zygotes: FxHashMap::default(), notices: None }
    }

    pub(super) fn stage(&self) -> &'a Stage {
        self.stage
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

    /// What the user will be told of the stage's ways, while it is [`settling`](Self::settling).
    pub(super) fn notices(&mut self) -> &mut Vec<String> {
        self.notices.as_mut().expect("only a survey has notices to give")
    }

    pub(super) fn run(&mut self, launch: &Launch) -> Result<Execution> {
        let (stage, cancel) = (self.stage, self.cancel);
        let prepare = || {
            let slot = launch.serving.slot(stage)?;
            if let Some(orders) = launch.orders {
                std::fs::write(slot.dir().join("tests.json"), orders)?;
            }
            Ok(slot)
        };
        if let Some(notices) = &mut self.notices {
            return stage.settle(launch.invocation, prepare, launch.timeout, cancel, notices);
        }
        let slot = prepare()?;
        if let Some(point) = &launch.fork
            && let Ok(zygote) = self.zygote(launch.invocation, point)?
            && !has_read(zygote, launch.serving)
        {
            match zygote.fork(&slot, launch.timeout, cancel) {
                Ok(execution) => return Ok(execution),
                Err(error) => {
                    self.zygotes.insert(point.key, Err(format!("{error:#}")));
                    return self.run(launch);
                }
            }
        }
        self.stage.launch(launch.invocation, &slot, launch.timeout, cancel)
    }

    fn zygote(
        &mut self,
        invocation: &Invocation,
        point: &ForkPoint,
    ) -> Result<&mut Result<Zygote, String>> {
        if !self.zygotes.contains_key(&point.key) {
            let timeout = Some(point.timeout);
            let zygote = match self.stage.zygote(
                invocation,
                point.triggers,
                point.on,
                timeout,
                self.cancel,
            )? {
                Ok(zygote) if point.to_exit => self.rehearse(zygote, timeout)?,
                other => other,
            };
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
            let execution = zygote.fork(&self.stage.slot("baseline")?, timeout, self.cancel);
            if !execution.is_ok_and(|execution| execution.ending == Ending::Code(0)) {
                return Ok(Err("a fork of the unmutated tests fails".to_owned()));
            }
        }
        Ok(Ok(zygote))
    }

    /// Whether any process waits to be forked or, if all that were tried refused, why.
    pub(super) fn forking(&self) -> Option<Result<(), &str>> {
        let tried = self.zygotes.values().map(|it| it.as_ref().map(drop).map_err(String::as_str));
        tried.min()
    }
}

/// A file that was read before the fork can't be changed in it.
fn has_read(zygote: &Zygote, serving: &Serving) -> bool {
    let changed = |opened: &FileIndex| serving.files.iter().any(|(file, _)| file == opened);
    zygote.events().iter().any(|event| matches!(event, Event::Opened { file, .. } if changed(file)))
}
