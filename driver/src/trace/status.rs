//! Chooses the one line that stands for the client's reads of the status, where no tracer can see those.

use std::fs;

use regex::{Regex, regex};

use super::notes::Stack;
use crate::language;
use crate::model::{CodeLine, LineTraits};

/// The line that is likeliest to tell a success from an error for all the `requests`. None if the client's
/// source never mentions a status.
pub(super) fn line_for_whole_client(requests: &[&Stack]) -> Option<CodeLine> {
    let passed = || requests.iter().flat_map(|stack| &stack.lines);
    let (language, _) = language::of_file(&*passed().next()?.file)?;
    let reads_status = Regex::new(language.status_read?).expect("the pattern is valid");
    let tells_success = regex!(
        r"\b(200|299|300|400)\b|(?i)status_?(ok|multiple_?choices|bad_?request)\b|is_?(error|success)"
    );
    let mut ranked = Vec::new();
    for file in language::client_files(language) {
        let text = fs::read_to_string(file).unwrap_or_default();
        let requests_through = passed().filter(|at| *at.file == *file).count();
        for (code, line) in text.lines().zip(1..).filter(|(code, _)| reads_status.is_match(code)) {
            let is_general = LineTraits::of(code).handles(u16::MAX);
            let rank = (is_general, tells_success.is_match(code), requests_through);
            ranked.push((std::cmp::Reverse(rank), file, line));
        }
    }
    let (_, file, line) = ranked.into_iter().min()?;
    Some(CodeLine { file: file.into(), line, function: "".into() })
}
