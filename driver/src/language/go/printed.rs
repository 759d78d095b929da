//! Runs a test binary that has no agent, by its flags and the lines that it prints.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::bytes::{Regex, regex};
use rustc_hash::FxHashMap;

use super::overlay::take_flag;
use super::runner::drop_flags;
use crate::language::interface::*;

pub(super) const ADAPTER: Adapter =
    Adapter { for_taps, ..Adapter::printing("Go test binaries", select, read) };

pub(super) const ANNOUNCEMENTS: Announcements = Announcements {
    starts: &["=== RUN "],
    resumes: &["=== CONT ", "=== NAME "],
    ends: &["=== PAUSE ", "--- PASS: ", "--- FAIL: ", "--- SKIP: "],
    before_subtest: Some('/'),
};

/// A subtest has a slash in its name, so it doesn't match. It counts as part of its test.
static RESULT_LINES: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"=== RUN   (?<start>[^\s/]+)\n";
    let outcome = r"PASS: (?<pass>[^\s/]+)|SKIP: (?<skip>[^\s/]+)|FAIL: (?<fail>[^\s/]+)";
    Regex::new(&format!(r"{start}|--- (?:{outcome}) \((?<s>[\d.]+)s\)\n"))
        .expect("the pattern is valid")
});

/// Linux allows one argument 128 KiB. A pattern can name each test several times, once for each of the
/// user's patterns for subtests. In place of a longer one, all the user's tests run.
const LONGEST_PATTERN: usize = 120 << 10;

fn select(invocation: &mut Invocation, tests: Option<&[&str]>) {
    let args = &mut invocation.args;
    drop_flags(args);
    if let Some(tests) = tests {
        let users_pattern = take_flag(args, "-test.run");
        let narrowed = narrowed_pattern(&users_pattern, tests);
        let pattern = if narrowed.len() <= LONGEST_PATTERN { narrowed } else { users_pattern };
        args.insert(0, format!("-test.run={pattern}").into());
    }
    args.insert(0, "-test.v".into());
}

/// A pattern for `tests`, with those of their subtests that the user's pattern chooses. To Go, a `|`
/// parts whole patterns, and a `/` parts a test's pattern from that of its subtests.
///
/// Go keeps only its latest compiled expression, so it compiles each alternative again for every test in
/// the package. Alternatives with the same subtests therefore become one.
fn narrowed_pattern(users_pattern: &str, tests: &[&str]) -> String {
    let mut tests_by_subtests = BTreeMap::<&str, BTreeSet<&str>>::new();
    for alternative in split_outside_brackets(users_pattern, '|') {
        let first = split_outside_brackets(alternative, '/')[0];
        let chooses = Regex::new(first).ok();
        let mut chosen = tests.to_vec();
        chosen.retain(|test| chooses.as_ref().is_none_or(|regex| regex.is_match(test.as_bytes())));
        tests_by_subtests.entry(&alternative[first.len()..]).or_default().extend(chosen);
    }
    let pattern = |(subtests, chosen): (&str, BTreeSet<&str>)| {
        format!("^({})${subtests}", Vec::from_iter(chosen).join("|"))
    };
    Vec::from_iter(tests_by_subtests.into_iter().map(pattern)).join("|")
}

fn split_outside_brackets(pattern: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut is_escaped) = (0, false);
    let is_separator = |letter: char| {
        if std::mem::take(&mut is_escaped) {
            return false;
        }
        is_escaped = letter == '\\';
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        letter == separator && depth == 0
    };
    pattern.split(is_separator).collect()
}

/// Has the tests take turns, so that each response has one test.
fn for_taps(process: &mut TestProcess, exact: &mut Invocation) {
    take_flag(&mut process.invocation.args, "-test.parallel");
    process.invocation.args.insert(0, "-test.parallel=1".into());
    process.announce_in(exact);
}

/// Go reports a test as passed when all its subtests were skipped. Here it counts as skipped.
fn read(output: &[u8]) -> Report {
    let mut all_subtests_skipped = FxHashMap::default();
    let subtest_lines = regex!(r"(?m)^    --- (?<outcome>PASS|SKIP): (?<test>[^\s/]+)/");
    for line in subtest_lines.captures_iter(output) {
        let test = String::from_utf8_lossy(&line["test"]).into_owned();
        *all_subtests_skipped.entry(test).or_insert(true) &= &line["outcome"] == b"SKIP";
    }
    let mut results = read_printed(&RESULT_LINES, output);
    for test in results.tests.iter_mut().filter(|test| test.outcome == TestOutcome::Passed) {
        if all_subtests_skipped.get(&test.name) == Some(&true) {
            test.outcome = TestOutcome::Skipped;
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    #[test]
    fn a_selection_of_any_size_can_be_started() {
        let names =
            Vec::from_iter((0..5000).map(|number| format!("TestOfAnEndpointByName{number}")));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        for (users_pattern, count) in [("", 5000), ("Test/a|Test/b|Test/c|Test/d|Test/e", 1100)] {
            let args = vec![format!("-test.run={users_pattern}").into()];
            let mut invocation = Invocation { program: "true".into(), args, env: Vec::new() };
            select(&mut invocation, Some(&names[..count]));
            assert!(Command::new("true").args(&invocation.args).status().unwrap().success());
            assert_eq!(take_flag(&mut invocation.args, "-test.run"), users_pattern);
        }
    }

    #[test]
    fn each_alternative_of_the_users_pattern_keeps_its_own_subtests() {
        let narrowed = |pattern| narrowed_pattern(pattern, &["TestA", "TestB"]);
        assert_eq!(narrowed(""), "^(TestA|TestB)$");
        assert_eq!(narrowed("TestA|TestB/x"), "^(TestA)$|^(TestB)$/x");
        assert_eq!(narrowed("Test(A|C)/[/|]|Nothing"), "^()$|^(TestA)$/[/|]");
        assert_eq!(narrowed("TestB|Test|Nothing"), "^(TestA|TestB)$");
    }
}
