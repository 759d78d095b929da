//! Tests that have passed unmutated under interception, and are ready to be run again.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::{Baseline, Steadiness};
use super::command::TestCommand;
use super::launcher::Launcher;
use super::overrides::{Overrides, WatchedFiles};
use super::process_results::ProcessResults;
use super::runner::{LoggedOwners, TestRequest};
use super::system::{Cancel, Environment, EnvironmentOptions, Tapping};
use crate::exit::Exit;
use crate::language::{Injected, announced_lines};
use crate::model::{ReadMap, TargetNo, TestName};
use crate::mutation::Target;
use crate::plan::Suite;
use crate::recording::Owner;

/// With the tracer in them, the tests may take this many times as long.
const SLOWDOWN_BY_INJECTED_CODE: u32 = 30;

pub(crate) struct TestBed {
    pub watched: WatchedFiles,
    pub baseline: Baseline,
    pub(super) environment: Environment,
    cancel: Cancel,
}

impl TestBed {
    /// Takes the baseline. It is an error if the tests fail.
    pub(crate) fn start(
        watched: WatchedFiles,
        options: &EnvironmentOptions,
        command: &TestCommand,
        cancel: &Cancel,
    ) -> Result<Self> {
        let tapping = watched.taps.clone().map(|taps| Tapping {
            taps,
            announcements: announced_lines(),
            owners: || Box::new(LoggedOwners::default()),
        });
        let options = EnvironmentOptions { tapping, ..options.clone() };
        let environment = Environment::new(watched.paths(), &options)?;
        let baseline = Baseline::take(command, &mut Launcher::new(&environment, cancel))?;
        Ok(Self { watched, baseline, environment, cancel: cancel.clone() })
    }

    pub(super) fn launcher(&self) -> Launcher<'_> {
        Launcher::new(&self.environment, &self.cancel)
    }

    pub(crate) fn describe_back_end(&self) -> String {
        self.environment.describe()
    }

    /// Repeats the baseline with so many `jobs` side by side.
    pub(crate) fn check_steadiness(&mut self, jobs: usize) -> Result<Steadiness> {
        self.baseline.check_steadiness(&self.environment, &self.cancel, jobs)
    }

    /// Which test opened which of `targets` in the baseline. Their files must be watched.
    pub(crate) fn read_map(&self, targets: &[Target]) -> ReadMap {
        let (owners, results) = (self.watched.owners(targets), &self.baseline.results);
        let mut opens = Vec::new();
        for opening in &results.opened {
            let test = opening.by.map(|position| &results.tests[position].name);
            let owners = owners.get(&opening.file).into_iter().flatten();
            opens.extend(owners.map(|target| (*target, test.cloned())));
        }
        // The log shows every test that was running, in any process, but the recording knows its own.
        let names: FxHashMap<_, _> = results.tests.iter().map(|test| (&*test.name, test)).collect();
        for (response, by) in &results.delivered {
            let owner = owner_of(&targets[response.recording]);
            let own_test =
                owner.and_then(|owner| names.get(&*crate::secrets::restore(&owner.name)).copied());
            let test = own_test.or(by.map(|position| &results.tests[position]));
            opens.push((TargetNo::new(response.recording), test.map(|test| test.name.clone())));
        }
        ReadMap::new(results.tests.iter().map(|test| test.name.clone()), opens)
    }

    /// The exchanges whose body is in a file beside the recording that the baseline never opened.
    fn unopened_bodies(&self, targets: &[Target]) -> BTreeSet<(TargetNo, u32)> {
        let opened = self.baseline.results.opened.iter().map(|opening| opening.file);
        let opened: FxHashSet<_> = opened.collect();
        let mut unopened = BTreeSet::new();
        for (number, target) in targets.iter().enumerate() {
            let Some(recording) = target.as_recording() else { continue };
            let files = self.watched.files_of(target);
            // A captured recording has no watched files, and one from an earlier run may have lost some.
            if files.len() < target.files().len() {
                continue;
            }
            for (position, exchange) in (0..).zip(recording.exchanges()) {
                let body_file = exchange.body().map(|body| body.file()).filter(|file| *file > 0);
                if body_file.is_some_and(|file| !opened.contains(&files[file])) {
                    unopened.insert((TargetNo::new(number), position));
                }
            }
        }
        unopened
    }

    /// The baseline as the planner sees it.
    pub(super) fn suite(&self, targets: &[Target]) -> Suite {
        let Baseline { results, runner, slowest, user_timeout, .. } = &self.baseline;
        let timed = results.tests.iter().map(|test| (test.name.clone(), test.wall));
        let skipped = results.tests.iter().filter(|test| test.skipped);
        let mut suite = Suite::new(timed, self.read_map(targets), *slowest);
        suite.skipped = skipped.map(|test| test.name.clone()).collect();
        suite.unopened_bodies = self.unopened_bodies(targets);
        suite.can_share = runner.shares();
        suite.can_stay_warm = runner.stays_warm();
        if runner.shares() {
            let is_unowned =
                |number: &usize| owner_of(&targets[*number]).is_some_and(Owner::is_unknown);
            suite.needs_exact = (0..targets.len()).filter(is_unowned).map(TargetNo::new).collect();
        }
        suite.has_fixed_timeout = user_timeout.is_some();
        suite
    }

    /// Runs `tests` in a new process, all of them whatever fails. Without `tests`, runs the user's
    /// exact command. This is for questions outside a run; a run's probes go through its workers.
    pub(crate) fn rerun(
        &self,
        tests: Option<&[TestName]>,
        overrides: &Overrides,
    ) -> Result<ProcessResults> {
        self.run_once(&mut self.launcher(), tests, overrides, self.baseline.ample_time())
    }

    /// Runs `tests`, or else the user's exact command, unmutated and with `code` in every Python and
    /// Node process.
    pub(crate) fn rerun_with(
        &self,
        tests: Option<&[TestName]>,
        code: &Injected,
    ) -> Result<ProcessResults> {
        // The user's limit is for tests that run at their own speed.
        let timeout =
            self.baseline.ample_time().max(self.baseline.slowest * SLOWDOWN_BY_INJECTED_CODE);
        self.run_once(&mut self.launcher().injecting(code), tests, &Overrides::nothing(), timeout)
    }

    fn run_once(
        &self,
        launcher: &mut Launcher,
        tests: Option<&[TestName]>,
        overrides: &Overrides,
        timeout: Duration,
    ) -> Result<ProcessResults> {
        let runner = &self.baseline.runner;
        let results = match tests {
            Some(tests) => {
                let request = TestRequest { lists: vec![tests], keep_going: true, timeout };
                runner.some(launcher, overrides, &request)?
            }
            None => runner.exact(launcher, overrides, Some(timeout))?,
        };
        if results.cancelled {
            return Err(Exit::Interrupted.because("interrupted before the first mutant"));
        }
        Ok(results)
    }

    /// Workers that are made from now on find these texts in these files, which must be watched.
    pub(crate) fn serve_edited<'a>(&self, files: impl IntoIterator<Item = (&'a str, String)>) {
        let numbered =
            |(path, text): (&str, String)| (self.watched.number_of(path.as_ref()), text.into());
        self.environment.serve_edited(files.into_iter().map(numbered).collect());
    }

    pub(crate) fn may_run_interpreters(&self) -> bool {
        self.baseline.runner.may_run_interpreters()
    }

    /// A folder that the tests can read and write, and that goes when the run ends.
    pub(crate) fn scratch_folder(&self) -> &Path {
        self.environment.dir()
    }
}

fn owner_of(target: &Target) -> Option<&Owner> {
    target.as_recording()?.recording().owner()
}
