//! The planner against suites that exist only as rules, run by a fake worker.

mod checks;
mod confirming;
mod fake;
mod flakiness;
mod pools;
mod reach;
mod state;
mod uses;
mod verdicts;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::planner::Stop;
use super::probe::Change;
use super::worker::TestEnding;
use crate::model::tests::*;
use crate::model::*;
use fake::{Call, Simulated, fails, fails_if};

fn user(number: usize) -> Value {
    json!({ "id": number, "login": format!("user{number}"), "admin": false, "plan": { "name": "free" } })
}

fn page(users: usize) -> Value {
    json!({ "total": users, "next": null, "items": (0..users).map(user).collect::<Vec<_>>() })
}

/// Cassettes that each fetch a user, and then a page of `users`.
fn api(files: usize, users: usize, strategy: Strategy) -> MutantIndex {
    of_cassettes(&vec![vec![user(1), page(users)]; files], strategy)
}

fn numbered_keys(prefix: &str, count: usize, value: Value) -> Value {
    Value::Object((0..count).map(|number| (format!("{prefix}{number}"), value.clone())).collect())
}

fn those(index: &MutantIndex, wanted: impl Fn(&Seen) -> bool) -> BTreeSet<Seen> {
    index.mutants().map(|mutant| Seen::of(index, mutant)).filter(wanted).collect()
}

fn with(verdicts: &Verdicts, status: Status) -> BTreeSet<Seen> {
    let mutants = verdicts.index.mutants().filter(|mutant| verdicts.status(*mutant) == status);
    mutants.map(|mutant| Seen::of(verdicts.index, mutant)).collect()
}

fn caught(verdicts: &Verdicts) -> BTreeSet<usize> {
    verdicts.kills().keys().map(|mutant| verdicts.index.fault_of(*mutant).index()).collect()
}

fn has_remark(verdicts: &Verdicts, words: &str) -> bool {
    verdicts.remarks.iter().any(|remark| remark.contains(words))
}

fn checks_the_second_login(seen: &Seen) -> bool {
    seen.code == "R5XX" || (seen.file == 1 && seen.changes("/items/1/login"))
}
