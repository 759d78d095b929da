//! Single operators at the edges of where they apply, and all that they make over many seeds.

mod drift;
mod headers;
mod plausible;
mod values;

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::{Choices, Ranges, Rules, Target};

/// Every value that an operator gives to the file's places. A string is shown without quotes.
fn outcomes_within(ranges: Ranges, code: &str, name: &str, file: &str) -> BTreeSet<String> {
    let mut outcomes = BTreeSet::new();
    for seed in 0..64 {
        let operators = vec![code.to_owned()];
        let choices = Choices { seed, operators, ranges: ranges.clone(), ..Choices::default() };
        let recording =
            httpmut_recording::read(Path::new(name), &|_| Ok(file.into()), &Default::default())
                .unwrap();
        let target = Target::new(recording, &Rules::new(choices, &[]).unwrap());
        for &mutant in target.mutants() {
            let after = target.describe(mutant).after;
            outcomes.insert(serde_json::from_str(after.get()).unwrap_or(after.get().to_owned()));
        }
    }
    outcomes
}

fn of_body(code: &str, body: &str) -> BTreeSet<String> {
    outcomes_within(Ranges::default(), code, "body.json", body)
}

fn of_string(code: &str, text: &str) -> BTreeSet<String> {
    of_body(code, &Value::from([text]).to_string())
}

fn of_response(code: &str, status: u16, header: &str, body: &str) -> BTreeSet<String> {
    let file = format!("HTTP/1.1 {status}\r\n{header}\r\n\r\n{body}");
    outcomes_within(Ranges::default(), code, "raw.http", &file)
}

#[track_caller]
fn assert_exactly(outcomes: BTreeSet<String>, expected: &[&str]) {
    assert_eq!(outcomes, expected.iter().map(|value| value.to_string()).collect());
}

#[track_caller]
fn assert_all_match(outcomes: &BTreeSet<String>, form: &str) {
    let form = regex::Regex::new(&format!("^(?:{form})$")).unwrap();
    let all_match = outcomes.iter().all(|outcome| form.is_match(outcome));
    assert!(!outcomes.is_empty() && all_match, "{outcomes:?} against {form}");
}
