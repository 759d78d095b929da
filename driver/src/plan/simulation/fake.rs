//! A fake worker, whose tests are a rule, and a way to run the planner with it.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::*;
use crate::plan::observer::{Monitor, Observer};
use crate::plan::worker::*;
use crate::plan::{Goals, Planner, Suite, decide};

const TEST_TIME: Duration = Duration::from_millis(1);
const START_UP: Duration = Duration::from_millis(100);

/// One run of one test, as the rule sees it.
pub(super) struct Call<'a> {
    /// The test's position in the suite.
    pub test: usize,
    /// The mutants in the files that the test opens.
    pub mutants: &'a [Seen],
    /// The change to those files, if there is one.
    pub change: &'a Change,
    pub rung: Rung,
    /// What earlier tests have left in the process.
    pub state: &'a mut BTreeSet<String>,
    /// The rule can set these two.
    pub connections: &'a mut u32,
    pub error: &'a mut Option<String>,
}

impl Call<'_> {
    pub(super) fn has(&self, wanted: impl Fn(&Seen) -> bool) -> bool {
        self.mutants.iter().any(wanted)
    }
}

pub(super) fn fails(reason: Reason, message: &str) -> TestEnding {
    TestEnding::Failed(TestFailure {
        is_objection: true,
        is_crash: false,
        reason,
        answer: Default::default(),
        message: message.to_owned(),
    })
}

pub(super) fn fails_if(condition: bool) -> TestEnding {
    if condition { fails(Reason::Assertion, "") } else { TestEnding::Passed }
}

type Rule<'a> = Box<dyn FnMut(&mut Call) -> TestEnding + Send + 'a>;

pub(super) struct Simulated<'a> {
    index: &'a MutantIndex,
    rule: Mutex<Rule<'a>>,
    /// For each test, the files that it opens. At first the nth test opens the nth file.
    pub opens: Vec<Vec<usize>>,
    /// Whether every file is opened at import, and not by the tests that depend on it.
    pub opens_at_import: bool,
    /// The tests that are skipped whatever they are served.
    pub skipped: Vec<usize>,
    /// Whether a process can change its files between steps, and can be forked, as under pytest.
    pub has_steps: bool,
    /// Whether each job has a warm process, whose state stays from one request to the next.
    pub stays_warm: bool,
    /// Whether the rule alone says what a broken request or a corrupt file does. If not, they fail.
    pub rule_judges_all: bool,
    pub jobs: usize,
    pub goals: Goals,
    /// The processes that can be started before time is short, and before the run is cancelled.
    pub budget: (usize, usize),
    /// The paths that the client reads in every file that a test opens, each on a line of its own.
    pub reads: Vec<&'static str>,
    /// The text of every test's file.
    pub test_code: &'static str,
    processes: AtomicUsize,
    /// The stage that the run is in, and what has been served.
    served: Mutex<(&'static str, Vec<Served>)>,
}

/// A change that a worker was asked to serve.
pub(super) struct Served {
    pub stage: &'static str,
    pub rung: Rung,
    pub mutants: Vec<MutantNo>,
}

/// What a run of the planner did.
pub(super) struct Log {
    pub served: Vec<Served>,
    pub journal: Vec<RunEvent>,
    pub stop: Option<Stop>,
    pub processes: usize,
}

impl Log {
    /// The mutants and pools that were served in the stages that are `wanted`.
    pub(super) fn probes(&self, wanted: impl Fn(&str) -> bool) -> Vec<&Served> {
        self.served.iter().filter(|one| wanted(one.stage) && !one.mutants.is_empty()).collect()
    }

    pub(super) fn fault_probes(&self) -> Vec<&Served> {
        self.probes(|stage| {
            ["statuses", "headers", "depth 1", "depth 2", "deeper"].contains(&stage)
        })
    }
}

struct Journal<'s, 'a>(&'s Simulated<'a>, Vec<RunEvent>);

impl Observer for Journal<'_, '_> {
    fn event(&mut self, event: &RunEvent) {
        self.1.push(event.clone());
    }

    fn stage(&mut self, name: &'static str) {
        self.0.served.lock().unwrap().0 = name;
    }
}

impl Monitor for Simulated<'_> {
    fn is_time_short(&self) -> bool {
        self.processes.load(Ordering::Relaxed) >= self.budget.0
    }
}

pub(super) fn test_name(test: usize) -> TestName {
    format!("file{test}::test").into()
}

impl<'a> Simulated<'a> {
    pub(super) fn new(
        index: &'a MutantIndex,
        rule: impl FnMut(&mut Call) -> TestEnding + Send + 'a,
    ) -> Self {
        Self {
            index,
            rule: Mutex::new(Box::new(rule)),
            opens: index.targets().map(|target| vec![target.index()]).collect(),
            opens_at_import: false,
            skipped: Vec::new(),
            has_steps: true,
            stays_warm: false,
            rule_judges_all: false,
            jobs: 1,
            goals: Goals::default(),
            budget: (usize::MAX, usize::MAX),
            reads: Vec::new(),
            test_code: "",
            processes: AtomicUsize::new(0),
            served: Mutex::default(),
        }
    }

    /// Tests that fail, saying nothing, when any one of their mutants `kills`.
    pub(super) fn killing(
        index: &'a MutantIndex,
        kills: impl Fn(&Seen) -> bool + Send + 'a,
    ) -> Self {
        Self::new(index, move |call| fails_if(call.has(&kills)))
    }

    pub(super) fn pooled(&self) -> (Verdicts<'a>, Log) {
        self.decide(true)
    }

    pub(super) fn solo(&self) -> (Verdicts<'a>, Log) {
        self.decide(false)
    }

    /// A whole run. Its journal must give the same verdicts as the run itself.
    pub(super) fn decide(&self, pooled: bool) -> (Verdicts<'a>, Log) {
        let mut verdicts = Verdicts::new(self.index);
        let log = self.resume(&mut verdicts, pooled);
        let mut stored = Verdicts::new(self.index);
        log.journal.iter().for_each(|event| stored.apply(event));
        assert!(
            self.index.mutants().all(|mutant| stored.verdict(mutant) == verdicts.verdict(mutant))
        );
        assert_eq!(stored.kills(), verdicts.kills());
        (stored, log)
    }

    pub(super) fn resume(&self, verdicts: &mut Verdicts, pooled: bool) -> Log {
        self.run_with(verdicts, pooled, |planner| {
            self.trace().into_iter().for_each(|event| planner.record(event));
            decide(planner, self.goals, None)
        })
    }

    /// What a tracer would say of `reads`.
    fn trace(&self) -> Vec<RunEvent> {
        let code = |file: &str, text: &str| RunEvent::Code { file: file.into(), text: text.into() };
        let mut events = vec![code("client", "")];
        events
            .extend((0..self.opens.len()).map(|test| code(&format!("file{test}"), self.test_code)));
        for target in self.index.recordings().filter(|_| !self.reads.is_empty()) {
            let (recording, mut lookups) = (self.index.recording(target), Vec::new());
            let tests =
                (0..self.opens.len()).filter(|test| self.opens[*test].contains(&target.index()));
            for (test, (line, path)) in
                tests.flat_map(|test| (1..).zip(&self.reads).map(move |read| (test, read)))
            {
                let places = (0..recording.places().len() as u32)
                    .filter(|place| recording.place_path(*place) == *path);
                let at = CodeLine { file: "client".into(), line, function: "read".into() };
                let name =
                    (at, crate::mutation::Part::Body, path.rsplit('/').next().map(Into::into));
                let lookup = Lookup::new(name, Some(test_name(test)), Access::Required);
                lookups.push(Lookup { places: places.collect(), ..lookup });
            }
            events.push(RunEvent::Evidence(target, Evidence::Lookups(lookups)));
        }
        events
    }

    pub(super) fn run_with(
        &self,
        verdicts: &mut Verdicts,
        pooled: bool,
        work: impl FnOnce(&Planner) -> Result<(), Stop>,
    ) -> Log {
        self.processes.store(0, Ordering::Relaxed);
        let worker =
            |_| -> Box<dyn Worker> { Box::new(FakeWorker { suite: self, warm: BTreeSet::new() }) };
        let (suite, mut journal) = (self.suite(), Journal(self, Vec::new()));
        let turns = crate::turns::Turns::new(self.jobs).into();
        let workers = crate::plan::Jobs { workers: (0..self.jobs).map(worker).collect(), turns };
        let result =
            work(&Planner::new(verdicts, &suite, workers, (&mut journal, self), pooled).unwrap());
        Log {
            served: std::mem::take(&mut self.served.lock().unwrap().1),
            journal: journal.1,
            stop: result.err(),
            processes: self.processes.load(Ordering::Relaxed),
        }
    }

    fn suite(&self) -> Suite {
        let tests = || (0..self.opens.len()).map(test_name);
        let mut opens = Vec::new();
        for (test, files) in tests().zip(&self.opens) {
            let opener = (!self.opens_at_import).then_some(test);
            opens.extend(files.iter().map(|file| (TargetNo::new(*file), opener.clone())));
        }
        let exact = START_UP + TEST_TIME * self.opens.len() as u32;
        let timed = tests().map(|test| (test, TEST_TIME));
        let mut suite = Suite::new(timed, ReadMap::new(tests(), opens), exact);
        suite.skipped = self.skipped.iter().copied().map(test_name).collect();
        (suite.can_share, suite.can_stay_warm) = (true, self.stays_warm);
        suite.takes_steps = self.has_steps && !self.stays_warm;
        suite
    }

    fn run_step(&self, step: &Step, rung: Rung, state: &mut BTreeSet<String>) -> StepResult {
        let all: Vec<_> = (0..self.opens.len()).map(test_name).collect();
        let (lists, keep_going) = match &step.tests {
            StepTests::Exact => (vec![all.as_slice()], true),
            StepTests::Lists { lists, keep_going } => (lists.clone(), *keep_going),
        };
        let mut changed = Vec::new();
        for change in &step.changes {
            assert_no_overlap(self.index, change);
            let (stage, served) = &mut *self.served.lock().unwrap();
            served.push(Served { stage, rung, mutants: change.mutants().to_vec() });
            changed.extend(change.targets(self.index).into_iter().map(|target| (target, *change)));
        }

        let (mut result, mut opened) = (StepResult::default(), BTreeSet::new());
        for list in lists {
            for name in list {
                let test = all.iter().position(|other| other == name).unwrap();
                let opens = self.opens[test].iter().map(|file| TargetNo::new(*file));
                opened.extend(opens);
                let mut own = changed.clone();
                own.retain(|(target, _)| self.opens[test].contains(&target.index()));
                result.served_opens += own.len();
                let ran = self.run_test(test, &own, rung, state, &mut result.error);
                result.connections += ran.connections;
                let has_failed = ran.failure().is_some();
                result.tests.push(ran);
                if has_failed && !keep_going {
                    break;
                }
            }
        }
        if self.opens_at_import {
            opened.extend(self.index.targets());
            result.served_opens = changed.len();
        }
        let changed = changed.iter().map(|(target, _)| *target);
        result.unserved = changed.filter(|target| !opened.contains(target)).collect();
        result.wall = TEST_TIME * result.tests.len() as u32;
        result
    }

    fn run_test(
        &self,
        test: usize,
        changed: &[(TargetNo, &Change)],
        rung: Rung,
        state: &mut BTreeSet<String>,
        error: &mut Option<String>,
    ) -> TestResult {
        let (mut mutants, mut is_unplayable) = (Vec::new(), false);
        for (target, change) in changed {
            let all = match change {
                Change::Mutants(all) => all.clone(),
                Change::OtherValues(_) => {
                    let values = self.index.recording(*target).other_values();
                    values.filter_map(|value| self.index.number_of(*target, value)).collect()
                }
                Change::BreakRequests(_) | Change::Corrupt(_) => {
                    is_unplayable = !self.rule_judges_all;
                    Vec::new()
                }
                Change::Nothing | Change::Control(_) | Change::Handed(_) | Change::Legal { .. } => {
                    Vec::new()
                }
            };
            let own = all.into_iter().filter(|mutant| self.index.target_of(*mutant) == *target);
            mutants.extend(own.map(|mutant| Seen::of(self.index, mutant)));
        }
        let change = changed.first().map_or(&Change::Nothing, |(_, change)| change);
        let mut connections = 0;
        let mut call = Call {
            test,
            mutants: &mutants,
            change,
            rung,
            state,
            connections: &mut connections,
            error,
        };
        let ending = match self.rule.lock().unwrap()(&mut call) {
            _ if self.skipped.contains(&test) => TestEnding::Skipped,
            _ if is_unplayable => fails(Reason::ReplayMismatch, ""),
            ending => ending,
        };
        TestResult { name: test_name(test), ending, connections }
    }
}

fn assert_no_overlap(index: &MutantIndex, change: &Change) {
    let Change::Mutants(mutants) = change else { return };
    assert!(mutants.is_sorted());
    for (target, pool) in index.by_target(mutants) {
        let mut free_from = 0;
        for number in pool {
            let mutant = index.mutant(*number);
            assert!(mutant.place >= free_from, "{:?} overlaps", Seen::of(index, *number));
            free_from = match index.target(target).extent(mutant) {
                crate::mutation::Extent::Subtree => index.place(*number).end,
                crate::mutation::Extent::Node => mutant.place + 1,
            };
        }
    }
}

struct FakeWorker<'s, 'a> {
    suite: &'s Simulated<'a>,
    /// What the tests have left in the warm process.
    warm: BTreeSet<String>,
}

impl Worker for FakeWorker<'_, '_> {
    fn run(&mut self, asked: Rung, request: &Request) -> anyhow::Result<Vec<StepResult>> {
        let suite = self.suite;
        if suite.processes.fetch_add(1, Ordering::Relaxed) >= suite.budget.1 {
            return Ok(vec![StepResult { cancelled: true, ..StepResult::default() }]);
        }
        if asked == Rung::Warm {
            return Ok(vec![suite.run_step(&request.steps[0], Rung::Warm, &mut self.warm)]);
        }
        let forks = asked < Rung::Fresh && suite.has_steps && !suite.stays_warm;
        let rung = match &request.steps[0].tests {
            StepTests::Exact => Rung::Exact,
            StepTests::Lists { lists, .. } if lists.len() > 1 || request.steps.len() > 1 => {
                Rung::Shared
            }
            StepTests::Lists { .. } if forks => Rung::Forked,
            StepTests::Lists { .. } => Rung::Fresh,
        };
        let mut state = BTreeSet::new();
        let mut results: Vec<_> =
            request.steps.iter().map(|step| suite.run_step(step, rung, &mut state)).collect();
        results.iter_mut().for_each(|result| result.was_forked = forks);
        results[0].wall += if forks { START_UP / 10 } else { START_UP };
        Ok(results)
    }

    fn start_afresh(&mut self) {
        self.warm.clear();
    }
}
