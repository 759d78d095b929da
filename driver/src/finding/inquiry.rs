//! Asks each test on its own what it lets pass.
//!
//! A verdict can't tell: a kill ends at the first test that fails, and covers its fault elsewhere.
//! The inquiry comes before the search, so its findings are the first thing that a run shows. Most
//! of its probes are of single mutants, whose verdicts it keeps.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::question::{Question, Topic};
use crate::execute::Readership;
use crate::schedule::{
    Acceptance, Change, Entry, Evidence, Lapse, Ledger, Outcome, Probe, Stopped, SubjectNo,
    TestName, Tests, Trials,
};

/// Few enough that the first findings come soon, and enough to keep every job busy.
const ROUND: usize = 96;
/// So many of the lightest recordings are asked about before the tests of the others are selected.
const FIRST: usize = 48;
/// In the order in which they are asked.
const LAPSES: [Lapse; 4] = [Lapse::Empty, Lapse::Error, Lapse::Values, Lapse::Link];

pub(crate) struct Inquiry<'a> {
    readership: &'a Readership,
    /// The tests that may depend on each recording that is to be judged.
    readers: BTreeMap<SubjectNo, Vec<TestName>>,
    /// The recordings whose control is known to pass, so that a failure is a kill.
    controlled: BTreeSet<SubjectNo>,
    outcomes: FxHashMap<Probe, Outcome>,
}

impl<'a> Inquiry<'a> {
    pub(crate) fn new(readership: &'a Readership) -> Self {
        Self {
            readership,
            readers: BTreeMap::new(),
            controlled: BTreeSet::new(),
            outcomes: FxHashMap::default(),
        }
    }

    /// Records what each test of `subjects` accepts. `found` is called after each round that showed
    /// something.
    pub(crate) fn conduct(
        mut self,
        trials: &mut Trials,
        mut subjects: Vec<SubjectNo>,
        mut found: impl FnMut(Lapse, &Ledger),
    ) -> Result<(), Stopped> {
        let (census, ledger) = (trials.census, &*trials.ledger);
        let is_asked = |it, lapse| ledger.evidence.contains(&(it, Evidence::Asked(lapse)));
        subjects.retain(|it| !LAPSES.iter().all(|lapse| is_asked(*it, *lapse)));
        subjects.sort_by_cached_key(|it| census.weight(*it));
        let (first, others) = subjects.split_at(FIRST.min(subjects.len()));
        for subjects in [first, others] {
            self.find_readers(trials, subjects)?;
            if census.scope.only.is_none() {
                trials.begin("findings");
                LAPSES.iter().try_for_each(|it| self.put(trials, *it, subjects, &mut found))?;
            }
        }
        trials.pause()
    }

    fn find_readers(&mut self, trials: &mut Trials, subjects: &[SubjectNo]) -> Result<(), Stopped> {
        trials.begin("selecting");
        let readership = self.readership;
        for (subject, selected) in subjects.iter().zip(trials.select(subjects)?) {
            self.controlled.extend((!selected.is_empty()).then_some(*subject));
            let learnt = selected.iter().filter(|_| readership.shared.contains(subject));
            let tests: BTreeSet<_> = readership.openers(*subject).chain(learnt).cloned().collect();
            let tests = Vec::from_iter(tests);
            trials.record(Entry::Evidence(*subject, Evidence::Readers(tests.clone())));
            self.readers.insert(*subject, tests);
        }
        Ok(())
    }

    /// Puts one kind of change to the readers of `subjects`.
    fn put(
        &mut self,
        trials: &mut Trials,
        lapse: Lapse,
        subjects: &[SubjectNo],
        found: &mut impl FnMut(Lapse, &Ledger),
    ) -> Result<(), Stopped> {
        let mut due = subjects.to_vec();
        due.retain(|it| !self.readers[it].is_empty());
        due.retain(|it| !trials.ledger.evidence.contains(&(*it, Evidence::Asked(lapse))));
        let mut due = due.into_iter().peekable();
        while due.peek().is_some() {
            let (mut asked, mut questions) = (Vec::new(), Vec::new());
            while let Some(subject) = due.next_if(|_| questions.len() < ROUND) {
                let readers = &self.readers[&subject];
                let topic = Topic::new(trials.census, self.readership, subject, readers);
                questions.extend(topic.questions(lapse));
                asked.push(subject);
            }
            if self.ask(trials, lapse, &questions)? {
                found(lapse, trials.ledger);
            }
            for subject in asked {
                trials.record(Entry::Evidence(subject, Evidence::Asked(lapse)));
            }
        }
        Ok(())
    }

    /// Says whether any test was found wanting.
    fn ask(
        &mut self,
        trials: &mut Trials,
        lapse: Lapse,
        questions: &[Question],
    ) -> Result<bool, Stopped> {
        let first: Vec<_> = questions.iter().map(|it| self.first_probe(trials, it)).collect();
        self.check_controls(trials, questions)?;
        let ran = self.run(trials, first.iter().cloned());
        for (question, probe) in questions.iter().zip(&first) {
            if self.controlled.contains(&question.subject) {
                self.keep_verdict(trials, probe, |it| matches!(it, Outcome::Failed(_)));
            }
        }
        ran?;

        let suspects = |(it, probe): (&Question, _)| self.not_failing(probe, it.subject, &it.tests);
        let suspects = questions.iter().zip(&first).map(suspects).collect();
        let players = self.players(trials, questions, suspects)?;
        let alone = |change: &Change, test: &TestName| named(change, std::slice::from_ref(test));
        let checks = |question: &Question, test: &TestName| -> Vec<_> {
            [&question.change]
                .into_iter()
                .chain(&question.excuse)
                .map(|it| alone(it, test))
                .collect()
        };
        let pairs = || {
            let each = questions.iter().zip(&first).zip(&players);
            each.flat_map(|(asked, tests)| tests.iter().map(move |test| (asked, test)))
        };
        self.run(trials, pairs().flat_map(|((question, _), test)| checks(question, test)))?;

        let mut any = false;
        for ((question, probe), test) in pairs() {
            if !checks(question, test).iter().all(|it| self.passes(it, question.subject, test)) {
                continue;
            }
            any = true;
            let acceptance = Acceptance {
                lapse,
                test: test.clone(),
                place: question.shown.place,
                operator: trials.census.rules.code(question.shown.operator).to_owned(),
                pool: question.pool,
                contested: question.contested || matches!(self.outcomes[probe], Outcome::Failed(_)),
            };
            trials.record(Entry::Evidence(question.subject, Evidence::Accepted(acceptance)));
            // Only now is it known that the exchange is played, and so that it is not `unreached`.
            self.keep_verdict(trials, probe, |it| matches!(it, Outcome::Passed { .. }));
        }
        Ok(any)
    }

    /// A single mutant is run as the search would, wherever that tells what each test did.
    fn first_probe(&self, trials: &Trials, question: &Question) -> Probe {
        let is_sole = question.tests.len() == 1 && self.controlled.contains(&question.subject);
        match question.pool.is_none() && (is_sole || trials.tests == Tests::Exact) {
            true => Probe { change: question.change.clone(), tests: trials.tests.clone() },
            false => named(&question.change, &question.tests),
        }
    }

    /// Without selections no control has been run yet, and one probe can be the control of all.
    fn check_controls(&mut self, trials: &mut Trials, due: &[Question]) -> Result<(), Stopped> {
        if trials.tests == Tests::Exact && due.iter().any(|it| it.pool.is_none()) {
            let all: Vec<_> = self.readers.keys().copied().collect();
            let probe = Probe { change: Change::Control(all.clone()), tests: Tests::Exact };
            self.run(trials, [probe.clone()])?;
            let passed = matches!(self.outcomes[&probe], Outcome::Passed { .. });
            self.controlled = all.into_iter().filter(|_| passed).collect();
        }
        Ok(())
    }

    fn keep_verdict(&self, trials: &mut Trials, probe: &Probe, holds: fn(&Outcome) -> bool) {
        if let ([mutant], Some(outcome)) = (probe.mutants(), self.outcomes.get(probe))
            && holds(outcome)
            && trials.ledger.is_pending(*mutant)
        {
            trials.settle(&[*mutant], outcome.clone());
        }
    }

    /// For each question, those of its `suspects` that fail one of its proofs.
    fn players(
        &mut self,
        trials: &mut Trials,
        questions: &[Question],
        suspects: Vec<Vec<TestName>>,
    ) -> Result<Vec<Vec<TestName>>, Stopped> {
        let mut players = vec![Vec::new(); questions.len()];
        let mut open = Vec::new();
        for (at, (question, tests)) in questions.iter().zip(suspects).enumerate() {
            match question.proofs.as_slice() {
                [] => players[at] = tests,
                proofs => open.push((at, proofs, tests)),
            }
        }
        loop {
            open.retain(|(_, proofs, tests)| !proofs.is_empty() && !tests.is_empty());
            if open.is_empty() {
                return Ok(players);
            }
            self.run(trials, open.iter().map(|(_, proofs, tests)| named(&proofs[0], tests)))?;
            for (at, proofs, tests) in &mut open {
                let (failed, cut_short) = match &self.outcomes[&named(&proofs[0], tests)] {
                    Outcome::Failed(failure) => (failure.tests.as_slice(), !failure.complete),
                    _ => (&[][..], false),
                };
                let before = tests.len();
                players[*at].extend(tests.extract_if(.., |test| failed.contains(test)));
                // A test that ended the process kept the rest from their turn.
                if !cut_short || tests.len() == before {
                    *proofs = &proofs[1..];
                }
            }
        }
    }

    /// Those of `tests` that passed a probe, or may have.
    fn not_failing(&self, probe: &Probe, subject: SubjectNo, tests: &[TestName]) -> Vec<TestName> {
        let may_pass = |test: &&TestName| match &self.outcomes[probe] {
            Outcome::Failed(failure) => !failure.tests.contains(test),
            _ => self.passes(probe, subject, test),
        };
        tests.iter().filter(may_pass).cloned().collect()
    }

    fn passes(&self, probe: &Probe, subject: SubjectNo, test: &TestName) -> bool {
        match &self.outcomes[probe] {
            Outcome::Passed { unopened } => !unopened.contains(&subject),
            // A test that can't run alone is run by the exact command, in which others may fail.
            Outcome::Failed(failure) => failure.complete && !failure.tests.contains(test),
            Outcome::Error(_) | Outcome::NotRun => false,
        }
    }

    /// Runs those of `probes` that have not been run yet.
    fn run(
        &mut self,
        trials: &mut Trials,
        probes: impl IntoIterator<Item = Probe>,
    ) -> Result<(), Stopped> {
        let mut seen = FxHashSet::default();
        let is_new = |it: &Probe| !self.outcomes.contains_key(it) && seen.insert(it.clone());
        let probes: Vec<_> = probes.into_iter().filter(is_new).collect();
        let outcomes = trials.run(&probes)?;
        self.outcomes.extend(probes.into_iter().zip(outcomes));
        trials.pause()
    }
}

fn named(change: &Change, tests: &[TestName]) -> Probe {
    Probe { change: change.clone(), tests: Tests::Named(tests.to_vec()) }
}
