//! The summary's list of findings.

use indicatif::HumanCount;

use super::Results;
use crate::finding::{Finding, Kind, LEADING};
use crate::mutation::Part;

const LONGEST_VALUE: usize = 60;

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
    let mut lines = vec![String::new(), format!("Findings {}", counts.join(", "))];
    let lead: Vec<_> = findings.iter().filter(|it| it.may_lead()).take(LEADING).collect();
    lines.extend(lead.iter().zip(1..).flat_map(|(finding, number)| in_full(finding, number)));

    let unused: Vec<_> =
        findings.iter().filter(|it| it.kind == Kind::Unused).take(LEADING).collect();
    lines.extend((!unused.is_empty()).then(String::new));
    lines.extend(unused.iter().map(|it| match it.exchange {
        Some(_) => format!("unused   {}:{}: {}", it.file, it.line, it.message),
        None => format!("unused   {}: {}", it.file, it.message),
    }));
    let more = (findings.len() - lead.len() - unused.len()) as u64;
    if more > 0 {
        let line =
            format!("{} more findings: httpmut-drive report --format json", HumanCount(more));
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
    let label = if finding.kind == Kind::NoValueChecked { "such as" } else { "change" };
    let details = [
        ("request", finding.request.clone()),
        (label, Some(format!("{place}: {before} -> {after}"))),
        ("at", Some(format!("{}:{}:{}", finding.file, finding.line, finding.column))),
        ("add", Some(finding.suggestion.clone())),
        ("replay", finding.replay.clone()),
    ];
    let about = finding.test.as_ref().or(finding.endpoint.as_ref()).map_or("", String::as_str);
    let mut lines = vec![
        String::new(),
        format!("{number:2}. {}  {about}", finding.kind.name()),
        format!("    {}", finding.message),
    ];
    lines.extend(
        details.into_iter().filter_map(|(label, it)| Some(format!("    {label:8} {}", it?))),
    );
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
