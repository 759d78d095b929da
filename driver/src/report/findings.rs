//! The summary's list of findings.

use indicatif::HumanCount;

use super::Results;
use crate::finding::{Finding, Kind};
use crate::model::LEADING_FINDINGS;
use crate::mutation::Part;

const LONGEST_VALUE: usize = 60;
const MOST_UNUSED: usize = 5;

pub(super) fn lines(results: &Results) -> Vec<String> {
    let findings = &results.findings;
    let count = |kind: &Kind| {
        let count = findings.iter().filter(|it| it.kind == *kind).count() as u64;
        (count > 0).then(|| format!("{} {}", HumanCount(count), kind.name()))
    };
    let counts: Vec<_> = Kind::ALL.iter().filter_map(count).collect();
    if counts.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![String::new(), format!("Findings {}", counts.join(", ")), String::new()];
    let lead: Vec<_> = findings.iter().filter(|it| it.may_lead()).take(LEADING_FINDINGS).collect();
    lines.extend(lead.iter().zip(1..).flat_map(|(finding, number)| in_full(finding, number)));

    let unused: Vec<_> =
        findings.iter().filter(|it| it.kind == Kind::Unused).take(MOST_UNUSED).collect();
    lines.extend((!unused.is_empty()).then(String::new));
    lines.extend(unused.iter().map(|it| match it.exchange {
        Some(_) => format!("unused   {}:{}: {}", it.file, it.line, it.message),
        None => format!("unused   {}: {}", it.file, it.message),
    }));
    let more = (findings.len() - lead.len() - unused.len()) as u64;
    if more > 0 {
        let findings = if more == 1 { "finding" } else { "findings" };
        let line =
            format!("{} more {findings}: httpmut-drive report --format json", HumanCount(more));
        lines.extend([String::new(), line]);
    }
    lines
}

fn in_full(finding: &Finding, number: usize) -> Vec<String> {
    let place = match (finding.part, finding.path.as_deref()) {
        (Some(Part::Status), _) => "status",
        (_, None | Some("")) => "(root)",
        (_, Some(path)) => path,
    };
    let values = [&finding.before, &finding.after];
    let [before, after] = shortened(values.map(|json| json.as_ref().map_or("", |it| it.get())));
    let example = if finding.kind == Kind::NoValueChecked { "such as " } else { "" };
    let request = finding.request.as_ref().map_or(String::new(), |it| format!("{it}  "));
    let about = finding.test.as_ref().or(finding.endpoint.as_ref()).map_or("", String::as_str);
    let Finding { message, file, line, column, suggestion, .. } = finding;
    let mut lines = vec![
        format!("{number:2}. {}  {about}  {message}", finding.kind.name()),
        format!("    change   {request}{example}{place}: {before} -> {after}"),
        format!("    add      {suggestion}  ({file}:{line}:{column})"),
    ];
    lines.extend(finding.replay.iter().map(|command| format!("    replay   {command}")));
    lines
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
