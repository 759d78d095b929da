//! Keeps text from recordings and tests from steering a terminal, or from passing for a line of ours.
//!
//! CI servers obey lines such as `::error::` in a job's log, even after leading blanks.

use std::borrow::Cow;

use httpmut_base::terminal::steers;

use crate::mask;

/// What stands before each further line of a message.
const MARGIN: &str = "  |";

/// A message for the terminal, without credentials. It may quote anything, such as a file's name or
/// the output of the tests, so each line after the first is set behind a margin.
pub(crate) fn printable(message: &str) -> String {
    let message = mask::message(message);
    let body = message.trim_start_matches('\n');
    let mut shown = message[..message.len() - body.len()].to_owned();
    let mut lines = body.lines();
    shown += &terminal_line(lines.next().unwrap_or_default());
    for line in lines {
        shown += format!("\n{MARGIN} {}", without_controls(line)).trim_end();
    }
    shown
}

/// `text` as exactly one line of the terminal, which has no known secret, and which no CI server
/// takes for a command.
pub(crate) fn terminal_line(text: &str) -> String {
    let mut line = without_controls(&crate::secrets::hide_text(text)).replace('\n', "\\n");
    let indent = line.len() - line.trim_start().len();
    if line[indent..].starts_with("::") {
        line.insert(indent, '\\');
    }
    line
}

/// `text` with what would steer a terminal spelt out. Line feeds and tabs stay.
pub(crate) fn without_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let spelt = |letter: char| {
        if steers(letter) { letter.escape_default().to_string() } else { letter.into() }
    };
    text.replace("\r\n", "\n").chars().map(spelt).collect::<String>().into()
}
