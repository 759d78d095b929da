//! Runs the per-test checks, and records which test accepts which change.

use std::cell::RefCell;
use std::collections::BTreeMap;

use futures_util::FutureExt;
use futures_util::future::{join, join_all, ready};
use rustc_hash::{FxHashMap, FxHashSet};

use super::check::{Check, CheckMaker};
use crate::model::{
    Acceptance, CheckKind, CodeLine, Evidence, MutantNo, RunEvent, Rung, Status, TargetNo, TestName,
};
use crate::mutation::Part;
use crate::plan::inquiries::readers::Readers;
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Outcome, Probe};

pub(in crate::plan) struct Checker<'p, 'a, 'i> {
    planner: &'p Planner<'a, 'i>,
    readers: &'p Readers,
    /// The lines that read each status, by its target and place.
    status_lines: FxHashMap<(TargetNo, u32), Vec<CodeLine>>,
    /// The lines that have been given every kind of error. None stands for the client as a whole.
    sampled_lines: RefCell<FxHashSet<Option<CodeLine>>>,
    /// The lines with which a test has noticed one kind of error, and not another.
    choosy_lines: RefCell<FxHashSet<Option<CodeLine>>>,
    /// The further kinds of error that were not asked about, with the lines that read their statuses.
    spared: RefCell<Vec<(Vec<Option<CodeLine>>, Check)>>,
    /// For each recording with a check that gave no evidence: the mutant that it is about, and the reason.
    unanswered: RefCell<BTreeMap<TargetNo, (MutantNo, String)>>,
}

/// What some tests made of one change.
#[derive(Default)]
struct Answers {
    passed: Vec<TestName>,
    failed: Vec<TestName>,
}

impl<'p, 'a, 'i> Checker<'p, 'a, 'i> {
    /// Records the `readers` of each recording.
    pub(in crate::plan) fn new(planner: &'p Planner<'a, 'i>, readers: &'p Readers) -> Self {
        let known: FxHashSet<_> = planner.verdicts().readers().into_keys().collect();
        for target in planner.index.recordings().filter(|target| !known.contains(target)) {
            let Some(mut tests) = readers.get(&target).cloned() else { continue };
            tests.sort();
            planner.record(RunEvent::Evidence(target, Evidence::Readers(tests)));
        }
        let mut status_lines = FxHashMap::<_, Vec<_>>::default();
        for (target, lookup) in
            planner.verdicts().lookups().filter(|(_, it)| it.part == Part::Status)
        {
            for &place in &lookup.places {
                status_lines.entry((target, place)).or_default().push(lookup.at.clone());
            }
        }
        let (sampled_lines, choosy_lines, spared, unanswered) = Default::default();
        Self { planner, readers, status_lines, sampled_lines, choosy_lines, spared, unanswered }
    }

    /// Runs the checks of `target` that an earlier run has not.
    pub(in crate::plan) async fn run(&self, target: TargetNo) {
        let planner = self.planner;
        let Some(tests) = self.readers.get(&target).filter(|tests| !tests.is_empty()) else {
            return;
        };
        // Only a failed control has given errors so far, and with that no failure means anything.
        if planner.verdicts().has_any(target, Status::Error) {
            return;
        }
        let checks = |kind: CheckKind| {
            if planner.verdicts().evidence.contains(&(target, Evidence::Asked(kind))) {
                return None;
            }
            let maker = CheckMaker::new(planner.index, &planner.suite.reads, target, tests);
            let mut checks = maker.checks(kind, &planner.verdicts());
            checks.retain(|check| {
                let shown = planner.index.number_of(target, check.shown);
                shown.is_none_or(|mutant| planner.verdicts().status(mutant) != Status::Unreached)
            });
            Some(checks)
        };
        // A later run that tries the mutants with errors again has to repeat their checks too.
        let record_asked = |kind| {
            if !self.unanswered.borrow().contains_key(&target) {
                planner.record(RunEvent::Evidence(target, Evidence::Asked(kind)));
            }
        };
        let errors = async {
            let Some(checks) = checks(CheckKind::Error) else { return };
            let by_status = checks.chunk_by(|one, next| one.shown.place == next.shown.place);
            join_all(by_status.map(|errors| self.run_errors(errors))).await;
            record_asked(CheckKind::Error);
        };
        let errors = errors.shared();
        let run_kind = async |kind: CheckKind| {
            let Some(checks) = checks(kind) else { return };
            join_all(checks.iter().map(|check| self.run_check(kind, check, errors.clone()))).await;
            record_asked(kind);
        };
        let others = [CheckKind::Empty, CheckKind::Values, CheckKind::Link].map(run_kind);
        join(errors.clone(), join_all(others)).await;
    }

    /// Asks about the errors in place of one status. A client seldom tells a 4xx from a 5xx, so a quick
    /// run asks about the further kinds only where the first is accepted, and once for each line that
    /// reads a status.
    async fn run_errors(&self, errors: &[Check]) {
        let run = |check| self.run_check(CheckKind::Error, check, ready(()));
        let [first, further @ ..] = errors else { return };
        let lines: Vec<_> = match self.status_lines.get(&(first.target, first.shown.place)) {
            Some(lines) => lines.iter().cloned().map(Some).collect(),
            None => vec![None],
        };
        let is_new = |line: &&Option<_>| self.sampled_lines.borrow_mut().insert((*line).clone());
        if !self.planner.index.scope.quick || lines.iter().filter(is_new).count() > 0 {
            let accepting = join_all(errors.iter().map(run)).await;
            if accepting.iter().any(|count| *count > accepting[0]) {
                self.choosy_lines.borrow_mut().extend(lines);
            }
        } else if run(first).await > 0 {
            join_all(further.iter().map(run)).await;
        } else {
            self.spared.borrow_mut().extend(further.iter().map(|one| (lines.clone(), one.clone())));
        }
    }

    /// Asks about the errors that were spared, where their line has turned out to tell errors apart.
    pub(in crate::plan) async fn run_spared(&self) {
        let mut due = self.spared.take();
        due.retain(|(lines, _)| lines.iter().any(|line| self.choosy_lines.borrow().contains(line)));
        join_all(due.iter().map(|(_, check)| self.run_check(CheckKind::Error, check, ready(()))))
            .await;
    }

    /// Gives the number of tests that accept the check's change. The proofs of use wait for the checks
    /// of `errors`, whose kills make most of them needless.
    async fn run_check(
        &self,
        kind: CheckKind,
        check: &Check,
        errors: impl Future<Output = ()>,
    ) -> usize {
        let planner = self.planner;
        // Few tests check the values in a list beside the fetched one, so there the proof goes first.
        let mut tests = check.tests.clone();
        if check.needs_exchange.is_none() {
            let checking = self.answers(check, &check.proofs_of_use[0], &tests).await.failed;
            tests.retain(|test| checking.contains(test));
        }
        if tests.is_empty() {
            return 0;
        }
        let Answers { passed, failed } = self.answers_to_change(check).await;
        errors.await;

        // Of the tests that pass, only those matter that are shown to use the exchange.
        let (mut users, mut unproved) = (Vec::new(), passed.clone());
        unproved.retain(|test| tests.contains(test));
        let is_proved = |test: &mut TestName| {
            check.proofs_of_use.is_empty()
                || check.needs_exchange.is_none()
                || self.has_killed(check, test)
        };
        users.extend(unproved.extract_if(.., is_proved));
        for proof in &check.proofs_of_use {
            users.extend(self.answers(check, proof, &unproved).await.failed);
            unproved.retain(|test| !users.contains(test));
        }
        if let Some(change) = &check.exempt_if_fails {
            users = self.answers(check, change, &planner.suite.in_order(users)).await.passed;
        }

        // Where opening a file is the only proof of use, a test may have loaded it for nothing.
        let is_file = planner.index.target(check.target).as_captured().is_none();
        let mut ignoring = users.clone();
        ignoring.retain(|test| {
            is_file && check.proofs_of_use.is_empty() && !self.has_killed(check, test)
        });
        let ignoring = self.answers(check, &Change::Corrupt(check.target), &ignoring).await.passed;
        for test in &users {
            let acceptance = Acceptance {
                kind,
                test: test.clone(),
                place: check.shown.place,
                operator: planner.index.rules.code(check.shown.operator).to_owned(),
                pool: check.pool,
                contested: check.contested || !failed.is_empty(),
                ignores_file: ignoring.contains(test),
            };
            planner.record(RunEvent::Evidence(check.target, Evidence::Accepted(acceptance)));
            planner.accepted.borrow_mut().insert(kind);
        }
        // Only now is it known that the exchange is played, and so that it is not `unreached`.
        if let [mutant] = *check.change.mutants()
            && !users.is_empty()
            && passed == planner.readers(check.target)
            && planner.rung != Rung::Exact
            && planner.verdicts().is_pending(mutant)
        {
            planner.record(RunEvent::Survived { mutants: vec![mutant], pooled: false });
        }
        users.len()
    }

    /// Whether `test` has killed a mutant in the exchange that it has to use for the check to count.
    fn has_killed(&self, check: &Check, test: &TestName) -> bool {
        let (index, verdicts) = (self.planner.index, self.planner.verdicts());
        let mut kills = verdicts.kills_in(check.target);
        kills.any(|(mutant, kill)| {
            Some(index.place(*mutant).exchange) == check.needs_exchange && kill.tests.contains(test)
        })
    }

    /// What the check's tests make of its own change. The answers about a mutant are kept as verdicts.
    async fn answers_to_change(&self, check: &Check) -> Answers {
        let planner = self.planner;
        let [mutant] = *check.change.mutants() else {
            return self.answers(check, &check.change, &check.tests).await;
        };
        let mut known = Answers::default();
        if planner.rung == Rung::Exact && planner.verdicts().is_pending(mutant) {
            // The reference schedule needs this run anyway, and it tells what each test did.
            let outcome = planner.settle(&Probe::single(mutant, Rung::Exact)).await;
            known = self.sort_out(check, &check.tests, &outcome);
        } else if let Some(kill) = planner.verdicts().kills().get(&mutant) {
            known.failed = kill.tests.clone();
        }
        let mut open = check.tests.clone();
        open.retain(|test| !known.failed.contains(test) && !known.passed.contains(test));
        let new = self.answers(check, &check.change, &open).await;
        Answers {
            passed: planner.suite.in_order(known.passed.into_iter().chain(new.passed)),
            failed: [known.failed, new.failed].concat(),
        }
    }

    /// Asks `tests` about `change`, and asks again those that got no turn because another one hung.
    async fn answers(&self, check: &Check, change: &Change, tests: &[TestName]) -> Answers {
        let (mut all, mut open) = (Answers::default(), tests.to_vec());
        while !open.is_empty() {
            let probe = Probe::named(change.clone(), &open);
            let outcome = self.planner.ask_once(&probe).await;
            if *change == check.change && !matches!(outcome, Outcome::Error(_)) {
                self.planner.take_in(&probe, &outcome);
            }
            let Answers { passed, failed } = self.sort_out(check, &open, &outcome);
            let Outcome::Failed(failure) = outcome else {
                all.passed.extend(passed);
                break;
            };
            let is_stuck = !open.iter().any(|test| failure.has_ended(test));
            open.retain(|test| !is_stuck && !failure.has_ended(test));
            all.passed.extend(passed);
            all.failed.extend(failed);
        }
        all
    }

    /// Which of `tests` passed and which failed. A test that was skipped did neither.
    fn sort_out(&self, check: &Check, tests: &[TestName], outcome: &Outcome) -> Answers {
        let those = |is_one: &dyn Fn(&TestName) -> bool| {
            let ran = tests.iter().filter(|test| !self.planner.suite.skipped.contains(*test));
            ran.filter(|test| is_one(test)).cloned().collect()
        };
        match outcome {
            Outcome::Passed(pass) if pass.unopened.contains(&check.target) => Answers::default(),
            Outcome::Passed(pass) => {
                Answers { passed: those(&|test| !pass.skipped.contains(test)), failed: Vec::new() }
            }
            Outcome::Failed(failure) => Answers {
                passed: those(&|test| failure.passed.contains(test)),
                failed: failure.tests.clone(),
            },
            Outcome::Error(why) => {
                if let Some(mutant) = self.planner.index.number_of(check.target, check.shown) {
                    self.unanswered.borrow_mut().insert(check.target, (mutant, why.clone()));
                }
                Answers::default()
            }
        }
    }

    /// A check that gave no evidence may hide a finding, so its recording must not pass a gate. Usually
    /// the error has been traced to a mutant by now. If not, the check's own mutant gets it or, if that
    /// was killed, another that was not.
    pub(in crate::plan) fn record_unanswered(&self) {
        let planner = self.planner;
        for (target, (own, why)) in self.unanswered.take() {
            let is_unkilled = |mutant: &MutantNo| !planner.verdicts().kills().contains_key(mutant);
            let mutant =
                std::iter::once(own).chain(planner.index.mutants_of(target)).find(is_unkilled);
            let has_error = planner.verdicts().has_any(target, Status::Error);
            if let Some(mutant) = mutant.filter(|_| !has_error) {
                planner.record(RunEvent::Error { mutants: vec![mutant], why });
            }
        }
    }
}
