//! The parts of a run that are for the findings: showing the first ones, and verifying the last.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, Instant};

use super::progress::Progress;
use crate::finding::{self, Kind, shape};
use crate::journal::Manifest;
use crate::report::{Class, Score};
use crate::schedule::{Lapse, Ledger, Outcome, Probe, Stopped, SubjectNo, Suite, TestName, Trials};

/// How many findings of each kind are shown while the run goes on.
const SHOWN_EARLY: usize = 5;
/// How many `shape-only` findings are re-run on their own: ten times what a summary prints.
const VERIFIED: usize = 10 * finding::LEADING;
/// How many fields a shard verifies in case another shard shows that the code needs them.
const VERIFIED_FOR_OTHERS: usize = 2 * finding::LEADING;
const LONGEST_RESERVE: Duration = Duration::from_secs(10);

/// Something to call whenever there are new findings, which shows the first few.
pub(super) fn herald(manifest: &Manifest, progress: &Progress) -> impl FnMut(Lapse, &Ledger) {
    let mut shown = BTreeMap::<Lapse, BTreeSet<String>>::new();
    move |lapse, ledger| {
        let shown = shown.entry(lapse).or_default();
        if shown.len() == SHOWN_EARLY {
            return;
        }
        let findings = finding::findings(manifest, ledger, std::iter::empty());
        for it in findings.into_iter().filter(|it| it.kind == Kind::of(lapse)) {
            let (kind, test) = (it.kind.name(), it.test.unwrap_or_default());
            if shown.len() < SHOWN_EARLY && shown.insert(test.clone()) {
                progress.say(&format!("{kind}: {test}: {} ({}:{})", it.message, it.file, it.line));
            }
        }
    }
}

/// Re-runs the leading `shape-only` findings, each on its own. One that is killed makes room for
/// the next.
pub(super) fn verify(trials: &mut Trials, is_shard: bool) -> Result<(), Stopped> {
    trials.begin("findings");
    let is_elsewhere = shape::is_also_elsewhere(trials.census);
    loop {
        let (ledger, score) = (&*trials.ledger, Score::of(trials.ledger));
        let of_class = |class| score.classified().filter(move |it| it.1 == class).map(|it| it.0);
        let mut due = shape::examples(ledger, of_class(Class::ShapeOnly));
        due.truncate(VERIFIED);
        if is_shard {
            let ignored = of_class(Class::Ignored).filter(|field| is_elsewhere(*field));
            due.extend(shape::examples(ledger, ignored).into_iter().take(VERIFIED_FOR_OTHERS));
        }
        due.retain(|mutant| ledger.is_pooled(*mutant));
        if due.is_empty() {
            return Ok(());
        }
        trials.singly(&due, &trials.tests.clone())?;
    }
}

/// A suite that starts no round in the last tenth of the time budget, which is for [`verify`].
pub(super) struct Reserving<'a> {
    suite: &'a mut dyn Suite,
    until: Option<Instant>,
}

impl<'a> Reserving<'a> {
    pub(super) fn new(suite: &'a mut dyn Suite, deadline: Option<Instant>) -> Self {
        let reserve = |end: Instant| end.saturating_duration_since(Instant::now()) / 10;
        Self { suite, until: deadline.map(|end| end - reserve(end).min(LONGEST_RESERVE)) }
    }

    fn is_over(&self) -> bool {
        self.until.is_some_and(|until| Instant::now() > until)
    }
}

impl Suite for Reserving<'_> {
    fn run(&mut self, probes: &[Probe]) -> Vec<Outcome> {
        match self.is_over() {
            true => vec![Outcome::NotRun; probes.len()],
            false => self.suite.run(probes),
        }
    }

    fn select(&mut self, subjects: &[SubjectNo]) -> Option<Vec<Vec<TestName>>> {
        if self.is_over() { None } else { self.suite.select(subjects) }
    }

    fn concerned(&mut self, subjects: &BTreeSet<SubjectNo>) -> Option<Vec<TestName>> {
        if self.is_over() { None } else { self.suite.concerned(subjects) }
    }

    fn begin(&mut self, phase: &'static str) {
        self.suite.begin(phase);
    }

    fn distrust(&mut self) {
        self.suite.distrust();
    }

    fn remarks(&mut self) -> Vec<String> {
        self.suite.remarks()
    }
}
