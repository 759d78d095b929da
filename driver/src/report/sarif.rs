//! The findings as SARIF 2.1.0, for code scanning.

use std::io::Write;

use anyhow::Result;
use heck::ToUpperCamelCase;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::source::Survivor;
use super::{Results, wording};
use crate::finding::{About, Finding, Kind};

const SCHEMA: &str = "https://json.schemastore.org/sarif-2.1.0.json";
/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;
/// GitHub shows no more than this many of them, the warnings first.
const MOST_SHOWN: usize = 5_000;
/// GitHub tells alerts apart by this fingerprint alone. Without one it hashes the text of the line.
const GITHUB_FINGERPRINT: &str = "primaryLocationLineHash";
const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let findings: Vec<_> =
        results.findings.iter().filter(|finding| !finding.repeats_a_use()).collect();
    let cut = (findings.len() > MOST_RESULTS)
        .then(|| format!("Only the first {MOST_RESULTS} of {} findings are here.", findings.len()));
    let hidden = (findings.len() + results.survivors().len() > MOST_SHOWN)
        .then(|| format!("GitHub shows only {MOST_SHOWN} of these results."));
    let notes = results.partial().into_iter().chain(cut).chain(hidden);
    let notes =
        notes.map(|text| json!({ "level": "warning", "message": { "text": literal(&text) } }));
    let rules = Kind::ALL.iter().map(|kind| finding_rule(*kind));
    let rules = rules.chain(results.source.iter().map(|_| source_rule()));
    let all = findings.into_iter().map(result).chain(results.survivors().iter().map(survivor));
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": {
                "name": "httpmut",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules.collect::<Value>(),
            } },
            "invocations": [{
                "executionSuccessful": results.is_conclusive(),
                "toolExecutionNotifications": notes.collect::<Value>(),
            }],
            "columnKind": "unicodeCodePoints",
            "results": all.take(MOST_RESULTS).collect::<Value>(),
            "properties": { "progress": results.extent(), "checked": results.uses.checked(), "score": results.score.percent() },
        }],
    });
    Ok(writeln!(out, "{log:#}")?)
}

fn rule(id: &str, description: &str, help: &str, level: &str) -> Value {
    json!({
        "id": id,
        "name": id.to_upper_camel_case(),
        "shortDescription": { "text": description },
        "fullDescription": { "text": description },
        "help": { "text": help },
        "defaultConfiguration": { "level": level },
    })
}

fn finding_rule(kind: Kind) -> Value {
    let meaning = kind.meaning();
    let sentence = format!("{}{}.", meaning[..1].to_uppercase(), &meaning[1..]);
    let help = "Each result suggests a fix. Its replay command, if it has one, runs the tests \
                with the changed response.";
    rule(kind.name(), &sentence, &format!("{sentence} {help}"), wording::level(kind, About::Tests))
}

fn result(finding: &Finding) -> Value {
    let test = finding.exact_test.as_ref().filter(|_| {
        !finding.kind.is_about_code()
            && (finding.ties.route.is_none() || finding.is_about_one_test())
    });
    let key = json!([finding.kind, test, finding.field]).to_string();
    let fingerprint = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(key.as_bytes()));
    json!({
        "ruleId": finding.kind.name(),
        "ruleIndex": Kind::ALL.iter().position(|kind| *kind == finding.kind),
        "level": wording::level(finding.kind, finding.about),
        "message": { "text": literal(&wording::details(finding)) },
        "locations": locations(&finding.file, finding.line, finding.column),
        "partialFingerprints": { "httpmutFinding/v1": fingerprint, GITHUB_FINGERPRINT: format!("{fingerprint}:1") },
        "properties": { "about": finding.about, "test": finding.test, "field": finding.field, "replay": finding.replay },
    })
}

fn source_rule() -> Value {
    let help = "Add a test that fails with the change. `httpmut-drive show` prints it.";
    rule(Survivor::KIND, "The tests pass with a change to the code.", help, "warning")
}

fn survivor(survivor: &Survivor) -> Value {
    json!({
        "ruleId": Survivor::KIND,
        "ruleIndex": Kind::ALL.len(),
        "level": "warning",
        "message": { "text": literal(&survivor.message()) },
        "locations": locations(&survivor.file, survivor.line, survivor.column),
        "partialFingerprints": { GITHUB_FINGERPRINT: format!("{}:1", survivor.id) },
    })
}

fn locations(file: &str, line: u32, column: u32) -> Value {
    let file = wording::in_checkout(file);
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let (line, column) = (line.max(1), column.max(1));
    json!([{ "physicalLocation": {
        "artifactLocation": {
            "uri": format!("{scheme}{}", utf8_percent_encode(&file, NOT_IN_A_PATH)),
        },
        "region": { "startLine": line, "startColumn": column, "endLine": line, "endColumn": column + 1 },
    } }])
}

/// Even in a plain message, `{0}` is a placeholder and `[text](target)` a link.
fn literal(text: &str) -> String {
    let text = text.replace('{', "{{").replace('}', "}}");
    match text.contains("](") {
        true => text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]"),
        false => text,
    }
}
