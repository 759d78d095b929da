//! Decides whether a run passes in CI.

mod accepted;

use crate::finding::Finding;
use crate::report::Results;

pub(crate) use accepted::Accepted;

pub(crate) struct Gates {
    pub min_score: Option<f64>,
    pub accepted: Option<Accepted>,
}

impl Gates {
    /// Why the run doesn't pass, in words for the user. Nothing if it does.
    pub(crate) fn failures(&self, results: &Results) -> Vec<String> {
        if self.min_score.is_none() && self.accepted.is_none() {
            return Vec::new();
        }
        if let Some(shard) = &results.manifest.shard {
            let (index, count) = (shard.index, shard.count);
            return vec![format!(
                "shard {index}/{count} is a partial run. Give the gate to `merge`"
            )];
        }
        if let Some(when) = results.stopped() {
            return vec![format!("the run is partial: it stopped {when}. Finish it with --resume")];
        }
        let score = self.min_score.and_then(|least| low_score(results, least));
        let findings = self.accepted.as_ref().and_then(|it| new_findings(&results.findings, it));
        score.into_iter().chain(findings).collect()
    }
}

fn low_score(results: &Results, least: f64) -> Option<String> {
    let has_nothing_to_judge = results.manifest.scope.files.as_ref().is_some_and(Vec::is_empty);
    let source = results.source.as_ref().and_then(|it| it.score);
    let scores = [("score", results.score.percent()), ("source score", source)];
    let scores = scores.into_iter().filter_map(|(name, score)| Some((name, score?)));
    match scores.min_by(|a, b| a.1.total_cmp(&b.1)) {
        None if has_nothing_to_judge => None,
        None => Some(format!("no fault was decided, so no score reaches --min-score {least}")),
        Some((name, score)) => (score < least).then(|| {
            // Rounded down, so that a score that fails never reads as the limit itself.
            let score = (score * 100.0).floor() / 100.0;
            format!("the {name}, {score}, is below --min-score {least}")
        }),
    }
}

fn new_findings(findings: &[Finding], accepted: &Accepted) -> Option<String> {
    let new: Vec<_> = findings.iter().filter(|it| !accepted.has(it)).collect();
    let line = |it: &&Finding| {
        let test = it.test.as_ref().map_or(String::new(), |test| format!("{test}: "));
        format!("\n  {}: {test}{} ({}:{})", it.kind.name(), it.message, it.file, it.line)
    };
    let mut lines: String = new.iter().take(crate::finding::LEADING).map(line).collect();
    if new.len() > crate::finding::LEADING {
        lines += &format!("\n  and {} more", new.len() - crate::finding::LEADING);
    }
    let count =
        if new.len() == 1 { "1 finding is".into() } else { format!("{} findings are", new.len()) };
    let path = accepted.path().display();
    (!new.is_empty()).then(|| {
        format!("{count} not in {path}:{lines}\nFix them, or run `httpmut-drive accept --baseline {path}`")
    })
}
