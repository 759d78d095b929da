//! Reads results from the lines that a test binary prints.

use regex::bytes::Regex;

use super::{Report, TestOutcome};

/// The most bytes of a failure's text that are kept.
const MESSAGE_LIMIT: usize = 4096;

/// Reads the lines that `pattern` matches. It captures a test's name as `start`, `pass`, `skip` or
/// `fail`, and the test's time as `s` or `ms`.
pub(crate) fn read_printed(pattern: &Regex, output: &[u8]) -> Report {
    let lines: Vec<_> = pattern.captures_iter(output).collect();
    let mut results = Report::default();
    // Each running test comes with the offset in the output at which it started.
    let mut running: Vec<(String, usize)> = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let text = |group| Some(String::from_utf8_lossy(line.name(group)?.as_bytes()));
        let offset = line.get_match().start();
        if let Some(name) = text("start") {
            running.push((name.into(), offset));
            continue;
        }
        let Some(name) = text("pass").or(text("skip")).or(text("fail")) else { continue };
        let started = match running.iter().position(|(test, _)| **test == *name) {
            Some(position) => running.remove(position).1,
            None => offset,
        };
        let outcome = if line.name("fail").is_some() {
            // A failed check is explained before the result's line, and a panic after it.
            let next = lines.get(index + 1).map_or(output.len(), |next| next.get_match().start());
            let message = &output[started..next.min(started + MESSAGE_LIMIT)];
            TestOutcome::Failed(String::from_utf8_lossy(message).into())
        } else if line.name("skip").is_some() {
            TestOutcome::Skipped
        } else {
            TestOutcome::Passed
        };
        let number = |group| text(group)?.parse::<f64>().ok();
        let seconds = number("s").or(number("ms").map(|ms| ms / 1000.0)).unwrap_or_default();
        results.add(&name, outcome, seconds);
    }
    // Only the last test to start counts as unfinished. The result of an earlier one may just have
    // been cut out with the middle of a long output.
    let last_offset = lines.last().map(|line| line.get_match().start());
    if let [(name, started)] = running.as_slice()
        && Some(*started) == last_offset
    {
        results.unfinished = Some(name.clone());
    }
    results
}
