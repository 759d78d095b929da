//! Tests of the model, and the small runs that the planner's tests use too.

mod index;
mod verdicts;

use std::path::Path;

use serde_json::{Value, json};

use super::*;
use crate::mutation::{Part, Rules, Target};
use crate::recording;

pub(crate) fn scope(strategy: Strategy) -> Scope {
    Scope::new(strategy, 42)
}

/// Recordings or, where the name ends in `.c`, source files.
pub(crate) fn of_files(files: &[(impl AsRef<str>, impl AsRef<str>)], scope: Scope) -> MutantIndex {
    let rules = Rules::default();
    let mut targets = Vec::new();
    for (name, text) in files {
        let (path, read) = (Path::new(name.as_ref()), |_: &Path| Ok(text.as_ref().into()));
        targets.push(match name.as_ref().ends_with(".c") {
            true => Target::of_source(path, &read, &rules).unwrap(),
            false => {
                Target::new(recording::read(path, &read, &Default::default()).unwrap(), &rules)
            }
        });
    }
    MutantIndex::new(targets, rules, scope)
}

/// Cassettes, each given as the bodies of its exchanges.
pub(crate) fn of_cassettes(cassettes: &[Vec<Value>], strategy: Strategy) -> MutantIndex {
    let exchange = |(body, path): (&Value, &str)| {
        json!({
            "request": { "method": "GET", "uri": format!("http://api.test/{path}") },
            "response": {
                "status": { "code": 200, "message": "OK" },
                "headers": { "Content-Type": ["application/json"] },
                "body": { "string": body.to_string() },
            },
        })
    };
    let file = |(number, bodies): (usize, &Vec<Value>)| {
        let exchanges: Vec<_> =
            bodies.iter().zip(["a", "b", "c"].into_iter().cycle()).map(exchange).collect();
        (format!("{number}.json"), json!({ "version": 1, "interactions": exchanges }).to_string())
    };
    of_files(&Vec::from_iter(cassettes.iter().enumerate().map(file)), scope(strategy))
}

/// Cassettes that are alike, each with one exchange.
pub(crate) fn alike(files: usize, body: Value, strategy: Strategy) -> MutantIndex {
    of_cassettes(&vec![vec![body]; files], strategy)
}

/// A mutant as a test describes it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Seen {
    pub file: usize,
    pub exchange: u32,
    /// `status`, a header's name, or a JSON pointer.
    pub path: String,
    pub code: String,
}

impl Seen {
    pub(crate) fn of(index: &MutantIndex, number: MutantNo) -> Self {
        let (target, mutant) = index.locate(number);
        let place = index.place(number);
        Self {
            file: index.target_of(number).index(),
            exchange: place.exchange,
            path: match target {
                _ if place.part == Part::Status => "status".into(),
                Target::Recording(recording) => recording.place_path(mutant.place),
                Target::Source(_) => String::new(),
            },
            code: index.rules.code(mutant.operator).to_owned(),
        }
    }

    pub(crate) fn is(&self, path: &str, code: &str) -> bool {
        self.path == path && self.code == code
    }

    /// Whether nothing is left of what was at `path`.
    pub(crate) fn destroys(&self, path: &str) -> bool {
        let above = path.strip_prefix(&self.path).is_some_and(|rest| rest.starts_with('/'));
        let wipes = ["OPR", "OTPR", "NPS", "PTC", "EAS"].contains(&self.code.as_str());
        wipes && (above || self.path == path)
    }

    pub(crate) fn changes(&self, path: &str) -> bool {
        self.path == path || self.destroys(path)
    }
}

/// The mutants with this path and operator, in order.
pub(crate) fn at<const N: usize>(index: &MutantIndex, path: &str, code: &str) -> [MutantNo; N] {
    let found = index.mutants().filter(|mutant| Seen::of(index, *mutant).is(path, code));
    Vec::from_iter(found).try_into().unwrap()
}

pub(crate) fn names(tests: &[&str]) -> Vec<TestName> {
    tests.iter().map(|&name| name.into()).collect()
}

/// A kill by a failed assertion, seen once.
pub(crate) fn killed(mutant: MutantNo, tests: &[&str], rung: Rung) -> RunEvent {
    let trust = Trust { rung, repeats: 1 };
    RunEvent::Killed {
        mutant,
        kill: Kill {
            tests: names(tests),
            reason: Reason::Assertion,
            answer: None,
            bystanders: Vec::new(),
            trust,
        },
    }
}

pub(crate) fn all_survived(index: &MutantIndex) -> Verdicts<'_> {
    let mut verdicts = Verdicts::new(index);
    verdicts.apply(&RunEvent::Survived { mutants: index.mutants().collect(), pooled: true });
    verdicts
}
