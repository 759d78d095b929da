//! Reads results from the lines that a test binary prints.

use regex::bytes::Regex;

use super::results::{Results, result};
use crate::execute::system::Execution;
use crate::schedule::TestName;

/// As much of a failure's text is kept.
const MESSAGE: usize = 4096;

/// `marks` finds a test's name as `start`, `pass` or `fail`, with its time as `s` or `ms`. A test
/// that is skipped counts as passed, as it does for the exit code.
pub(super) fn read(marks: &Regex, execution: &Execution) -> Results {
    let output = &execution.output;
    let found: Vec<_> = marks.captures_iter(output).collect();
    let mut results = Results::default();
    let mut running: Vec<(TestName, usize)> = Vec::new();
    for (at, mark) in found.iter().enumerate() {
        let text = |group| Some(String::from_utf8_lossy(mark.name(group)?.as_bytes()));
        let here = mark.get_match().start();
        if let Some(name) = text("start") {
            running.push((name.into(), here));
        } else if let Some(name) = text("pass").or(text("fail")) {
            let started =
                running.iter().position(|it| *it.0 == *name).map(|it| running.remove(it).1);
            // A failure is explained before its mark or, as by a panic, after it.
            let from = started.unwrap_or(here);
            let to = found.get(at + 1).map_or(output.len(), |next| next.get_match().start());
            let said = || String::from_utf8_lossy(&output[from..to.min(from + MESSAGE)]).into();
            let number = |group| text(group)?.parse::<f64>().ok();
            let seconds = number("s").or(number("ms").map(|ms| ms / 1000.0)).unwrap_or_default();
            results.ended.push(result(name.into(), text("fail").map(|_| said()), seconds));
        }
    }
    // An earlier test without a result may only have lost it with the middle of a long output.
    let last = found.last().map(|mark| mark.get_match().start());
    if let [(name, started)] = running.as_slice()
        && Some(*started) == last
    {
        results.interrupted = Some(name.clone());
    }
    results
}
