//! Keeps only the assertions with which the tests pass unmutated, and fail with their change.

use std::collections::HashMap;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::build::{Edited, Rejection};
use super::watch::single;
use crate::execute::Overrides;
use crate::exit::Exit;
use crate::language::{Assertion, PointNo, TestFile};
use crate::model::{MutantNo, TestName, Verdicts, test_file};
use crate::plan::{Change, Planner, Stop, Unwatched, named};
use crate::run::revisit::Revisit;

/// The claim that `test` fails with `change` once it has the assertion.
pub(super) struct Claim {
    /// The position of the goal that this meets.
    pub goal: usize,
    pub assertion: Assertion,
    pub test: TestName,
    pub change: Change,
}

impl Claim {
    pub(super) fn mutant(&self) -> Option<MutantNo> {
        single(&self.change)
    }
}

pub(super) fn assertions_in<'a>(
    file: usize,
    claims: impl IntoIterator<Item = &'a Claim>,
) -> Vec<&'a Assertion> {
    claims.into_iter().map(|claim| &claim.assertion).filter(|one| one.at.file == file).collect()
}

/// Drops claims until all that are left hold together, and the user's exact command passes with them.
pub(super) fn keep_proved(
    claims: &mut Vec<Claim>,
    files: &mut [TestFile],
    tests_by_point: &BTreeMap<PointNo, BTreeSet<TestName>>,
    (revisit, verdicts): (&Revisit, &Verdicts),
) -> Result<()> {
    let mut prover = Prover { claims, files, tests_by_point, proved: HashMap::new() };
    while !prover.claims.is_empty() {
        let texts = prover.files.iter().enumerate().filter_map(|(number, file)| {
            let own = assertions_in(number, &*prover.claims);
            (!own.is_empty()).then(|| (&*file.path, file.with_assertions(&own)))
        });
        let revisit = match Edited::serve(revisit, texts.collect())? {
            Ok(edited) => edited,
            Err(rejection) if prover.drop_blamed(&rejection) => continue,
            Err(Rejection { error, .. }) => return Err(error.context("with the new assertions")),
        };
        let holds = |planner: &Planner| {
            Ok(prover.passes_unmutated(planner)? && prover.fails_with_changes(planner)?)
        };
        if !revisit.with_planner(&mut verdicts.clone(), &mut Unwatched, holds)? {
            continue;
        }
        if revisit.has_passed() {
            break;
        }
        let whole = revisit.bed.rerun(None, &Overrides::nothing())?;
        if whole.passed() {
            break;
        }
        let output = String::from_utf8_lossy(&whole.output);
        let failures = whole.failures().map(|test| (test.name.clone(), output.to_string()));
        if !prover.drop_failing(failures.collect()) && !prover.loosen_types(None) {
            return Err(Exit::Baseline.because(format!(
                "each new assertion holds, but the whole command fails with them. Its output:\n\n{}\n\n\
                 If a linter or a formatter objects, give a command that only runs the tests.",
                output.trim_end()
            )));
        }
    }
    Ok(())
}

struct Prover<'a> {
    claims: &'a mut Vec<Claim>,
    files: &'a mut [TestFile],
    tests_by_point: &'a BTreeMap<PointNo, BTreeSet<TestName>>,
    /// For each test that has failed with all its changes, how many claims it had then.
    proved: HashMap<TestName, usize>,
}

impl Prover<'_> {
    fn tests_of<'c>(&'c self, claim: &'c Claim) -> impl Iterator<Item = &'c TestName> {
        self.tests_by_point.get(&claim.assertion.at).into_iter().flatten().chain([&claim.test])
    }

    /// The claims of the tests that have not been proved with the assertions that they have now.
    fn unproved(&self) -> Vec<&Claim> {
        let counts = self.claims.iter().counts_by(|claim| &claim.test);
        self.claims
            .iter()
            .filter(|claim| self.proved.get(&claim.test) != counts.get(&claim.test))
            .collect()
    }

    /// If a test fails, drops or rewrites what is to blame.
    fn passes_unmutated(&mut self, planner: &Planner) -> Result<bool, Stop> {
        let mut by_file = BTreeMap::<_, BTreeSet<TestName>>::new();
        for test in self.unproved().into_iter().flat_map(|claim| self.tests_of(claim)) {
            by_file.entry(test_file(test).map(str::to_owned)).or_default().insert(test.clone());
        }
        let runs =
            by_file.values().map(|tests| (Change::Nothing, Vec::from_iter(tests.iter().cloned())));
        let results = named::observe(planner, &Vec::from_iter(runs))?;
        let mut all_pass = true;
        for ((file, tests), result) in by_file.iter().zip(results) {
            let message_of =
                |test: &TestName| match result.tests.iter().find(|own| own.name == *test) {
                    Some(own) => Some((test.clone(), own.failure()?.message.clone())),
                    None => Some((test.clone(), String::new())),
                };
            let failures: Vec<_> = tests.iter().filter_map(message_of).collect();
            all_pass &= failures.is_empty();
            // A file that the type checker refuses fails as a whole.
            let is_refused =
                failures.len() == tests.len() && (result.outside.is_some() || file.is_none());
            if !(is_refused && self.loosen_types(file.as_deref())) {
                self.drop_failing(failures);
            }
        }
        Ok(all_pass)
    }

    /// Drops the assertions on the lines that a rejection names, or else all in their file. Says whether it dropped any.
    fn drop_blamed(&mut self, rejection: &Rejection) -> bool {
        let (files, count) = (&*self.files, self.claims.len());
        for (path, lines) in &rejection.blamed {
            let is_in_file = |claim: &Claim| files[claim.assertion.at.file].path == *path;
            let is_named = |claim: &Claim| {
                let statement = files[claim.assertion.at.file].statement(&claim.assertion);
                is_in_file(claim)
                    && statement
                        .lines()
                        .any(|own| lines.iter().any(|line| line.starts_with(own.trim())))
            };
            let has_named = self.claims.iter().any(is_named);
            self.claims
                .retain(|claim| if has_named { !is_named(claim) } else { !is_in_file(claim) });
        }
        self.claims.len() < count
    }

    /// Loosens the file at `path`, or else all. Says whether any could be.
    fn loosen_types(&mut self, path: Option<&str>) -> bool {
        let files = self.files.iter_mut().filter(|file| path.is_none_or(|path| file.path == path));
        let loosened = files.filter_map(|file| file.style.loosen_types().then_some(())).count();
        if loosened > 0 {
            self.proved.clear();
        }
        loosened > 0
    }

    /// Drops the assertions of each test that its message quotes, or else all. Says whether it dropped any.
    fn drop_failing(&mut self, failures: Vec<(TestName, String)>) -> bool {
        let mut dropped = FxHashSet::default();
        for (test, message) in failures {
            let own =
                self.claims.iter().filter(|claim| self.tests_of(claim).any(|one| *one == test));
            let (quoted, others): (Vec<_>, Vec<_>) =
                own.map(|claim| &claim.assertion).partition(|assertion| {
                    message.contains(&self.files[assertion.at.file].statement(assertion))
                });
            dropped.extend(if quoted.is_empty() { others } else { quoted }.into_iter().cloned());
        }
        self.claims.retain(|claim| !dropped.contains(&claim.assertion));
        !dropped.is_empty()
    }

    /// Drops the claims whose test passes with their change.
    fn fails_with_changes(&mut self, planner: &Planner) -> Result<bool, Stop> {
        let case = |claim: &Claim| (claim.test.clone(), claim.change.clone());
        let cases: Vec<_> = self.unproved().into_iter().map(case).unique().collect();
        let failing = named::failing(planner, &cases)?;
        let missed: FxHashSet<_> = cases
            .into_iter()
            .zip(failing)
            .filter(|(_, fails)| !fails)
            .map(|(case, _)| case)
            .collect();
        self.proved = self.claims.iter().counts_by(|claim| claim.test.clone());
        self.claims.retain(|claim| !missed.contains(&case(claim)));
        Ok(missed.is_empty())
    }
}
