//! Tests that have passed unmutated under interception, and are ready to be run again.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::baseline::{Baseline, interrupted, traced_time};
use super::command::TestCommand;
use super::companion::Companion;
use super::launcher::Launcher;
use super::overrides::{Overrides, WatchedFiles};
use super::process_results::ProcessResults;
use super::runner::{LoggedOwners, TestRequest};
use super::system::{Cancel, Environment, EnvironmentOptions, FileIndex, Tapping};
use crate::capture::{Collected, Taps};
use crate::exit::Exit;
use crate::language::{Injected, announced_lines};
use crate::model::{ReadMap, SideBySide, Steadiness, TargetNo, TestName};
use crate::mutation::Target;
use crate::plan::{Leftovers, Suite};
use crate::recording::Owner;

/// A run with the taps may fail this often by chance.
const CAPTURE_TRIES: usize = 3;

/// Writes the tracer into a scratch folder.
pub(crate) type InstallTracer = fn(&Path) -> Result<Injected>;

pub(crate) struct TestBed {
    pub watched: WatchedFiles,
    pub baseline: Baseline,
    /// This is set once it is known.
    pub side_by_side: Option<SideBySide>,
    companion: Option<Companion>,
    has_companion_passed: bool,
    /// What the taps have recorded in runs of the exact command that passed, and nobody has taken yet.
    captures: VecDeque<Collected>,
    pub(super) environment: Arc<Environment>,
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
        Self::start_beside(None, watched, options, command, cancel)
    }

    /// The same, with a run under the `tracer` beside the baseline if that is safe.
    pub(crate) fn start_beside(
        tracer: Option<InstallTracer>,
        watched: WatchedFiles,
        options: &EnvironmentOptions,
        command: &TestCommand,
        cancel: &Cancel,
    ) -> Result<Self> {
        Self::start_with((tracer, Vec::new()), watched, options, command, cancel)
    }

    /// The same, with some `edited` files served from the first, so that the command builds them.
    pub(crate) fn start_edited(
        edited: Vec<(&str, String)>,
        watched: WatchedFiles,
        options: &EnvironmentOptions,
        command: &TestCommand,
        cancel: &Cancel,
    ) -> Result<Self> {
        Self::start_with((None, edited), watched, options, command, cancel)
    }

    fn start_with(
        (tracer, edited): (Option<InstallTracer>, Vec<(&str, String)>),
        watched: WatchedFiles,
        options: &EnvironmentOptions,
        command: &TestCommand,
        cancel: &Cancel,
    ) -> Result<Self> {
        let options = EnvironmentOptions { tapping: tapping(&watched), ..options.clone() };
        let environment = Arc::new(Environment::new(watched.paths(), &options)?);
        environment.serve_edited(numbered(&watched, edited));
        let tracer = tracer.map(|install| install(environment.dir())).transpose()?;
        let mut companion =
            tracer.map(|tracer| Companion::new(&environment, tracer)).transpose()?;
        let mut launcher = Launcher::new(&environment, cancel);
        let baseline = Baseline::take(command, &mut launcher, &mut companion)?;
        drop(launcher);
        let mut captures = VecDeque::new();
        if baseline.first_look.is_like_exact {
            captures.push_back(Collected::take(&baseline.first_look.results.collections));
        }
        Ok(Self {
            watched,
            companion: companion.filter(|_| baseline.runner.may_take_tracer()),
            baseline,
            side_by_side: None,
            has_companion_passed: false,
            captures,
            environment,
            cancel: cancel.clone(),
        })
    }

    /// Whether a traced run is still to be waited for.
    pub(crate) fn has_companion(&self) -> bool {
        self.companion.is_some()
    }

    /// Whether the tests have passed under the tracer beside the baseline. If so, they are steady.
    pub(crate) fn wait_for_companion(&mut self) -> Result<bool> {
        let Some(companion) = self.companion.take() else { return Ok(self.has_companion_passed) };
        let results = companion.finish(&self.cancel, traced_time(self.baseline.slowest));
        self.fail_if_cancelled()?;
        tracing::debug!(passed = results.is_some(), "the traced run beside the baseline has ended");
        let Some(results) = results else { return Ok(false) };
        if self.baseline.first_look.is_like_exact {
            self.keep_capture(&results);
        }
        let steady = SideBySide { steadiness: Steadiness::Steady, in_sandboxes: false };
        (self.side_by_side, self.has_companion_passed) = (Some(steady), true);
        Ok(true)
    }

    pub(super) fn keep_capture(&mut self, passed: &ProcessResults) {
        if !passed.collections.is_empty() {
            self.captures.push_back(Collected::take(&passed.collections));
        }
    }

    /// Shows `look` what the taps saw in the first run, whether or not they knew the tests' names.
    pub(crate) fn with_first_look<T>(&self, look: impl FnOnce(&Collected) -> T) -> T {
        let first = &self.baseline.first_look;
        match self.captures.front().filter(|_| first.is_like_exact) {
            Some(kept) => look(kept),
            None => look(&Collected::take(&first.results.collections)),
        }
    }

    /// What the taps saw in one more run of all the tests. The runs that show whether the tests are
    /// steady on so many `jobs` are due anyway, so those are used first.
    pub(crate) fn next_capture(&mut self, jobs: usize) -> Result<Collected> {
        if self.captures.is_empty() {
            self.check_steadiness(jobs)?;
        }
        self.captures.pop_front().map_or_else(|| self.capture_afresh(), Ok)
    }

    /// What the taps see in a run of all the tests that starts now.
    pub(crate) fn capture_afresh(&self) -> Result<Collected> {
        let mut output = Vec::new();
        for _ in 0..CAPTURE_TRIES {
            let results =
                self.baseline.runner.again(&mut self.launcher(), self.baseline.ample_time())?;
            self.fail_if_cancelled()?;
            if results.passed() {
                return Ok(Collected::take(&results.collections));
            }
            output = results.error.map_or(results.output, String::into_bytes);
        }
        let advice = match self.leftovers() {
            Leftovers::None => "",
            Leftovers::UntilReset => "\n\nThe command of --reset may not undo all that they do.",
            Leftovers::Conceivable | Leftovers::InService => {
                "\n\nIf they leave something behind in a service, give --reset with a command that \
                 puts it back."
            }
        };
        Err(Exit::Baseline.because(format!(
            "the tests passed once, and then failed while their responses were captured:\n\n{}{advice}",
            String::from_utf8_lossy(&output).trim_end()
        )))
    }

    /// Has the taps deliver the captured ones among `targets` from now on, in place of recording.
    pub(crate) fn stop_collecting(&mut self, targets: &[Target]) {
        let traffic = self.watched.taps.as_ref().map(|taps| Arc::clone(&taps.traffic));
        let delivering = Taps::delivering(targets).map(|mut taps| {
            taps.traffic = traffic.unwrap_or_default();
            Arc::new(taps)
        });
        let collecting = std::mem::replace(&mut self.watched.taps, delivering.clone());
        let recordings =
            delivering.zip(collecting).map(|(new, old)| new.recordings_by_number(&old));
        let recordings = recordings.unwrap_or_default();
        self.baseline.results.delivered.retain_mut(|(response, _)| {
            recordings.get(&response.recording).map(|own| response.recording = *own).is_some()
        });
        self.captures.clear();
        self.environment.set_tapping(tapping(&self.watched));
    }

    pub(crate) fn may_be_hampered_by_taps(&self) -> bool {
        self.baseline.first_look.may_be_hampered_by_taps
    }

    /// Stops watching the files that are not `wanted`, and forgets what the baseline did with those.
    pub(crate) fn watch_only(&mut self, wanted: &WatchedFiles) -> Result<()> {
        if wanted.paths().len() == self.watched.paths().len() {
            return Ok(());
        }
        let is_wanted = |file| wanted.has(self.watched.path(file));
        self.baseline.results.opened.retain(|opening| is_wanted(opening.file));
        self.baseline.results.written.retain(|file| is_wanted(*file));
        self.environment.watch_only(is_wanted)
    }

    pub(super) fn fail_if_cancelled(&self) -> Result<()> {
        match self.cancel.is_cancelled() {
            true => Err(interrupted()),
            false => Ok(()),
        }
    }

    pub(super) fn launcher(&self) -> Launcher<'_> {
        Launcher::new(&self.environment, &self.cancel)
    }

    pub(crate) fn describe_back_end(&self) -> String {
        self.environment.describe()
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
        // While the taps collect, their numbers are not yet those of recordings.
        let are_numbered = self.watched.taps.as_ref().is_none_or(|taps| !taps.is_collecting());
        for (response, by) in results.delivered.iter().filter(|_| are_numbered) {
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
        suite.leftovers = self.leftovers();
        // A process that outlasts a reset would keep the connections and the fixtures from before it.
        let may_last = suite.leftovers != Leftovers::UntilReset;
        suite.takes_steps = runner.takes_steps() && may_last;
        suite.can_stay_warm = runner.stays_warm() && may_last;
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

    /// Runs `tests`, or else all, unmutated and with `code` in every process that can load it.
    pub(crate) fn rerun_with(
        &self,
        tests: Option<&[TestName]>,
        code: &Injected,
    ) -> Result<ProcessResults> {
        let timeout = self.baseline.ample_time().max(traced_time(self.baseline.slowest));
        let mut launcher = self.launcher().injecting(code);
        if tests.is_some() {
            return self.run_once(&mut launcher, tests, &Overrides::nothing(), timeout);
        }
        let results = self.baseline.runner.again(&mut launcher, timeout)?;
        self.fail_if_cancelled().map(|()| results)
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
                let request =
                    TestRequest { overrides, lists: vec![tests], keep_going: true, timeout };
                runner.some(launcher, &request)?
            }
            None => runner.exact(launcher, overrides, Some(timeout))?,
        };
        if results.cancelled {
            return Err(interrupted());
        }
        Ok(results)
    }

    /// Workers that are made from now on find these texts in these files, which must be watched.
    pub(crate) fn serve_edited<'a>(&self, files: impl IntoIterator<Item = (&'a str, String)>) {
        self.environment.serve_edited(numbered(&self.watched, files));
    }

    /// The `tests` in the order in which the baseline ran them.
    pub(crate) fn in_order(&self, tests: &BTreeSet<TestName>) -> Vec<TestName> {
        let all = self.baseline.results.tests.iter().map(|test| &test.name);
        all.filter(|test| tests.contains(*test)).unique().cloned().collect()
    }

    pub(crate) fn may_take_tracer(&self) -> bool {
        self.baseline.runner.may_take_tracer()
    }

    pub(crate) fn why_untraced(&self) -> Option<&'static str> {
        self.baseline.runner.why_untraced()
    }

    /// Keeps for later runs what the baseline of `command` has added to its build tools' lasting caches.
    pub(crate) fn keep_caches(&self, command: &TestCommand) {
        for folder in super::caches::lasting(command) {
            if let Err(error) = self.environment.publish_new_files(&folder) {
                tracing::debug!(?folder, %error, "a build cache could not be filled");
            }
        }
    }

    /// A folder that the tests can read and write, and that goes when the run ends.
    pub(crate) fn scratch_folder(&self) -> &Path {
        self.environment.dir()
    }
}

fn numbered<'a>(
    watched: &WatchedFiles,
    files: impl IntoIterator<Item = (&'a str, String)>,
) -> Vec<(FileIndex, Vec<u8>)> {
    files.into_iter().map(|(path, text)| (watched.number_of(path.as_ref()), text.into())).collect()
}

fn tapping(watched: &WatchedFiles) -> Option<Tapping> {
    watched.taps.clone().map(|taps| Tapping {
        taps,
        announcements: announced_lines(),
        owners: || Box::new(LoggedOwners::default()),
    })
}

fn owner_of(target: &Target) -> Option<&Owner> {
    target.as_recording()?.recording().owner()
}
