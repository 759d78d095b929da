//! Runs the tests with watchers in them, and tells which expressions each change alters.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::build::{Edited, Rejection};
use super::snapshot::{Snapshot, Unmutated};
use crate::language::{LANGUAGES, PointNo, Scalar, TestFile};
use crate::mask;
use crate::model::{MutantIndex, MutantNo, TestName, Verdicts, test_file};
use crate::mutation::{Effect, Part};
use crate::plan::{Change, Planner, StepResult, Stop, named};
use crate::run::revisit::Revisit;
use crate::waits;

/// The second unmutated run starts this long after the first has ended, so that a time in seconds differs.
const BETWEEN_RUNS: Duration = Duration::from_secs(1);

pub(super) struct Watcher<'a> {
    revisit: &'a Revisit<'a>,
    pub files: &'a [TestFile],
    pub unmutated: BTreeMap<PointNo, Unmutated>,
    /// The unmutated snapshots from the files of an API's tests, until somebody takes them.
    pub of_api: Vec<Snapshot>,
    /// The files whose tests have run unmutated. None stands for a command whose tests have no names.
    known_files: BTreeSet<Option<String>>,
    /// What each test has shown with each change. None if the test fails with it.
    pub seen: FxHashMap<(TestName, Change), Option<Vec<Altered>>>,
}

/// A steady expression that has another value with some change.
#[derive(Clone)]
pub(super) struct Altered {
    pub at: PointNo,
    pub node: usize,
    /// None if the expression no longer has a scalar.
    pub after: Option<Scalar>,
}

/// Changes that one test gets together.
struct Pool {
    test: TestName,
    /// If there are several, each is one mutant that replaces a scalar.
    changes: Vec<Change>,
}

/// The tests with watchers in `files`. A file that doesn't build with them is left as it is.
pub(super) fn install<'r, 'a>(
    revisit: &'r Revisit<'a>,
    files: &[TestFile],
) -> Result<Edited<'r, 'a>> {
    let folder = revisit.bed.scratch_folder().join("_httpmut_watcher");
    fs::create_dir(&folder)?;
    for (name, text) in LANGUAGES.iter().filter_map(|language| language.patching.as_ref()?.watcher)
    {
        fs::write(folder.join(name), text)?;
    }
    let folder = folder.to_str().context("the path of the temporary folder is not UTF-8")?;
    let texts = files.iter().enumerate();
    let mut texts = Vec::from_iter(
        texts.map(|(number, file)| (&*file.path, file.with_watchers(number, folder))),
    );
    loop {
        match Edited::serve(revisit, texts.clone())? {
            Ok(edited) => return Ok(edited),
            Err(Rejection { error, blamed }) if blamed.is_empty() => {
                return Err(error.context("with watchers in their files"));
            }
            Err(Rejection { blamed, .. }) => {
                texts.retain(|(path, _)| blamed.iter().all(|(own, _)| own != path));
            }
        }
    }
}

impl<'a> Watcher<'a> {
    /// The tests of `revisit` must have watchers in `files`.
    pub(super) fn new(revisit: &'a Revisit<'a>, files: &'a [TestFile]) -> Self {
        let (unmutated, of_api, known_files, seen) = Default::default();
        Self { revisit, files, unmutated, of_api, known_files, seen }
    }

    /// For each point, the tests that pass it.
    pub(super) fn into_tests_by_point(self) -> BTreeMap<PointNo, BTreeSet<TestName>> {
        self.unmutated.into_iter().map(|(at, unmutated)| (at, unmutated.tests)).collect()
    }

    /// The points that `test` passes.
    pub(super) fn points_of(&self, test: &TestName) -> impl Iterator<Item = (PointNo, &Unmutated)> {
        let points = self.unmutated.iter().filter(|(_, point)| point.is_passed_by(test));
        points.map(|(at, point)| (*at, point))
    }

    /// Runs every test in the files of `tests` twice, since other tests may pass the same points.
    pub(super) fn learn_unmutated<'t>(
        &mut self,
        planner: &Planner,
        tests: impl Iterator<Item = &'t TestName>,
    ) -> Result<(), Stop> {
        let files = tests.map(|test| test_file(test).map(str::to_owned));
        let new: Vec<_> = files.filter(|file| self.known_files.insert(file.clone())).collect();
        let run = |file: &Option<String>| {
            let own = self.revisit.reads.tests().filter(|test| test_file(test) == file.as_deref());
            (Change::Nothing, own.cloned().collect())
        };
        let runs: Vec<_> = new.iter().map(run).collect();
        for delay in [Duration::ZERO, BETWEEN_RUNS].into_iter().filter(|_| !runs.is_empty()) {
            std::thread::sleep(waits::unless_skipped(delay));
            for snapshot in named::observe(planner, &runs)?.iter().flat_map(snapshots) {
                if self.files.get(snapshot.at().file).is_some_and(|file| file.is_of_api) {
                    self.of_api.push(snapshot.clone());
                }
                match self.unmutated.get_mut(&snapshot.at()) {
                    Some(known) => known.add(&snapshot),
                    None => _ = self.unmutated.insert(snapshot.at(), Unmutated::new(snapshot)),
                }
            }
        }
        Ok(())
    }

    /// Fills in `seen` for each of `cases`. Changes are pooled as long as their values tell them apart.
    pub(super) fn watch(
        &mut self,
        planner: &Planner,
        verdicts: &Verdicts,
        mut cases: Vec<(TestName, Change)>,
    ) -> Result<(), Stop> {
        let index = verdicts.index;
        cases.retain(|case| {
            let is_new = !self.seen.contains_key(case);
            self.seen.entry(case.clone()).or_insert(Some(Vec::new()));
            is_new
        });
        let mut pools = first_pools(index, cases);
        while !pools.is_empty() {
            let run = |pool: &Pool| (joined(&pool.changes), vec![pool.test.clone()]);
            let results = named::observe(planner, &Vec::from_iter(pools.iter().map(run)))?;
            // The pools of one step all have its notes, which are parsed once.
            let mut parsed = FxHashMap::default();
            for (pool, result) in std::mem::take(&mut pools).into_iter().zip(&results) {
                let snapshots = (parsed.entry(result.snapshots.as_ptr()))
                    .or_insert_with(|| Vec::from_iter(snapshots(result)));
                let altered =
                    has_passed(result, &pool.test).then(|| self.altered(&pool.test, snapshots));
                pools.extend(self.share_out(index, pool, altered));
            }
        }
        Ok(())
    }

    fn altered(&self, test: &TestName, snapshots: &[Snapshot]) -> Vec<Altered> {
        let mut all = Vec::new();
        for snapshot in snapshots.iter().filter(|one| one.is_of(test)) {
            let at = snapshot.at();
            let changes =
                self.unmutated.get(&at).map_or(Vec::new(), |point| point.changes(snapshot));
            all.extend(changes.into_iter().map(|(node, after)| Altered { at, node, after }));
        }
        all
    }

    /// Gives each change of the pool the expressions that show its very values. If other expressions
    /// are left, returns the halves of the changes that may have altered them.
    fn share_out(
        &mut self,
        index: &MutantIndex,
        pool: Pool,
        mut altered: Option<Vec<Altered>>,
    ) -> Vec<Pool> {
        let Pool { test, mut changes } = pool;
        if let [change] = &changes[..] {
            self.seen.insert((test, change.clone()), altered);
            return Vec::new();
        }
        if let Some(altered) = &mut altered {
            changes.retain(|change| {
                let Some((before, after)) = replaced(index, change) else { return true };
                let shows_it = |one: &mut Altered| {
                    one.after.as_ref().is_some_and(|own| own.is_same(&after))
                        && self.unmutated[&one.at].scalar(one.node).is_same(&before)
                };
                let own: Vec<_> = altered.extract_if(.., shows_it).collect();
                let is_open = own.is_empty();
                self.seen.insert((test.clone(), change.clone()), Some(own));
                is_open
            });
        }
        if altered.is_some_and(|left| left.is_empty()) {
            return Vec::new();
        }
        let halves = changes.chunks(changes.len().div_ceil(2).max(1));
        halves.map(|half| Pool { test: test.clone(), changes: half.to_vec() }).collect()
    }
}

pub(super) fn has_passed(result: &StepResult, test: &TestName) -> bool {
    result.tests.iter().find(|own| own.name == *test).is_some_and(|own| own.failure().is_none())
}

pub(super) fn snapshots(result: &StepResult) -> impl Iterator<Item = Snapshot> {
    result.snapshots.iter().filter_map(|note| Snapshot::parse(note))
}

/// The mutant of a change that has exactly one.
pub(super) fn single(change: &Change) -> Option<MutantNo> {
    match change {
        Change::Mutants(mutants) if mutants.len() == 1 => Some(mutants[0]),
        _ => None,
    }
}

/// The old and the new value, if the change replaces one scalar in a body with another.
fn replaced(index: &MutantIndex, change: &Change) -> Option<(Scalar, Scalar)> {
    let mutant = single(change).filter(|mutant| {
        index.effect(*mutant) == Effect::OtherValue && index.place(*mutant).part == Part::Body
    })?;
    let row = mask::row(index.recording(index.target_of(mutant)), index.mutant(mutant));
    Scalar::of_json(row.before.get()).zip(Scalar::of_json(row.after.get()))
}

/// No two changes in a pool are at one place, or turn the same value into the same other one.
fn first_pools(index: &MutantIndex, cases: Vec<(TestName, Change)>) -> Vec<Pool> {
    let mut pools = Vec::<(Pool, Vec<_>)>::new();
    for (test, change) in cases {
        let place =
            single(&change).map(|mutant| (index.target_of(mutant), index.mutant(mutant).place));
        let member = (place, replaced(index, &change));
        let fits = |(pool, members): &&mut (Pool, Vec<(_, Option<_>)>)| {
            let differs = |other: &(_, Option<_>)| {
                other.0 != member.0 && other.1.is_some() && other.1 != member.1
            };
            pool.test == test && member.1.is_some() && members.iter().all(differs)
        };
        match pools.iter_mut().find(fits) {
            Some((pool, members)) => {
                pool.changes.push(change);
                members.push(member);
            }
            None => pools.push((Pool { test, changes: vec![change] }, vec![member])),
        }
    }
    pools.into_iter().map(|(pool, _)| pool).collect()
}

fn joined(changes: &[Change]) -> Change {
    if let [only] = changes {
        return only.clone();
    }
    let mutants: BTreeSet<_> = changes.iter().filter_map(single).collect();
    Change::Mutants(mutants.into_iter().collect())
}
