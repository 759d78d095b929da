//! Estimates how likely a real bug could hide behind a finding. Only the order of the numbers matters,
//! and those of bugs in the client are compared only with each other.

use regex::regex;

use crate::finding::{About, Finding, Kind};
use crate::model::{ApiAspect, ApiUse, Gap, Ground, Mistake, Use, UseState};
use crate::mutation::Part;

/// Each doubling of the findings in a group adds this share of its riskiest one.
const GAIN_BY_DOUBLING: f64 = 0.06;

pub(super) fn of_group(risks: impl Iterator<Item = f64>) -> f64 {
    let risks: Vec<_> = risks.filter(|risk| *risk > 0.0).collect();
    let highest = risks.iter().copied().fold(0.0, f64::max);
    highest * (1.0 + GAIN_BY_DOUBLING * (risks.len().max(1) as f64).log2())
}

/// `line` is the text of the line that reads the use.
pub(super) fn of(finding: &Finding, used: Option<&Use>, line: &str) -> f64 {
    if finding.about == About::Client {
        // The steps are so wide that no number of findings makes up for a weaker ground.
        let ground = finding.bug().map_or(Ground::Recorded, |bug| bug.ground);
        return 0.25_f64.powi(ground as i32);
    }
    match (finding.kind, used) {
        _ if finding.repeats_a_use() => 0.0,
        (Kind::NewFieldAccepted, _) => 4.0,
        (Kind::Untested, _) if finding.part.is_some() => 2.5,
        (Kind::Untested, _) => 7.0,
        (_, Some(Use { api: Some(api), .. })) => of_api(api),
        (_, Some(used)) => of_use(used, line),
        _ if finding.ties.ignores_file => 1.0,
        _ if finding.ties.is_of_error => 2.0,
        (Kind::ErrorAccepted, _) => 7.5,
        (Kind::NoValueChecked, _) if finding.ties.echo.is_some() => 7.5,
        // A list that is the whole body is surely what the test is about.
        (Kind::EmptyAccepted, _) if finding.path.as_deref() == Some("") => 7.0,
        (Kind::EmptyAccepted, _) => 6.0,
        (Kind::LinkIgnored, _) => 5.0,
        (Kind::NoValueChecked, _) => 4.5,
        (Kind::Unused, _) => 0.5,
        _ => 3.0,
    }
}

fn of_api(ApiUse { route, aspect, .. }: &ApiUse) -> f64 {
    // A wrong answer to a write may come of a wrong record.
    let of_method = if route.endpoint.starts_with("GET ") { 0.0 } else { 0.5 };
    match aspect {
        ApiAspect::Outcome => 7.5,
        _ if route.is_error() => 2.5,
        ApiAspect::Field { differs_between_runs: true, .. } => 3.5,
        _ => 5.5 + of_method,
    }
}

fn of_use(used: &Use, line: &str) -> f64 {
    let logic = regex!(r"\b(while|switch|match)\b|[!=<>]=| [<>*/+-] ");
    let error_check = regex!(r"(?i)raise|throw|error|success|\bok\b|\b(200|[345]00)\b");
    let key = used.key.as_deref().unwrap_or_default().to_lowercase();
    let plain = |text: &str| text.to_lowercase().replace(['_', '-'], "");
    // A line that gives a value its own name, as in `self.name = body["name"]`, is right at a glance.
    // So is a model's field that is declared under the key's name.
    let is_declared =
        plain(line.trim_start().trim_start_matches(['"', '\''])).starts_with(&plain(&key));
    let keeps_name =
        !key.is_empty() && (is_declared || plain(line).matches(&plain(&key)).count() > 1);
    // A line that only asks whether there is a value leaves the value itself to another line.
    let is_guard = ["if ", "elif "].iter().any(|start| line.trim_start().starts_with(start))
        && !logic.is_match(line);
    let is_address = ["url", "uri", "href"].iter().any(|ending| key.ends_with(ending));
    let of_value = [
        (used.is_optional, 1.0),
        (!keeps_name, 1.5),
        (logic.is_match(line), 1.0),
        (is_address, -1.5),
        (is_guard, -2.0),
    ];
    let of_value: f64 = of_value.iter().filter(|(applies, _)| *applies).map(|(_, risk)| risk).sum();
    let is_missing = used.state == UseState::NeverPresent || used.gap == Some(Gap::NoValue);
    match (used.gap, used.mistakes.first()) {
        _ if used.looks_misspelt() => 12.0,
        _ if is_missing && used.is_paging() => 7.0,
        _ if is_missing && used.part == Part::Header => 5.5,
        _ if is_missing => 4.0,
        (Some(Gap::NoError), _) if error_check.is_match(line) => 8.0,
        (Some(Gap::NoError), _) => 4.5,
        (Some(Gap::NoStatus(_)), _) | (_, Some(Mistake::FirstElement)) => 6.5,
        (Some(Gap::ClientFails), _) => 2.0,
        // The client may never look at a value that escapes.
        (None, None) if used.has_escaped => 2.5,
        (_, None) if used.is_paging() => 9.0,
        (_, None) if used.part == Part::Status => 8.5,
        (_, None) if used.part == Part::Header => 6.5,
        (_, None) => 4.0 + of_value,
        (_, Some(Mistake::Blank)) => 1.5 + of_value,
        (_, Some(_)) => 3.0 + of_value,
    }
}
