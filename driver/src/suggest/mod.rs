//! Finds assertions that would fix a run's findings, and proves them.
//!
//! Each finding gives a `goal`. The tests are served with watchers in their test files, and `locate`
//! sees in their `snapshot`s where a changed value turns up, as `api` does for what an API returns.
//! `choose` takes the fewest assertions that
//! cover the goals, and `prove` runs the tests with those.

mod api;
mod build;
mod choose;
mod diff;
mod goal;
mod locate;
mod objection;
mod prove;
mod snapshot;
#[cfg(test)]
mod tests;
mod visit;
mod watch;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::finding::Finding;
use crate::journal::Suggestion;
use crate::language::{TestFile, file_of_test, is_test_file, own_files, patching, read_test_file};
use crate::mask;
use crate::model::{TestName, Verdicts};
use crate::plan::Unwatched;
use crate::report::Results;
use crate::run::revisit::{Revisit, TestSetup};
use goal::{Goal, GoalMaker};
use prove::Claim;
use watch::Watcher;

#[derive(Default)]
pub(crate) struct Patch {
    pub diff: String,
    pub assertions: usize,
    pub tests: usize,
    /// For each finding that an assertion in a language with patches could fix, by its position.
    pub suggestions: BTreeMap<usize, Suggestion>,
}

/// `findings` are some of those in `results`, with the most important first.
pub(crate) fn patch(results: &Results, findings: &[&Finding], setup: &TestSetup) -> Result<Patch> {
    let verdicts = results.verdicts;
    let mut goals = GoalMaker::new(results).goals(findings);
    let paths = test_files(verdicts, goals.iter());
    let of_api = test_files(verdicts, goals.iter().filter(|goal| goal.is_of_api));
    if paths.is_empty() {
        return Ok(Patch::default());
    }
    let revisit = Revisit::start(verdicts.index, setup, paths.iter().map(Into::into))?;
    let (mut files, mut unpatchable) = (Vec::new(), BTreeMap::new());
    for path in &paths {
        match read_test_file(path, revisit.bed.baseline.runner(), of_api.contains(path)) {
            Ok(file) => files.push(file),
            Err(why) => _ = unpatchable.insert(path.as_str(), why),
        }
    }
    goals.iter_mut().for_each(|goal| goal.fit_to(&revisit, &unpatchable));

    let watched = watch::install(&revisit, &files)?;
    let mut watcher = Watcher::new(&watched, &files);
    watched.with_planner(&mut verdicts.clone(), &mut Unwatched, |planner| {
        locate::all(&mut goals, (&mut watcher, planner), verdicts)
    })?;
    let (mut claims, tests_by_point) = (choose::fewest(&goals), watcher.into_tests_by_point());
    drop(watched);
    prove::keep_proved(&mut claims, &mut files, &tests_by_point, (&revisit, verdicts))?;
    Ok(written(verdicts, &goals, &claims, &files))
}

/// The files that hold the goals' tests, in the order of the goals, and that may get a patch.
fn test_files<'a>(verdicts: &Verdicts, goals: impl Iterator<Item = &'a Goal>) -> Vec<String> {
    let tests = goals.flat_map(|goal| &goal.attempts).map(|attempt| &attempt.test);
    let tests: BTreeSet<&TestName> = tests.collect();
    let named: BTreeSet<_> = tests.iter().filter_map(|test| file_of_test(test)).collect();
    let mut paths = Vec::from_iter(named);
    if paths.is_empty() && tests.len() == 1 && verdicts.tests.len() <= 1 {
        let is_usual = |path: &String| is_test_file(path) || path.starts_with("test");
        paths = own_files().filter(is_usual).collect();
        paths.sort();
    }
    paths.retain(|path| patching(path).is_some());
    paths
}

fn written(verdicts: &Verdicts, goals: &[Goal], claims: &[Claim], files: &[TestFile]) -> Patch {
    // The claims are in the order of their goals, so the leading cause's files come first.
    let diff_of = |claims: &[&Claim]| {
        let mut done = BTreeSet::new();
        let numbers = claims.iter().map(|claim| claim.assertion.at.file);
        let diffs = numbers.filter(|number| done.insert(*number)).map(|number| {
            let (file, own) =
                (&files[number], prove::assertions_in(number, claims.iter().copied()));
            diff::unified(&file.path, &file.text, &file.with_assertions(&own))
        });
        diffs.collect::<String>()
    };
    let claim_of: BTreeMap<_, _> = claims.iter().map(|claim| (claim.goal, claim)).collect();
    let numbered: Vec<_> = goals.iter().enumerate().collect();
    let mut suggestions = BTreeMap::new();
    for own in numbered.chunk_by(|(_, one), (_, next)| one.finding == next.finding) {
        let claim = |(number, goal): &(usize, &Goal)| {
            claim_of.get(number).copied().ok_or_else(|| goal.why_no_patch(verdicts))
        };
        let suggestion = match own.iter().map(claim).collect::<Result<Vec<_>, _>>() {
            Ok(claims) => {
                let statement =
                    |claim: &&Claim| files[claim.assertion.at.file].statement(&claim.assertion);
                let mut statements: Vec<_> = claims.iter().map(statement).collect();
                statements.dedup();
                Suggestion::Proved {
                    statements,
                    diff: mask::message(&diff_of(&claims)).into_owned(),
                    test: claims[0].test.clone(),
                    mutant: claims[0].mutant().map(|mutant| verdicts.index.id(mutant)),
                }
            }
            Err(why) => Suggestion::None(mask::message(&why).into_owned()),
        };
        suggestions.insert(own[0].1.finding, suggestion);
    }
    let assertions: FxHashSet<_> = claims.iter().map(|claim| &claim.assertion).collect();
    let tests: BTreeSet<_> =
        assertions.iter().map(|it| files[it.at.file].function(it.at.point).as_ptr()).collect();
    Patch {
        diff: diff_of(&Vec::from_iter(claims)),
        assertions: assertions.len(),
        tests: tests.len(),
        suggestions,
    }
}
