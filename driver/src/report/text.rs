//! The summary, which fits one screen: the client's bugs, the headline, the leading causes, and where to see the rest.

use std::io::Write;

use anyhow::Result;
use indicatif::HumanCount;

use super::wording::{self, NO_SCORE, count, counted, fitted, verdict, wrapped};
use super::{Results, bugs, causes, fields, findings, links, routes};
use crate::model::{Measure, UseState};
use crate::printable::terminal_line;

const LINES: usize = 40;
const LINES_OF_REMARKS: usize = 10;
/// The most rows in the table of an API's routes.
const ROUTES: usize = 8;
/// The labels at the start of the first lines take this many columns.
const LABEL: usize = 9;

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let lines = match (results.cause, &results.endpoint) {
        (Some(number), _) => findings::lines(results, number)?,
        (None, Some(text)) => endpoints(results, text),
        (None, None) => summary(results),
    };
    for line in lines {
        writeln!(out, "{}", terminal_line(&line))?;
    }
    Ok(())
}

/// The routes and the endpoints whose name has `text`.
fn endpoints(results: &Results, text: &str) -> Vec<String> {
    let (headline, routes) = (headline(results, Vec::new()), routes::lines(results, text));
    let fields = match results.uses.measure {
        Measure::Api if !routes.is_empty() => Vec::new(),
        _ => [field_counts(results), fields::lines(results, text)].concat(),
    };
    [headline, fields, routes, links::lines(results, text)].concat()
}

fn summary(results: &Results) -> Vec<String> {
    let (mut headline, remarks) = (headline(results, bugs::lines(results)), remarks(results));
    let most_routes = if results.uses.measure == Measure::Api { ROUTES } else { ROUTES / 2 };
    headline.extend(routes::table(results, most_routes));
    let room = LINES.saturating_sub(headline.len() + remarks.len());
    let mut survivors = results.source.as_ref().map_or(Vec::new(), |source| source.lines());
    let room_for_survivors = if results.causes.is_empty() { room } else { room / 2 };
    if survivors.len() > room_for_survivors {
        survivors.truncate(room_for_survivors.saturating_sub(1));
        survivors.push("  More are in the HTML report.".to_owned());
    }
    let causes = causes::lines(results, room.saturating_sub(survivors.len()));
    [headline, causes, survivors, remarks].concat().iter().map(|line| fitted(line)).collect()
}

/// The lines about `bugs` come before all but the warning that the run is partial.
fn headline(results: &Results, bugs: Vec<String>) -> Vec<String> {
    let Results { verdicts, score, .. } = results;
    let advice = if verdicts.finished { "" } else { "; --resume goes on with it" };
    let partial = results.shortfall().map(|shortfall| ("PARTIAL", format!("{shortfall}{advice}")));
    let mut rows = Vec::from_iter(wording::checked(results).map(|sentence| ("", sentence)));
    match verdict(results) {
        Some(verdict) if results.is_conclusive() => {
            rows.push(("Score", format!("{verdict} (ways the API could change)")))
        }
        Some(verdict) => {
            rows.push(("So far", format!("{verdict}; the rest may score very differently")))
        }
        None if results.is_quick() => {}
        None if results.has_recordings() && results.is_conclusive() => {
            rows.push(("", NO_SCORE.to_owned()))
        }
        None => {}
    }
    rows.extend(results.why_nothing_was_decided().map(|why| ("", why)));
    if !score.reasons.is_empty() && !results.is_quick() {
        rows.push(("Caught", format!("by {}", score.split())));
    }
    rows.extend(results.source.iter().map(|source| ("Source", source.verdict())));
    rows.extend(results.scope().map(|scope| ("Scope", format!("only {scope}"))));
    if verdicts.index.mutants().len() > 0 && !results.is_quick() {
        let statuses = score.counts.iter().filter(|(_, number)| **number > 0);
        let statuses: Vec<_> = statuses
            .map(|(status, number)| format!("{} {}", count(*number), status.name()))
            .collect();
        let (mutants, probes) = (count(score.counts.values().sum()), HumanCount(verdicts.probes));
        rows.push(("Mutants", format!("{mutants} in {probes} probes: {}", statuses.join(", "))));
    }
    if verdicts.audited > 0 {
        let (audited, misses) = (verdicts.audited, verdicts.audit_misses);
        rows.push((
            "Audit",
            format!("{audited} pooled survivors were re-run singly, and {misses} of them killed"),
        ));
    }
    let labelled = |(label, text): (&str, String)| match label {
        "" => wrapped("", &text),
        _ => wrapped(&format!("{label:LABEL$}"), &text),
    };
    partial
        .into_iter()
        .flat_map(labelled)
        .chain(bugs)
        .chain(rows.into_iter().flat_map(labelled))
        .collect()
}

fn field_counts(results: &Results) -> Vec<String> {
    let rows = [
        ("Fields", UseState::Checked, "a plausible wrong value is caught"),
        ("", UseState::Unchecked, "the code needs the field, yet no test checks its value"),
        ("", UseState::Ignored, "no change is noticed"),
    ];
    let line = |(label, state, meaning)| {
        let fields = count(results.uses.fields.in_state(state).count());
        format!("{label:LABEL$}{fields} {}: {meaning}", super::fields::word(state))
    };
    rows.map(line).into()
}

fn remarks(results: &Results) -> Vec<String> {
    let (all, mut lines) = (results.errors_and_remarks(), Vec::new());
    for (position, remark) in all.iter().enumerate() {
        let mut own = wrapped("", remark);
        if lines.len() + own.len() > LINES_OF_REMARKS {
            // Even a remark that is too long by itself shows its start.
            own.truncate(if lines.is_empty() { LINES_OF_REMARKS } else { 0 });
            lines.extend(own);
            let more = counted(all.len() - position, "more remark is", "more remarks are");
            lines.push(format!("{more} in `httpmut-drive report --format json`."));
            break;
        }
        lines.extend(own);
    }
    lines
        .extend(outside_the_score(results).into_iter().flat_map(|sentence| wrapped("", &sentence)));
    if !lines.is_empty() {
        lines.insert(0, String::new());
    }
    lines
}

fn outside_the_score(results: &Results) -> Option<String> {
    let Results { verdicts, manifest, .. } = results;
    let unreached = verdicts
        .unreached
        .iter()
        .filter(|(target, _)| verdicts.index.target(*target).as_recording().is_some());
    let unopened = unreached.clone().filter(|it| it.1.is_none()).count();
    let outside = [
        (unopened, "recording is never opened", "recordings are never opened"),
        (unreached.count() - unopened, "exchange is never played", "exchanges are never played"),
        (manifest.skipped.len(), "file was skipped", "files were skipped"),
    ];
    let outside = outside.iter().filter(|it| it.0 > 0).map(|(n, one, many)| counted(*n, one, many));
    let outside: Vec<_> = outside.collect();
    (!outside.is_empty()).then(|| format!("Outside the score: {}.", outside.join(", ")))
}
