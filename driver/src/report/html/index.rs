//! What the page needs at once: the headline, the causes, the findings, and the names of files,
//! endpoints and fields.

use serde::Serialize;
use serde_json::{Value, json};

use super::atlas::{Atlas, Endpoint, Location};
use super::code;
use crate::finding::{Cause, Finding, Kind};
use crate::journal::Suggestion;
use crate::mask;
use crate::model::{Fate, FieldNo, LEADING_FINDINGS};
use crate::mutation::Part;
use crate::report::{Results, fields, routes, wording};

#[derive(Serialize)]
pub(super) struct Index<'a> {
    summary: Value,
    causes: Vec<Value>,
    findings: Vec<Located<'a>>,
    files: Vec<code::Listed<'a>>,
    endpoints: Vec<Listed>,
}

#[derive(Serialize)]
struct Located<'a> {
    #[serde(flatten)]
    finding: &'a Finding,
    change: Option<String>,
    is_about_code: bool,
    is_in_source: bool,
    /// The smallest response that shows a bug, as HTTP has it.
    response_text: Option<String>,
    at: Option<Location>,
    /// What `suggest` has found: a diff, or the reason why there is none.
    patch: Option<&'a str>,
    why_no_patch: Option<&'a str>,
}

#[derive(Serialize)]
struct Listed {
    name: String,
    responses: usize,
    /// Each one's parent, part, last step of the path, and state.
    fields: Vec<(Option<usize>, Part, String, &'static str)>,
}

pub(super) fn of<'a>(atlas: &Atlas<'a>) -> Index<'a> {
    let results = atlas.results;
    let located = |finding: &'a Finding| {
        let (patch, why_no_patch) = match &finding.ties.suggestion {
            Some(Suggestion::Proved { diff, .. }) => (Some(diff.as_str()), None),
            Some(Suggestion::None(why)) => (None, Some(why.as_str())),
            None => (None, None),
        };
        Located {
            finding,
            change: wording::change(finding),
            is_about_code: finding.kind.is_about_code() && finding.ties.route.is_none(),
            is_in_source: finding.is_in_source(),
            response_text: wording::response(finding),
            at: finding.mutant.and_then(|mutant| atlas.location_of(mutant)),
            patch,
            why_no_patch,
        }
    };
    let states = states(results);
    Index {
        summary: summary(atlas),
        causes: results.causes.iter().map(cause).collect(),
        findings: results.findings.iter().map(located).collect(),
        files: code::files(results),
        endpoints: atlas.endpoints.iter().map(|it| listed(atlas, it, &states)).collect(),
    }
}

fn cause(cause: &Cause) -> Value {
    let lines = cause.lines.iter().map(|shown| {
        json!({ "file": shown.file, "line": shown.line, "text": shown.text, "finding": shown.finding })
    });
    let Cause { kind, about, message, tests, findings, .. } = cause;
    json!({ "kind": kind, "about": about, "message": message, "lines": lines.collect::<Value>(), "tests": tests.len(), "findings": findings })
}

fn summary(atlas: &Atlas) -> Value {
    let Results { verdicts, score, .. } = atlas.results;
    json!({
        "bugs": wording::bugs(atlas.results),
        "checked": wording::checked(atlas.results),
        "percent": atlas.results.uses.checked().percent,
        "uses": code::counts(atlas.results.uses.counted(atlas.results.uses.measure)),
        "routes": Vec::from_iter(routes::rows(atlas.results).iter().map(|row| row.cells(usize::MAX))),
        "quick": atlas.results.is_quick(),
        "score": score.percent(),
        "source": atlas.results.source,
        "caught": score.faults(Fate::Caught),
        "decided": score.decided(),
        "reasons": score.split(),
        "counts": score.counts,
        "probes": verdicts.probes,
        "partial": atlas.results.shortfall().map(|shortfall| json!({
            "percent": atlas.results.extent().percent(),
            "shortfall": shortfall,
        })),
        "why": atlas.results.why_nothing_was_decided(),
        "scope": atlas.results.scope(),
        "remarks": atlas.results.errors_and_remarks(),
        "kinds": Vec::from_iter(Kind::ALL.iter().map(|kind| [kind.name(), kind.meaning()])),
        "leading": LEADING_FINDINGS,
        "whole": atlas.is_whole,
    })
}

/// Each field's state or, if it has none, why.
fn states(results: &Results) -> Vec<&'static str> {
    let states = &results.uses.fields;
    let word = |field| match states.state(field) {
        Some(state) => fields::word(state),
        None if states.is_needed(field) => "needed",
        None => "untried",
    };
    (0..results.verdicts.index.fields().len()).map(FieldNo::new).map(word).collect()
}

fn listed(atlas: &Atlas, endpoint: &Endpoint, states: &[&'static str]) -> Listed {
    let index = atlas.results.verdicts.index;
    let field = |number: &FieldNo| {
        let field = &index.fields()[number.index()];
        let outline = &atlas.recordings[&field.target].outline;
        let parent = field.parent.and_then(|parent| endpoint.fields.binary_search(&parent).ok());
        let part = outline.target.places()[field.place as usize].part;
        (parent, part, outline.key(field.place), states[number.index()])
    };
    Listed {
        name: mask::text(endpoint.name).into_owned(),
        responses: endpoint.responses.len(),
        fields: endpoint.fields.iter().map(field).collect(),
    }
}
