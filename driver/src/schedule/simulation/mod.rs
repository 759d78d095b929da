//! A suite that exists only as a rule, for testing the scheduler without processes.

mod confirming;
mod tests;

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use super::*;
use crate::mutation::{Rules, Subject};
use crate::recording;

/// A census of cassettes, each given as the bodies of its exchanges.
pub(crate) fn census(cassettes: &[Vec<Value>], strategy: Strategy) -> Census {
    let rules = Rules::default();
    let subject = |(bodies, number): (&Vec<Value>, usize)| {
        let exchange = |(body, at): (&Value, usize)| {
            json!({
                "request": { "method": "GET", "uri": format!("http://api.test/{}", ["a", "b", "c"][at]) },
                "response": {
                    "status": { "code": 200, "message": "OK" },
                    "headers": { "Content-Type": ["application/json"] },
                    "body": { "string": body.to_string() },
                },
            })
        };
        let exchanges: Vec<_> = bodies.iter().zip(0..).map(exchange).collect();
        let text = json!({ "version": 1, "interactions": exchanges }).to_string();
        let path = format!("{number}.json");
        let read = recording::read(Path::new(&path), &|_| Ok(text.clone().into_bytes()));
        Subject::new(read.unwrap(), &rules)
    };
    let subjects = cassettes.iter().zip(0..).map(subject).collect();
    Census::new(subjects, rules, Scope { files: None, strategy, only: None, seed: 42 })
}

/// A mutant as a rule sees it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Seen {
    pub file: usize,
    pub exchange: u32,
    /// `status`, a header's name, or a JSON pointer.
    pub path: String,
    pub code: String,
}

impl Seen {
    pub(crate) fn of(census: &Census, number: MutantNo) -> Self {
        let (subject, mutant) = census.locate(number);
        let place = census.place(number);
        let is_status = place.part == crate::mutation::Part::Status;
        Self {
            file: census.subject_of(number).index(),
            exchange: place.exchange,
            path: match subject {
                _ if is_status => "status".into(),
                Subject::Recording(recording) => recording.place_path(mutant.place),
                Subject::Source(_) => String::new(),
            },
            code: census.rules.code(mutant.operator).to_owned(),
        }
    }

    /// Whether nothing is left of what was at `path`.
    fn destroys(&self, path: &str) -> bool {
        let above = path.strip_prefix(&self.path).is_some_and(|rest| rest.starts_with('/'));
        let wipes = ["OPR", "OTPR", "NPS", "PTC", "EAS"].contains(&self.code.as_str());
        wipes && (above || self.path == path)
    }

    fn changes(&self, path: &str) -> bool {
        self.path == path || self.destroys(path)
    }
}

type Rule = Box<dyn FnMut(&[Seen], &Tests) -> Option<(Reason, String)>>;

pub(crate) struct Simulated<'a> {
    census: &'a Census,
    rule: Rule,
    /// The exchanges, in every recording, that no test plays.
    unplayed: BTreeSet<u32>,
    /// The recordings whose very bytes the tests check.
    checksummed: BTreeSet<usize>,
    /// The probes that can be run before the time is up.
    budget: usize,
    /// The only tests that have a part in the recordings, if that is known.
    concerned: Option<Vec<TestName>>,
    probes: Vec<Probe>,
    distrusted: bool,
}

impl<'a> Simulated<'a> {
    /// Tests that fail, with a reason and a message, when `rule` says so.
    fn new(
        census: &'a Census,
        rule: impl FnMut(&[Seen], &Tests) -> Option<(Reason, String)> + 'static,
    ) -> Self {
        Self {
            census,
            rule: Box::new(rule),
            unplayed: BTreeSet::new(),
            checksummed: BTreeSet::new(),
            budget: usize::MAX,
            concerned: None,
            probes: Vec::new(),
            distrusted: false,
        }
    }

    /// Tests that fail, saying nothing, when any one mutant `kills`.
    pub(crate) fn killing(census: &'a Census, kills: impl Fn(&Seen) -> bool + 'static) -> Self {
        Self::new(census, move |pool, _| failing(pool.iter().any(&kills)))
    }

    pub(crate) fn decide(&mut self, tests: Tests) -> Ledger<'a> {
        let mut ledger = Ledger::new(self.census);
        self.go_on(&mut ledger, tests);
        ledger
    }

    fn go_on(&mut self, ledger: &mut Ledger, tests: Tests) {
        ledger.finished = decide(&mut Trials::new(ledger, self, &mut Nobody, tests)).is_ok();
    }

    fn answer(&mut self, probe: &Probe) -> Outcome {
        let census = self.census;
        let seen: Vec<_> = probe.mutants().iter().map(|it| Seen::of(census, *it)).collect();
        for (subject, pool) in census.by_subject(probe.mutants()) {
            assert_compatible(census, subject, pool);
        }
        let subjects = probe.change.subjects(census);
        let broken = subjects.iter().any(|it| self.checksummed.contains(&it.index()))
            || match &probe.change {
                Change::Wreck(all) => {
                    all.iter().flat_map(|it| &it.1).any(|it| !self.unplayed.contains(it))
                }
                change => matches!(change, Change::Canary(_)),
            };
        match (self.rule)(&seen, &probe.tests).or(failing(broken)) {
            Some((reason, message)) => Outcome::Failed(Failure {
                tests: vec!["test".into()],
                reason,
                message,
                complete: false,
                read: Vec::new(),
            }),
            None => Outcome::Passed { unopened: Vec::new() },
        }
    }
}

fn failing(fails: bool) -> Option<(Reason, String)> {
    fails.then(|| (Reason::Exit, String::new()))
}

fn assert_compatible(census: &Census, subject: SubjectNo, pool: &[MutantNo]) {
    assert!(pool.is_sorted());
    let mut free_from = 0;
    for number in pool {
        let mutant = census.mutant(*number);
        assert!(mutant.place >= free_from, "{:?} overlaps", Seen::of(census, *number));
        free_from = match census.subject(subject).extent(mutant) {
            crate::mutation::Extent::Subtree => census.place(*number).end,
            crate::mutation::Extent::Node => mutant.place + 1,
        };
    }
}

impl Suite for Simulated<'_> {
    fn run(&mut self, probes: &[Probe]) -> Vec<Outcome> {
        let run = |probe: &Probe| {
            if self.probes.len() >= self.budget {
                return Outcome::NotRun;
            }
            self.probes.push(probe.clone());
            self.answer(probe)
        };
        probes.iter().map(run).collect()
    }

    fn concerned(&mut self, _: &BTreeSet<SubjectNo>) -> Option<Vec<TestName>> {
        self.concerned.clone()
    }

    fn distrust(&mut self) {
        self.distrusted = true;
    }

    fn remarks(&mut self) -> Vec<String> {
        Vec::new()
    }
}

struct Nobody;

impl Witness for Nobody {
    fn entry(&mut self, _: &Entry) {}
    fn round(&mut self, _: &Ledger) {}
    fn confirming(&mut self, _: usize) {}
}
