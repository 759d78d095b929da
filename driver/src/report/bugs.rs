//! The bugs in the client, with which the summary leads.

use super::Results;
use super::causes::{INDENT, block};
use super::wording::{self, counted};
use crate::finding::{About, Cause};

/// The bugs take up to this many lines of the summary. As many as fit are shown in full, and the others in short.
const MOST_LINES: usize = 20;
/// A bug that is shown in full has up to this many of the lines to mend.
const LINES_OF_CODE: usize = 3;

pub(super) fn lines(results: &Results) -> Vec<String> {
    let bugs = Vec::from_iter(results.causes.iter().filter(|cause| cause.about == About::Client));
    let Some(heading) = wording::bugs(results) else { return Vec::new() };
    let with_full = |count: usize| {
        let one = |(cause, number): (&&Cause, usize)| {
            let facts = (number <= count).then(|| facts(results, cause));
            let shown = if facts.is_some() { LINES_OF_CODE } else { 1 };
            [block(cause, number, shown), facts.unwrap_or_default()].concat()
        };
        Vec::from_iter(bugs.iter().zip(1..).map(one))
    };
    let length = |blocks: &[Vec<String>]| blocks.iter().map(Vec::len).sum::<usize>();
    let mut choices = (3..=bugs.len()).rev().map(with_full);
    let mut blocks = choices.find(|it| length(it) <= MOST_LINES).unwrap_or_else(|| with_full(2));
    while length(&blocks) > MOST_LINES {
        blocks.pop();
    }
    let left = bugs.len() - blocks.len();
    let more = (left > 0)
        .then(|| format!("{INDENT}{} in the HTML report.", counted(left, "more is", "more are")));
    [vec![heading], blocks.concat(), Vec::from_iter(more), vec![String::new()]].concat()
}

fn facts(results: &Results, cause: &Cause) -> Vec<String> {
    let finding = &results.findings[cause.findings[0]];
    let facts = [
        ("raises", finding.exception.clone()),
        ("response", wording::response_in_one_line(finding)),
        ("because", finding.reason.clone()),
    ];
    facts
        .into_iter()
        .filter_map(|(label, fact)| Some(format!("{INDENT}{label:9}{}", fact?)))
        .collect()
}
