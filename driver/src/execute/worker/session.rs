//! What all the workers of a run share, and how any of them runs a request.

use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::profile::Profile;
use crate::execute::runner::TestRequest;
use crate::execute::switches::Switches;
use crate::execute::system::FileIndex;
use crate::execute::test_bed::TestBed;
use crate::language::Injected;
use crate::model::{MutantIndex, TargetNo};
use crate::plan::{Request, Step, StepResult, StepTests, Suite};

/// A derived time limit is this many times what the tests took unmutated, and the margin more.
const TIMEOUT_FACTOR: u32 = 3;
const TIMEOUT_MARGIN: Duration = Duration::from_secs(1);
/// Tests with the tracer in them get this many times as long.
const PATIENCE_WITH_TRACER: u32 = 4;

/// Writes the tracer that hands wrong values to single lines.
pub(crate) type InstallHander = fn(&TestBed, &MutantIndex) -> Result<Injected>;

pub(crate) struct Session<'a> {
    pub(super) index: &'a MutantIndex,
    pub(super) bed: &'a TestBed,
    pub suite: Suite,
    /// One build that stands in for those of many source mutants.
    switches: Option<Switches>,
    /// The targets that each file belongs to.
    pub(super) owners: FxHashMap<FileIndex, Vec<TargetNo>>,
    pub profile: Profile,
    reuse: Mutex<Option<Result<(), String>>>,
    install_hander: InstallHander,
    tracer: OnceLock<Result<Injected>>,
}

impl<'a> Session<'a> {
    pub(crate) fn new(
        index: &'a MutantIndex,
        bed: &'a TestBed,
        switches: Option<Switches>,
        install_hander: InstallHander,
    ) -> Self {
        Self {
            index,
            bed,
            suite: bed.suite(index.all_targets()),
            switches,
            owners: bed.watched.owners(index.all_targets()),
            profile: Profile::new(),
            reuse: Mutex::default(),
            install_hander,
            tracer: OnceLock::new(),
        }
    }

    pub(super) fn tracer(&self) -> Result<&Injected> {
        let tracer = self.tracer.get_or_init(|| (self.install_hander)(self.bed, self.index));
        tracer.as_ref().map_err(|error| anyhow::anyhow!("cannot write the tracer: {error:#}"))
    }

    /// Whether any process was forked or kept warm or, if that was tried, why not.
    pub(crate) fn reuse(&self) -> Option<Result<(), String>> {
        self.reuse.lock().expect("no job panics").clone()
    }

    pub(super) fn note_reuse(&self, status: Option<Result<(), &str>>) {
        let mut reuse = self.reuse.lock().expect("no job panics");
        if status.is_some() && *reuse != Some(Ok(())) {
            *reuse = status.map(|status| status.map_err(str::to_owned));
        }
    }

    pub(super) fn run(
        &self,
        launcher: &mut Launcher,
        request: &Request,
    ) -> Result<Vec<StepResult>> {
        if launcher.is_cancelled() {
            return Ok(vec![StepResult { cancelled: true, ..StepResult::default() }]);
        }
        let changes = request.steps.iter().map(|step| self.overrides(step));
        let (changes, mut steps) = (changes.collect::<Result<Vec<_>>>()?, Vec::new());
        for (step, overrides) in request.steps.iter().zip(&changes) {
            let timeout = self.time_limit(request, overrides);
            let (lists, keep_going) = match &step.tests {
                StepTests::Exact => (Vec::new(), true),
                StepTests::Lists { lists, keep_going } => (lists.clone(), *keep_going),
            };
            steps.push(TestRequest { overrides, lists, keep_going, timeout });
        }

        let runner = &self.bed.baseline.runner;
        let TestRequest { overrides, timeout, .. } = steps[0];
        let results = match request.steps[0].tests {
            StepTests::Exact => vec![runner.exact(launcher, overrides, Some(timeout))?],
            StepTests::Lists { .. } => runner.in_steps(launcher, &steps)?,
        };
        let mut translated = Vec::new();
        for ((step, overrides), results) in request.steps.iter().zip(&changes).zip(results) {
            self.profile.execution(&results);
            translated.push(self.step_result(step, overrides, results));
        }
        Ok(translated)
    }

    fn overrides(&self, step: &Step) -> Result<Overrides> {
        let make = || self.bed.watched.overrides(self.index, &step.changes);
        let mut overrides = self.profile.making_bytes(make)?;
        let switches = self.switches.as_ref();
        let switches = switches.filter(|switches| switches.cover(&step.changes, &overrides));
        overrides.prebuilt = switches.map(|switches| switches.prebuilt.clone());
        Ok(overrides)
    }

    /// The limit for the whole process of `request`. One that the user has set is for each step.
    fn time_limit(&self, request: &Request, overrides: &Overrides) -> Duration {
        let needs_tracer = request.needs_tracer();
        if let Some(limit) = self.bed.baseline.user_timeout.filter(|_| !needs_tracer) {
            return limit * request.steps.len() as u32;
        }
        let in_tests = |step: &Step| match &step.tests {
            StepTests::Exact => self.suite.exact_duration.saturating_sub(self.suite.start_up()),
            StepTests::Lists { lists, .. } => self.suite.duration(lists.iter().copied().flatten()),
        };
        let is_exact = matches!(request.steps[0].tests, StepTests::Exact);
        let own_start_up = self.bed.baseline.runner.start_up().filter(|_| !is_exact);
        let start_up = own_start_up.unwrap_or(self.suite.start_up());
        let usual = match &self.switches {
            Some(switches) if overrides.prebuilt.is_some() => switches.wall,
            _ => start_up + request.steps.iter().map(in_tests).sum::<Duration>(),
        };
        let slowdown = if needs_tracer { PATIENCE_WITH_TRACER } else { 1 };
        (usual * TIMEOUT_FACTOR + TIMEOUT_MARGIN) * request.patience.max(slowdown)
    }
}
