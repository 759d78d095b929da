//! Runs the per-test checks, and records which test accepts which change.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::check::{Check, CheckMaker};
use crate::model::{
    Acceptance, CheckKind, Evidence, MutantNo, RunEvent, Rung, Status, TargetNo, TestName,
};
use crate::plan::phases::select::Readers;
use crate::plan::planner::{Planner, Stop};
use crate::plan::probe::{Change, Outcome, Probe};

/// A kind's first round has few checks, so that its first findings come soon. Each later one has twice
/// as many, up to the largest, since every round waits for its slowest test.
const FIRST_ROUND: usize = 96;
const LARGEST_ROUND: usize = 768;
/// This many of the lightest recordings get all their checks before any other recording gets one.
const FIRST_RECORDINGS: usize = 48;
/// The kinds in the order in which they are run.
const KINDS: [CheckKind; 4] =
    [CheckKind::Empty, CheckKind::Error, CheckKind::Values, CheckKind::Link];

/// Records the `readers` of each recording and, if `wants_findings`, what each of them accepts.
pub(in crate::plan) fn run(
    planner: &mut Planner,
    readers: &Readers,
    wants_findings: bool,
) -> Result<Unanswered, Stop> {
    let index = planner.index;
    let is_due = |target: &TargetNo| {
        readers.contains_key(target) && !KINDS.iter().all(|kind| is_done(planner, *target, *kind))
    };
    let mut due: Vec<_> = index.recordings().filter(is_due).collect();
    for target in &due {
        let mut tests = readers[target].clone();
        tests.sort();
        planner.record(RunEvent::Evidence(*target, Evidence::Readers(tests)));
    }
    if !wants_findings {
        return Ok(Unanswered::default());
    }

    planner.observer.phase("findings");
    // Only a failed control has given errors so far, and with that no failure means anything.
    due.retain(|target| !planner.verdicts().has_any(*target, Status::Error));
    due.sort_by_cached_key(|target| index.weight(*target));
    let (first, others) = due.split_at(FIRST_RECORDINGS.min(due.len()));
    let mut checker = Checker {
        planner,
        readers,
        outcomes: FxHashMap::default(),
        unanswered: Unanswered::default(),
    };
    for targets in [first, others] {
        for kind in KINDS {
            checker.run_kind(kind, targets)?;
        }
    }
    checker.planner.end_round()?;
    Ok(checker.unanswered)
}

/// For each recording with a check that gave no evidence: the mutant that it is about, and the reason.
#[derive(Default)]
pub(in crate::plan) struct Unanswered(BTreeMap<TargetNo, (MutantNo, String)>);

impl Unanswered {
    /// Such a check may hide a finding, so its recording must not pass a gate. Usually the search has
    /// traced the error to a mutant by now. If not, the check's own mutant gets it or, if that was
    /// killed, another that was not.
    pub(in crate::plan) fn record(self, planner: &mut Planner) {
        for (target, (own, why)) in self.0 {
            let verdicts = planner.verdicts();
            let mut mutants = std::iter::once(own).chain(planner.index.mutants_of(target));
            if !verdicts.has_any(target, Status::Error)
                && let Some(mutant) = mutants.find(|mutant| !verdicts.kills().contains_key(mutant))
            {
                planner.record(RunEvent::Error { mutants: vec![mutant], why });
            }
        }
    }
}

fn is_done(planner: &Planner, target: TargetNo, kind: CheckKind) -> bool {
    planner.verdicts().evidence.contains(&(target, Evidence::Asked(kind)))
}

struct Checker<'p, 'a, 'i> {
    planner: &'p mut Planner<'a, 'i>,
    readers: &'p Readers,
    /// The outcome of every probe so far. Many checks need the same ones.
    outcomes: FxHashMap<Probe, Outcome>,
    unanswered: Unanswered,
}

impl Checker<'_, '_, '_> {
    fn run_kind(&mut self, kind: CheckKind, targets: &[TargetNo]) -> Result<(), Stop> {
        let (index, suite) = (self.planner.index, self.planner.suite);
        let mut due = targets.to_vec();
        due.retain(|target| {
            !self.readers[target].is_empty() && !is_done(self.planner, *target, kind)
        });
        let mut due = due.into_iter().peekable();
        let mut round_size = FIRST_ROUND;
        while due.peek().is_some() {
            let (mut round, mut checks) = (Vec::new(), Vec::new());
            while let Some(target) = due.next_if(|_| checks.len() < round_size) {
                let maker = CheckMaker::new(index, &suite.reads, target, &self.readers[&target]);
                checks.extend(maker.checks(kind));
                round.push(target);
            }
            let verdicts = self.planner.verdicts();
            checks.retain(|check| {
                let shown = index.number_of(check.target, check.shown);
                shown.is_none_or(|mutant| verdicts.status(mutant) != Status::Unreached)
            });
            self.planner.prove_if_pooled(&round)?;
            self.run_round(kind, &checks)?;
            round_size = LARGEST_ROUND.min(round_size * 2);
            // A later run that tries the errors again has to repeat their checks too.
            round.retain(|target| !self.unanswered.0.contains_key(target));
            for target in round {
                self.planner.record(RunEvent::Evidence(target, Evidence::Asked(kind)));
            }
        }
        Ok(())
    }

    fn run_round(&mut self, kind: CheckKind, checks: &[Check]) -> Result<(), Stop> {
        // First all of a check's tests get the change together. Most fail, and are cleared by that.
        let joint: Vec<_> = checks.iter().map(|check| self.joint_probe(check)).collect();
        let ran = self.run_new(joint.iter().cloned());
        for (check, probe) in checks.iter().zip(&joint) {
            self.keep_verdict_if(probe, Outcome::has_failed);
            self.note_error(check, probe);
        }
        ran?;

        // Of the others, only those matter that are shown to use the exchange.
        let suspects = checks.iter().zip(&joint).map(|(check, probe)| self.may_pass(check, probe));
        let users = self.users(checks, suspects.collect())?;

        // Each of those has to pass on its own, too.
        let solitary_probes = |check: &Check, test: &TestName| -> Vec<Probe> {
            let changes = [&check.change].into_iter().chain(&check.exempt_if_fails);
            changes.map(|change| Probe::named(change.clone(), std::slice::from_ref(test))).collect()
        };
        let mut cases = Vec::new();
        for ((check, probe), tests) in checks.iter().zip(&joint).zip(&users) {
            cases.extend(tests.iter().map(|test| (check, probe, test)));
        }
        self.run_new(cases.iter().flat_map(|(check, _, test)| solitary_probes(check, test)))?;
        cases.retain(|(check, _, test)| {
            let probes = solitary_probes(check, test);
            probes.iter().for_each(|probe| self.note_error(check, probe));
            probes.iter().all(|probe| self.has_passed(probe, check.target, test))
        });

        // Where opening a file is the only proof of use, a test may have loaded it for nothing.
        let index = self.planner.index;
        let unreadable = |check: &Check, test: &TestName| {
            let is_file = index.target(check.target).as_captured().is_none();
            let probe = Probe::named(Change::Corrupt(check.target), std::slice::from_ref(test));
            (is_file && check.proofs_of_use.is_empty()).then_some(probe)
        };
        self.run_new(cases.iter().filter_map(|(check, _, test)| unreadable(check, test)))?;

        for &(check, probe, test) in &cases {
            let acceptance = Acceptance {
                kind,
                test: test.clone(),
                place: check.shown.place,
                operator: self.planner.index.rules.code(check.shown.operator).to_owned(),
                pool: check.pool,
                contested: check.contested || self.outcomes[probe].has_failed(),
                ignores_file: unreadable(check, test)
                    .is_some_and(|probe| self.has_passed(&probe, check.target, test)),
            };
            self.planner.record(RunEvent::Evidence(check.target, Evidence::Accepted(acceptance)));
            // Only now is it known that the exchange is played, and so that it is not `unreached`.
            self.keep_verdict_if(probe, Outcome::has_passed);
        }
        if !cases.is_empty() {
            self.planner.report_accepted(kind);
        }
        Ok(())
    }

    /// A single mutant is run as the search would run it, wherever that tells what each test did.
    fn joint_probe(&self, check: &Check) -> Probe {
        let tells_each_test = check.tests.len() == 1 || self.planner.rung == Rung::Exact;
        if check.pool.is_none() && tells_each_test {
            Probe::selected(check.change.clone(), self.planner.rung)
        } else {
            Probe::named(check.change.clone(), &check.tests)
        }
    }

    fn keep_verdict_if(&mut self, probe: &Probe, is_verdict: fn(&Outcome) -> bool) {
        if let ([mutant], Some(outcome)) = (probe.mutants(), self.outcomes.get(probe))
            && is_verdict(outcome)
            && self.planner.verdicts().is_pending(*mutant)
        {
            self.planner.settle(*mutant, outcome);
        }
    }

    fn note_error(&mut self, check: &Check, probe: &Probe) {
        if let Some(Outcome::Error(why)) = self.outcomes.get(probe)
            && let Some(mutant) = self.planner.index.number_of(check.target, check.shown)
        {
            self.unanswered.0.insert(check.target, (mutant, why.clone()));
        }
    }

    /// For each check, those of its `suspects` that fail one of its proofs of use.
    fn users(
        &mut self,
        checks: &[Check],
        suspects: Vec<Vec<TestName>>,
    ) -> Result<Vec<Vec<TestName>>, Stop> {
        struct Open<'c> {
            check: usize,
            proofs: &'c [Change],
            tests: Vec<TestName>,
        }
        let probe_of = |open: &Open| Probe::named(open.proofs[0].clone(), &open.tests);

        let (mut users, mut all_open) = (vec![Vec::new(); checks.len()], Vec::new());
        for (position, (check, tests)) in checks.iter().zip(suspects).enumerate() {
            match check.proofs_of_use.as_slice() {
                [] => users[position] = tests,
                proofs => all_open.push(Open { check: position, proofs, tests }),
            }
        }
        loop {
            all_open.retain(|open| !open.proofs.is_empty() && !open.tests.is_empty());
            if all_open.is_empty() {
                return Ok(users);
            }
            self.run_new(all_open.iter().map(probe_of))?;
            for open in &mut all_open {
                if let Outcome::Failed(failure) = &self.outcomes[&probe_of(open)] {
                    let failed = open.tests.extract_if(.., |test| failure.tests.contains(test));
                    let failed: Vec<_> = failed.collect();
                    let others_did_not_run = !failure.complete && !failed.is_empty();
                    users[open.check].extend(failed);
                    if others_did_not_run {
                        continue;
                    }
                }
                open.proofs = &open.proofs[1..];
            }
        }
    }

    /// Those of the check's tests that passed its joint `probe`, or did not get to run in it.
    fn may_pass(&self, check: &Check, probe: &Probe) -> Vec<TestName> {
        let may_pass = |test: &&TestName| match &self.outcomes[probe] {
            Outcome::Failed(failure) => {
                !failure.tests.contains(test) && !failure.skipped.contains(test)
            }
            _ => self.has_passed(probe, check.target, test),
        };
        check.tests.iter().filter(may_pass).cloned().collect()
    }

    /// Whether `test` ran to its end in `probe`, and passed. A test that was skipped did not.
    fn has_passed(&self, probe: &Probe, target: TargetNo, test: &TestName) -> bool {
        if self.planner.suite.skipped.contains(test) {
            return false;
        }
        match &self.outcomes[probe] {
            Outcome::Passed(pass) => {
                !pass.unopened.contains(&target) && !pass.skipped.contains(test)
            }
            // A test that cannot run alone is run by the exact command, in which others may fail.
            Outcome::Failed(failure) => failure.has_passed(test),
            Outcome::Error(_) | Outcome::NotRun => false,
        }
    }

    /// Runs those of `probes` that have not been run yet.
    fn run_new(&mut self, probes: impl IntoIterator<Item = Probe>) -> Result<(), Stop> {
        let mut seen = FxHashSet::default();
        let is_new =
            |probe: &Probe| !self.outcomes.contains_key(probe) && seen.insert(probe.clone());
        let probes: Vec<_> = probes.into_iter().filter(is_new).collect();
        let outcomes = self.planner.run(&probes)?;
        self.outcomes.extend(probes.into_iter().zip(outcomes));
        self.planner.end_round()
    }
}
