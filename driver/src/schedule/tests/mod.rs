//! The scheduler's steps, one at a time. `simulation` tests them together.

mod audit;
mod census;
mod confirm;
mod forecast;
mod hunt;
mod ledger;
mod matrix;
mod pack;
mod reach;
mod scramble;
mod script;
mod search;
mod solo;
mod source;
mod suspects;
mod trials;

use std::path::Path;

use serde_json::{Value, json};

use super::simulation::{Seen, census};
use super::*;
use crate::mutation::{Rules, Subject};
use crate::recording;
use script::{fails, fails_if, failure, passes, play};

/// Recordings that are alike, each with one exchange.
fn alike(files: usize, body: Value, strategy: Strategy) -> Census {
    census(&vec![vec![body]; files], strategy)
}

fn scope(strategy: Strategy) -> Scope {
    Scope { strategy, only: None, seed: 42, files: None }
}

/// Bare bodies, and source files where the name ends in `.c`.
fn of_files(files: &[(&str, &str)], scope: Scope) -> Census {
    let rules = Rules::default();
    let subject = |&(name, text): &(&str, &str)| match name.ends_with(".c") {
        true => Subject::of_source(Path::new(name), &|_| Ok(text.into()), &rules).unwrap(),
        false => {
            Subject::new(recording::read(Path::new(name), &|_| Ok(text.into())).unwrap(), &rules)
        }
    };
    Census::new(files.iter().map(subject).collect(), rules, scope)
}

/// The mutants with this path and operator, in order.
fn at<const N: usize>(census: &Census, path: &str, code: &str) -> [MutantNo; N] {
    let is_there = |seen: Seen| seen.path == path && seen.code == code;
    let found: Vec<_> = census.mutants().filter(|it| is_there(Seen::of(census, *it))).collect();
    found.try_into().unwrap()
}

fn names(tests: &[&str]) -> Vec<TestName> {
    tests.iter().map(|&name| name.into()).collect()
}

fn killed(mutant: MutantNo, tests: &[&str], reason: Reason) -> Entry {
    Entry::Killed { mutant, kill: Kill { tests: names(tests), reason } }
}

fn all_survived(census: &Census) -> Ledger<'_> {
    let mut ledger = Ledger::new(census);
    ledger.apply(&Entry::Survived { mutants: census.mutants().collect(), pooled: true });
    ledger
}

fn random() -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(7)
}
