//! The findings of one cause in full, as `report --cause` prints them.

use anyhow::Result;

use super::{Results, wording};
use crate::finding::{Finding, Kind};
use crate::mask;
use crate::mutation::Part;

const LONGEST_VALUE: usize = 60;

/// `number` is the cause's, from 1.
pub(super) fn lines(results: &Results, number: usize) -> Result<Vec<String>> {
    let cause = results.cause_with(number)?;
    let mut lines = vec![format!("{number}. {}  {}", cause.kind, cause.message)];
    for (_, finding) in results.findings_by_cause(Some(number))? {
        lines.push(String::new());
        lines.extend(in_full(results, finding));
    }
    Ok(lines)
}

fn in_full(results: &Results, finding: &Finding) -> Vec<String> {
    let Finding { message, file, line, column, suggestion, .. } = finding;
    let mut lines = vec![format!("{}  {file}:{line}:{column}  {message}", finding.kind.name())];
    let at = finding.ties.about_use.and_then(|position| results.uses.all[position].at.as_ref());
    let code = at
        .or(finding.bug().map(|bug| &bug.at))
        .or(finding.ties.echo.as_ref())
        .or(finding.ties.request_line.as_ref())
        .map(|at| mask::text(results.verdicts.text_of(at).trim()).into_owned());
    let facts = [
        ("code", code),
        ("raises", finding.exception.clone()),
        ("because", finding.reason.clone()),
        ("test", finding.test.clone()),
        ("request", finding.request.clone().filter(|_| finding.response.is_some())),
        ("change", change(finding)),
        ("fix", Some(suggestion.clone())),
        ("replay", finding.replay.clone()),
    ];
    lines.extend(
        facts.into_iter().filter_map(|(label, fact)| Some(format!("    {label:9}{}", fact?))),
    );
    if let Some(response) = wording::response(finding) {
        lines.push("    To show it in a test, serve this response:".to_owned());
        lines.push(String::new());
        lines.extend(response.lines().map(String::from));
    }
    lines
}

fn change(finding: &Finding) -> Option<String> {
    let place = match (finding.part?, finding.path.as_deref()?) {
        (Part::Status, _) => "status",
        (_, "") => "(root)",
        (_, path) => path,
    };
    let [before, after] =
        shortened([finding.before.as_ref()?.get(), finding.after.as_ref()?.get()]);
    let example = if finding.kind == Kind::NoValueChecked { "such as " } else { "" };
    let request = finding.request.as_ref().map_or(String::new(), |request| format!("{request}  "));
    Some(format!("{request}{example}{place}: {before} -> {after}"))
}

/// Two values cut to fit a line, with the place where they part still in view.
fn shortened(values: [&str; 2]) -> [String; 2] {
    let common = values[0].chars().zip(values[1].chars()).take_while(|it| it.0 == it.1).count();
    let skipped = if common > LONGEST_VALUE / 2 { common - LONGEST_VALUE / 3 } else { 0 };
    values.map(|value| {
        let dots = if skipped > 0 { "..." } else { "" };
        let rest: String = dots.chars().chain(value.chars().skip(skipped)).collect();
        console::truncate_str(&rest, LONGEST_VALUE, "...").into_owned()
    })
}
