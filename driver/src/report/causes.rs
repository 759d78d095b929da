//! The summary's list of the leading causes that are about the tests.

use super::Results;
use super::wording::{WIDTH, count, counted, wrapped};
use crate::finding::{About, Cause, Kind};

const LEADING_CAUSES: usize = 10;
/// A cause shows up to this many of its lines of code, if all the leading causes fit with so many.
const MOST_CODE_LINES: usize = 4;
const MOST_MESSAGE_LINES: usize = 2;
pub(super) const INDENT: &str = "    ";

/// As many causes as fit in `room` lines, with the counts of the findings and where to see more.
pub(super) fn lines(results: &Results, room: usize) -> Vec<String> {
    let causes = &results.causes;
    if causes.is_empty() {
        return Vec::new();
    }
    let of_kind = |kind: &Kind| {
        let number = results
            .findings
            .iter()
            .filter(|finding| finding.kind == *kind && !finding.repeats_a_use())
            .count();
        (number > 0).then(|| format!("{} {}", count(number), kind.name()))
    };
    let counts: Vec<_> = Kind::ALL.iter().filter_map(of_kind).collect();
    let mut head = wrapped("Findings ", &counts.join(", "));
    head.push(String::new());

    let bugs = causes.iter().take_while(|cause| cause.about == About::Client).count();
    let room = room.saturating_sub(head.len() + 3);
    let blocks = |code_lines| {
        (causes.iter().zip(1..))
            .skip(bugs)
            .take(LEADING_CAUSES)
            .map(move |(cause, number)| block(cause, number, code_lines))
    };
    let fits =
        |code_lines: &usize| blocks(*code_lines).map(|block| block.len()).sum::<usize>() <= room;
    let (mut body, mut shown) = (Vec::new(), 0);
    for block in blocks((2..=MOST_CODE_LINES).rev().find(fits).unwrap_or(1)) {
        if body.len() + block.len() > room {
            break;
        }
        body.extend(block);
        shown += 1;
    }
    let more = match causes.len() - bugs - shown {
        0 => String::new(),
        more => {
            format!("{} in the HTML report. ", counted(more, "more cause is", "more causes are"))
        }
    };
    [
        head,
        body,
        vec![
            String::new(),
            format!("{more}For a cause in full: httpmut-drive report --cause N"),
            "For a patch: httpmut-drive suggest. After a fix: httpmut-drive recheck".to_owned(),
        ],
    ]
    .concat()
}

pub(super) fn block(cause: &Cause, number: usize, code_lines: usize) -> Vec<String> {
    let mut lines =
        wrapped(&format!("{number:2}. "), &format!("{}  {}", cause.kind, cause.message));
    if lines.len() > MOST_MESSAGE_LINES {
        lines.truncate(MOST_MESSAGE_LINES);
        lines[MOST_MESSAGE_LINES - 1] += " ...";
    }
    for shown in cause.lines.iter().take(code_lines) {
        // The end of a path says more than its start.
        let place = format!("{}:{}", shown.file, shown.line);
        let excess = place.chars().count().saturating_sub(WIDTH * 2 / 3);
        let dots = if excess > 0 { "..." } else { "" };
        lines.push(format!(
            "{INDENT}{dots}{}  {}",
            place.chars().skip(excess).collect::<String>(),
            shown.text
        ));
    }
    lines
}
