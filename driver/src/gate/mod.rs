//! Decides whether a run passes in CI.

mod accepted;
mod checked_uses;
mod evidence;

use crate::finding::Finding;
use crate::model::{Checked, LEADING_FINDINGS, Measure};
use crate::report::Results;

pub(crate) use accepted::{Accepted, Update};

pub(crate) struct Gates {
    pub min_checked: Option<f64>,
    pub min_score: Option<f64>,
    pub accepted: Option<Accepted>,
}

/// One reason why a run doesn't pass, in words for the user.
pub(crate) struct Failure {
    cause: String,
    /// The findings or errors that `cause` counts.
    items: Vec<String>,
    /// What to do about the items.
    advice: Option<String>,
}

impl Failure {
    fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), items: Vec::new(), advice: None }
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        let end = if self.items.is_empty() { '.' } else { ':' };
        let mut lines = vec![format!("gate failed: {}{end}", self.cause.trim_end_matches('.'))];
        lines.extend(self.items.iter().take(LEADING_FINDINGS).map(|item| format!("  {item}")));
        if self.items.len() > LEADING_FINDINGS {
            lines.push(format!("  and {} more", self.items.len() - LEADING_FINDINGS));
        }
        lines.extend(self.advice.clone());
        lines
    }
}

impl Gates {
    /// Why the run doesn't pass. Nothing if it does.
    pub(crate) fn failures(&self, results: &Results) -> Vec<Failure> {
        if self.min_checked.is_none() && self.min_score.is_none() && self.accepted.is_none() {
            return Vec::new();
        }
        let mut failures = Vec::from_iter(evidence::lacking_for_any_gate(results));
        if !failures.is_empty() {
            return failures;
        }
        if let Some(least) = self.min_checked {
            failures.extend(
                evidence::lacking_for_checked(results)
                    .or_else(|| too_little_checked(results, least)),
            );
        }
        if let Some(least) = self.min_score {
            failures
                .extend(evidence::lacking_for_score(results).or_else(|| low_score(results, least)));
        }
        if let Some(accepted) = &self.accepted {
            let lacking = evidence::lacking_for_findings(results, accepted);
            failures.extend(lacking.or_else(|| new_findings(results, accepted)));
        }
        failures
    }
}

fn too_little_checked(results: &Results, least: f64) -> Option<Failure> {
    let Checked { percent, checked, used, measure, .. } = results.uses.checked();
    let percent = percent.filter(|percent| *percent < least)?;
    let things = if measure == Measure::Api {
        "fields that the API returns"
    } else {
        "things that the client reads"
    };
    Some(Failure::new(format!(
        "the tests check {checked} of the {used} {things}, and {} is below --min-checked {least}",
        rounded_down(percent)
    )))
}

/// A figure that fails must never read as the limit itself.
fn rounded_down(percent: f64) -> f64 {
    (percent * 100.0).floor() / 100.0
}

fn low_score(results: &Results, least: f64) -> Option<Failure> {
    let source = results.source.as_ref().and_then(|source| source.score);
    let scores = [("score", results.score.percent()), ("source score", source)];
    let scores = scores.into_iter().filter_map(|(name, score)| Some((name, score?)));
    let (name, lowest) = scores.min_by(|(_, one), (_, other)| one.total_cmp(other))?;
    let shown = rounded_down(lowest);
    (lowest < least)
        .then(|| Failure::new(format!("the {name}, {shown}, is below --min-score {least}")))
}

fn new_findings(results: &Results, accepted: &Accepted) -> Option<Failure> {
    let describe = |Finding { kind, test, message, file, line, .. }: &Finding| {
        let test = test.as_ref().map_or(String::new(), |test| format!("{test}: "));
        format!("{}: {test}{message} ({file}:{line})", kind.name())
    };
    let mut items: Vec<_> = accepted.lacks(results).into_iter().map(describe).collect();
    let lost = accepted.lost_checks(results).into_iter();
    items.extend(
        lost.map(|name| format!("check-lost: {name} was checked, and no test reads it now")),
    );
    let path = accepted.path().display();
    let empty = if accepted.count() == 0 { ", which is empty" } else { "" };
    let cause = match items.len() {
        0 => return None,
        1 => format!("1 finding is not in {path}{empty}"),
        count => format!("{count} findings are not in {path}{empty}"),
    };
    let advice = format!("Fix them, or run `httpmut-drive accept --baseline {path}`.");
    Some(Failure { cause, items, advice: Some(advice) })
}
