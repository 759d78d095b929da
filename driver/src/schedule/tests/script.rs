//! Runs a step against a suite that gives any outcome a test asks for, and notes what happened.

use super::*;

/// The tests that read the first recording. Those of the others are unknown.
pub(super) const READERS: [&str; 3] = ["one", "two", "three"];

#[derive(Default)]
pub(super) struct Transcript {
    pub rounds: Vec<Vec<Probe>>,
    pub distrusted: bool,
    pub stopped: bool,
    /// As the suite heard them.
    pub phases: Vec<&'static str>,
    pub witnessed: Witnessed,
}

impl Transcript {
    pub(super) fn probes(&self) -> Vec<Probe> {
        self.rounds.concat()
    }
}

#[derive(Default)]
pub(super) struct Witnessed {
    pub phases: Vec<&'static str>,
    pub entries: Vec<Entry>,
}

impl Witness for Witnessed {
    fn entry(&mut self, entry: &Entry) {
        self.entries.push(entry.clone());
    }

    fn round(&mut self, _: &Ledger) {}

    fn begin(&mut self, phase: &'static str) {
        self.phases.push(phase);
    }

    fn confirming(&mut self, _: usize) {}
}

struct Scripted<F> {
    answer: F,
    transcript: Transcript,
}

impl<F: FnMut(&Probe) -> Outcome> Suite for Scripted<F> {
    fn run(&mut self, probes: &[Probe]) -> Vec<Outcome> {
        self.transcript.rounds.push(probes.to_vec());
        probes.iter().map(&mut self.answer).collect()
    }

    fn select(&mut self, subjects: &[SubjectNo]) -> Option<Vec<Vec<TestName>>> {
        let readers = |it: &SubjectNo| if it.index() == 0 { names(&READERS) } else { Vec::new() };
        Some(subjects.iter().map(readers).collect())
    }

    fn begin(&mut self, phase: &'static str) {
        self.transcript.phases.push(phase);
    }

    fn distrust(&mut self) {
        self.transcript.distrusted = true;
    }

    fn remarks(&mut self) -> Vec<String> {
        self.transcript.distrusted.then(|| "Forks are off.".to_owned()).into_iter().collect()
    }
}

pub(super) fn play(
    ledger: &mut Ledger,
    tests: Tests,
    answer: impl FnMut(&Probe) -> Outcome,
    step: impl FnOnce(&mut Trials) -> Result<(), Stopped>,
) -> Transcript {
    let mut suite = Scripted { answer, transcript: Transcript::default() };
    let mut witnessed = Witnessed::default();
    let stopped = step(&mut Trials::new(ledger, &mut suite, &mut witnessed, tests)).is_err();
    Transcript { stopped, witnessed, ..suite.transcript }
}

pub(super) fn passes() -> Outcome {
    Outcome::Passed { unopened: Vec::new() }
}

/// Says nothing of its cause.
pub(super) fn failure() -> Failure {
    Failure {
        tests: names(&["test"]),
        reason: Reason::Exit,
        message: String::new(),
        complete: false,
        read: Vec::new(),
    }
}

pub(super) fn fails() -> Outcome {
    Outcome::Failed(failure())
}

pub(super) fn fails_if(condition: bool) -> Outcome {
    if condition { fails() } else { passes() }
}
