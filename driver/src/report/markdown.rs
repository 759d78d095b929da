//! A job summary in GitHub's Markdown, short for a run of any size.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::Result;

use super::source::Survivor;
use super::wording::{self, WIDTH, clipped, count, one_line};
use super::{Results, routes};
use crate::finding::Kind;
use crate::mask;
use crate::model::Measure;
use crate::model::UseState::{Checked, Ignored, Unchecked};

const MOST_CAUSES: usize = 10;
const MOST_ENDPOINTS: usize = 30;
const MOST_REMARKS: usize = 8;

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    writeln!(out, "## httpmut\n")?;
    let sentences = wording::bugs(results)
        .into_iter()
        .chain(wording::checked(results))
        .chain([wording::score(results)]);
    let score = sentences.collect::<Vec<_>>().join(" ").trim_end().to_owned();
    match results.shortfall() {
        Some(shortfall) => {
            writeln!(out, "**The run is partial: {shortfall}.**")?;
            let why = results.why_nothing_was_decided().map(|why| text(&why) + " ");
            writeln!(out, "{}{score}", why.unwrap_or_default())?;
        }
        None => writeln!(out, "**{score}**")?,
    }
    if !results.score.reasons.is_empty() && !results.is_quick() {
        writeln!(out, "Caught by: {}.", results.score.split())?;
    }
    for remark in results.errors_and_remarks().iter().take(MOST_REMARKS) {
        writeln!(out, "\n> {}", text(remark))?;
    }
    routes(results, out)?;
    causes(results, out)?;
    findings(results, out)?;
    survivors(results.survivors(), out)?;
    Ok(endpoints(results, out)?)
}

fn routes(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let rows = routes::rows(results);
    if !rows.is_empty() {
        writeln!(
            out,
            "\n### Routes\n\n| Route | Tests | Status | Fields | Not checked |\n|---|--:|---|--:|---|"
        )?;
    }
    for row in rows.iter().take(MOST_ENDPOINTS) {
        let [name, tests, outcome, fields, names] = row.cells(WIDTH);
        let (name, names) = (cell(&name), if names.is_empty() { names } else { cell(&names) });
        writeln!(out, "| {name} | {tests} | {outcome} | {fields} | {names} |")?;
    }
    match rows.len().saturating_sub(MOST_ENDPOINTS) {
        0 => Ok(()),
        more => writeln!(out, "\n{} more routes are in the HTML report.", count(more)),
    }
}

/// A table is cut into cells before its code spans are read.
fn cell(text: &str) -> String {
    code(&clipped(text)).replace('|', "\\|")
}

fn causes(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    if !results.causes.is_empty() {
        writeln!(out, "\n### Causes\n")?;
    }
    for (cause, rank) in results.causes.iter().take(MOST_CAUSES).zip(1..) {
        let (shown, message) = (&cause.lines[0], text(&clipped(&cause.message)));
        let place = code(&format!("{}:{}", shown.file, shown.line));
        writeln!(
            out,
            "{rank}. **{}** {message} {place} {}",
            cause.kind,
            code(&clipped(&shown.text))
        )?;
    }
    Ok(())
}

fn survivors(all: &[Survivor], out: &mut dyn Write) -> io::Result<()> {
    if !all.is_empty() {
        writeln!(out, "\n### Changes to the code that no test notices\n")?;
    }
    let (shown, rest) = all.split_at(all.len().min(crate::model::LEADING_FINDINGS));
    for Survivor { id, file, line, column, change, .. } in shown {
        writeln!(out, "- {}: {} (`{id}`)", code(&format!("{file}:{line}:{column}")), code(change))?;
    }
    match rest.len() {
        0 => Ok(()),
        more => writeln!(out, "\n{} more are in the HTML report.", count(more)),
    }
}

fn findings(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let all = &results.findings;
    writeln!(out, "\n### Findings\n")?;
    if all.is_empty() {
        return writeln!(out, "{}", if results.is_conclusive() { "None." } else { "None so far." });
    }
    writeln!(out, "| Kind | Findings | Meaning |\n|---|--:|---|")?;
    for &kind in Kind::ALL {
        let number = all.iter().filter(|it| it.kind == kind).count();
        if number > 0 {
            writeln!(out, "| {} | {} | {} |", kind.name(), count(number), kind.meaning())?;
        }
    }
    let leading = wording::leading(all);
    for (finding, rank) in leading.iter().zip(1..) {
        let (kind, topic) = (finding.kind.name(), code(wording::topic(finding)));
        writeln!(out, "\n#### {rank}. {kind}: {topic}\n\n{}\n", text(&finding.message))?;
        let facts = [
            ("Raises", finding.exception.clone()),
            ("Response", wording::response_in_one_line(finding)),
            ("Because", finding.reason.clone()),
            ("Request", finding.request.as_deref().map(|it| clipped(it).into_owned())),
            ("Change", wording::change(finding)),
            (
                if finding.is_in_source() { "Source" } else { "Recording" },
                Some(format!("{}:{}", finding.file, finding.line)),
            ),
            ("Suggestion", Some(finding.suggestion.clone())),
            ("Replay", finding.replay.clone()),
        ];
        for (label, fact) in facts {
            fact.map_or(Ok(()), |fact| writeln!(out, "- {label}: {}", code(&fact)))?;
        }
    }
    if all.len() > leading.len() {
        writeln!(out, "\n{} more are in the HTML report.", count(all.len() - leading.len()))?;
    }
    Ok(())
}

fn endpoints(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let mut endpoints = BTreeMap::<_, [usize; 3]>::new();
    for (column, state) in [Checked, Unchecked, Ignored].into_iter().enumerate() {
        for field in results.uses.fields.in_state(state) {
            let endpoint = results.verdicts.index.field_name(field).endpoint;
            endpoints.entry(endpoint).or_default()[column] += 1;
        }
    }
    let mut endpoints: Vec<_> = endpoints.into_iter().collect();
    if endpoints.is_empty() || results.uses.measure == Measure::Api {
        return Ok(());
    }
    endpoints.sort_by_key(|(_, [_, shape_only, ignored])| Reverse((*shape_only, *ignored)));
    writeln!(out, "\n### Fields by endpoint\n")?;
    writeln!(out, "| Endpoint | Pinned | Shape-only | Ignored |\n|---|--:|--:|--:|")?;
    for (name, fields) in endpoints.iter().take(MOST_ENDPOINTS) {
        let name = cell(&mask::text(name));
        writeln!(out, "| {name} | {} |", fields.map(|it| count(it).to_string()).join(" | "))?;
    }
    if endpoints.len() > MOST_ENDPOINTS {
        let more = count(endpoints.len() - MOST_ENDPOINTS);
        writeln!(out, "\n{more} more endpoints are in the HTML report.")?;
    }
    Ok(())
}

/// A code span, in which nothing becomes markup, a link or a mention.
fn code(text: &str) -> String {
    let text = one_line(text);
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest + 1);
    let pad = if longest > 0 { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Prose, in which each word that could be more than a word is a code span. Backslashes would not
/// do, since GitHub finds links and mentions after it has taken them out.
fn text(text: &str) -> String {
    let word = |whole: &str| {
        let word = whole.trim_end_matches([',', '.', ':', ';']);
        let is_plain =
            word.chars().all(|letter| letter.is_alphanumeric() || "-',".contains(letter))
                && !word.starts_with('-');
        if is_plain { whole.to_owned() } else { code(word) + &whole[word.len()..] }
    };
    one_line(text).split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}
