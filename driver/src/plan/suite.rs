//! What the unmutated run showed of the test suite. The planner takes these as given.

use std::collections::BTreeSet;
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::model::{ReadMap, TargetNo, TestName};

/// A runner may round a quick test's time down to nothing, so each test counts for at least this.
const SHORTEST_TEST: Duration = Duration::from_micros(100);

/// Whether one test can leave something outside its process, which a later one then meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leftovers {
    None,
    /// The tests can reach something that outlasts them, but are not known to change it.
    Conceivable,
    /// The tests use a service that has state. Executions take turns.
    InService,
    /// The same, and the service is put back before each process.
    UntilReset,
}

pub(crate) struct Suite {
    /// Every test once, in the order in which the exact command ran them.
    tests: Vec<TestName>,
    positions: FxHashMap<TestName, usize>,
    /// The time that each test took, by its position.
    durations: Vec<Duration>,
    /// The tests that are skipped, or expected to fail, without any mutant.
    pub skipped: BTreeSet<TestName>,
    pub reads: ReadMap,
    /// The exchanges whose body is in a file of its own that no test opens.
    pub unopened_bodies: BTreeSet<(TargetNo, u32)>,
    /// The captured recordings of no known test. Their responses are told apart only by their order
    /// in the whole suite, so only the exact command can be given the right ones.
    pub needs_exact: BTreeSet<TargetNo>,
    /// The longest that the exact command was seen to take.
    pub exact_duration: Duration,
    /// Whether one process can run the tests of several probes, with a result for each test.
    pub can_share: bool,
    /// Whether one process can run step after step, each with other changed files.
    pub takes_steps: bool,
    /// Whether the runner can keep a process warm.
    pub can_stay_warm: bool,
    /// Whether the user set the time limit. A limit that was derived is stretched after a timeout.
    pub has_fixed_timeout: bool,
    pub leftovers: Leftovers,
}

impl Suite {
    /// A suite whose `timed_tests` all pass, each in a process of its own.
    pub(crate) fn new(
        timed_tests: impl IntoIterator<Item = (TestName, Duration)>,
        reads: ReadMap,
        exact_duration: Duration,
    ) -> Self {
        let (mut tests, mut durations) = (Vec::new(), Vec::new());
        let mut positions = FxHashMap::default();
        for (name, duration) in timed_tests {
            if !positions.contains_key(&name) {
                positions.insert(name.clone(), tests.len());
                tests.push(name);
                durations.push(duration.max(SHORTEST_TEST));
            }
        }
        Self {
            tests,
            positions,
            durations,
            skipped: BTreeSet::new(),
            reads,
            unopened_bodies: BTreeSet::new(),
            needs_exact: BTreeSet::new(),
            exact_duration,
            can_share: false,
            takes_steps: false,
            can_stay_warm: false,
            has_fixed_timeout: false,
            leftovers: Leftovers::None,
        }
    }

    pub(super) fn tests(&self) -> &[TestName] {
        &self.tests
    }

    /// A failure outside the tests is named after a module or the command, which are not tests.
    pub(super) fn is_test(&self, name: &TestName) -> bool {
        self.positions.contains_key(name)
    }

    pub(super) fn position(&self, test: &TestName) -> Option<usize> {
        self.positions.get(test).copied()
    }

    /// The tests among `names`, each once, in the suite's order.
    pub(super) fn in_order(&self, names: impl IntoIterator<Item = TestName>) -> Vec<TestName> {
        let mut tests: Vec<_> = names.into_iter().filter(|name| self.is_test(name)).collect();
        tests.sort_by_key(|name| self.positions[name]);
        tests.dedup();
        tests
    }

    pub(crate) fn duration<'t>(&self, tests: impl IntoIterator<Item = &'t TestName>) -> Duration {
        let positions = tests.into_iter().filter_map(|test| self.positions.get(test));
        positions.map(|position| self.durations[*position]).sum()
    }

    /// The time that the exact command spends outside its tests.
    pub(crate) fn start_up(&self) -> Duration {
        self.exact_duration.saturating_sub(self.durations.iter().sum())
    }
}
