//! The summary: the score, the findings, then the fields by endpoint, folded to two screens.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;

use anyhow::Result;
use indicatif::HumanCount;

use super::wording::{NO_SCORE, count, counted, verdict};
use super::{Results, findings, links};
use crate::mask;
use crate::model::Class;
use crate::model::FieldNo;
use crate::mutation::Part;
use crate::printable::{printable, terminal_line};

const WIDTH: usize = 100;
/// Two screens. The score, the findings and the remarks are never cut; the rest gets what they leave.
const LINES: usize = 100;
/// The most lines for all endpoints together, and for one class of one endpoint.
const LINES_OF_ENDPOINTS: usize = 40;
const LINES_OF_A_CLASS: usize = 6;
const MOST_REMARKS: usize = 8;

/// An endpoint's fields of one class.
#[derive(Default)]
struct Group {
    count: usize,
    /// Without those that an ancestor's name stands for.
    names: Vec<(u16, String)>,
}

type Endpoint = BTreeMap<Class, Group>;

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let (mut lines, remarks) = (headline(results), remarks(results));
    if results.endpoint.is_none() {
        lines.extend(findings::lines(results));
    }
    lines.extend(results.source.iter().flat_map(|it| it.lines()));
    let (endpoints, links) = (ranked(results), links::lines(results));
    lines.extend(match &results.endpoint {
        Some(text) => [unfolded(&endpoints, text), links].concat(),
        None => folded(&endpoints, links, LINES.saturating_sub(lines.len() + remarks.len())),
    });
    for line in lines {
        writeln!(out, "{}", terminal_line(&line))?;
    }
    for remark in remarks {
        writeln!(out, "{}", printable(&remark))?;
    }
    Ok(())
}

fn headline(results: &Results) -> Vec<String> {
    let Results { verdicts, score, .. } = results;
    let mut lines = Vec::new();
    if let Some(shortfall) = results.shortfall() {
        let advice = if verdicts.finished { "" } else { "; --resume goes on with it" };
        lines.push(format!("PARTIAL  {shortfall}{advice}"));
    }
    match verdict(results) {
        Some(verdict) if results.is_conclusive() => {
            lines.push(format!("Score    {verdict} (ways the API could change)"));
        }
        Some(verdict) => {
            lines.push(format!("So far   {verdict}; the rest may score very differently"))
        }
        None if results.has_recordings() && results.is_conclusive() => {
            lines.push(NO_SCORE.to_owned())
        }
        None => {}
    }
    lines.extend(results.why_nothing_was_decided());
    lines.extend((!score.reasons.is_empty()).then(|| format!("Caught   by {}", score.split())));
    lines.extend(results.source.iter().map(|it| format!("Source   {}", it.verdict())));
    lines.extend(results.scope().map(|scope| format!("Scope    only {scope}")));
    if verdicts.index.mutants().len() == 0 {
        return lines;
    }
    let statuses = score.counts.iter().filter(|it| *it.1 > 0);
    let statuses: Vec<_> = statuses.map(|(it, n)| format!("{} {}", count(*n), it.name())).collect();
    let (mutants, probes) = (count(verdicts.index.mutants().len()), HumanCount(verdicts.probes));
    lines.push(format!("Mutants  {mutants} in {probes} probes: {}", statuses.join(", ")));
    if verdicts.audited > 0 {
        lines.push(format!(
            "Audit    {} pooled survivors were re-run singly, and {} of them killed",
            verdicts.audited, verdicts.audit_misses
        ));
    }
    if !results.has_recordings() {
        return lines;
    }
    let meanings = [
        "a plausible wrong value is caught",
        "the code needs the field, yet no test checks its value",
        "no change is noticed",
    ];
    for ((class, meaning), label) in Class::ALL.into_iter().zip(meanings).zip(["Fields", "", ""]) {
        let fields = count(score.classified().filter(|it| it.1 == class).count());
        lines.push(format!("{label:9}{fields} {}: {meaning}", class.name()));
    }
    lines
}

/// The endpoints, those with the most unchecked fields first.
fn ranked<'a>(results: &Results<'a>) -> Vec<(&'a str, Endpoint)> {
    let mut endpoints: Vec<_> = group(results).into_iter().collect();
    let number = |endpoint: &Endpoint, class| endpoint.get(&class).map_or(0, |group| group.count);
    endpoints.sort_by_key(|it| {
        Reverse((number(&it.1, Class::ShapeOnly), number(&it.1, Class::Ignored)))
    });
    endpoints
}

/// Every field of the endpoints whose name has `text`.
fn unfolded(endpoints: &[(&str, Endpoint)], text: &str) -> Vec<String> {
    let named = endpoints.iter().filter(|it| it.0.contains(text));
    let lines: Vec<_> = named.flat_map(|it| describe(it, usize::MAX)).collect();
    let none = || vec![String::new(), format!("No endpoint has {text:?} in its name.")];
    if lines.is_empty() { none() } else { lines }
}

/// As much of the endpoints and the links as fits in `room` lines, and the command for the rest.
fn folded(endpoints: &[(&str, Endpoint)], mut links: Vec<String>, room: usize) -> Vec<String> {
    const POINTER: usize = 2;
    let room = room.saturating_sub(POINTER);
    let hides_links = links.len() > room / 2;
    if hides_links {
        links.clear();
    }
    let room = (room - links.len()).min(LINES_OF_ENDPOINTS);
    let length = |lines| endpoints.iter().map(|it| describe(it, lines).len()).sum::<usize>();
    let lines_each = (1..=LINES_OF_A_CLASS).rev().find(|lines| length(*lines) <= room).unwrap_or(1);
    let mut lines = Vec::new();
    let mut left = endpoints.len();
    for endpoint in endpoints {
        let block = describe(endpoint, lines_each);
        if lines.len() + block.len() > room {
            break;
        }
        lines.extend(block);
        left -= 1;
    }
    if hides_links || lines.len() < length(usize::MAX) {
        let more = if lines.is_empty() { "" } else { " more" };
        let left = match left {
            0 => String::new(),
            1 => format!("1{more} endpoint. "),
            _ => format!("{}{more} endpoints. ", count(left)),
        };
        let command = "httpmut-drive report --endpoint TEXT, or '' for all";
        lines.extend([String::new(), format!("{left}For fields and links: {command}")]);
    }
    [lines, links].concat()
}

fn group<'a>(results: &Results<'a>) -> BTreeMap<&'a str, Endpoint> {
    let (index, score) = (results.verdicts.index, &results.score);
    let is_ignored = |field: FieldNo| score.classes[field.index()] == Some(Class::Ignored);
    let parent = |field: FieldNo| index.fields()[field.index()].parent;
    // Whether a field is ignored with all that is in it. Children come after their parent.
    let mut wholly: Vec<_> =
        (0..score.classes.len()).map(|at| is_ignored(FieldNo::new(at))).collect();
    let mut has_children = vec![false; wholly.len()];
    for at in (0..wholly.len()).rev() {
        if let Some(parent) = parent(FieldNo::new(at)) {
            wholly[parent.index()] &= wholly[at];
            has_children[parent.index()] = true;
        }
    }

    let mut endpoints = BTreeMap::<_, Endpoint>::new();
    for (field, class) in score.classified() {
        let name = index.field_name(field);
        let group = endpoints.entry(name.endpoint).or_default().entry(class).or_default();
        group.count += 1;
        if parent(field).is_some_and(|parent| wholly[parent.index()]) {
            continue;
        }
        let label = match name.part {
            Part::Status => "status".to_owned(),
            _ if wholly[field.index()] && has_children[field.index()] => {
                format!("{}/**", name.path)
            }
            _ if name.path.is_empty() => "(root)".to_owned(),
            _ => name.path,
        };
        group.names.push((name.depth, mask::text(&label).into_owned()));
    }
    let groups = endpoints.values_mut().flat_map(|endpoint| endpoint.values_mut());
    groups.for_each(|group| group.names.sort_by_key(|name| name.0));
    endpoints
}

fn describe((name, endpoint): &(&str, Endpoint), most_lines: usize) -> Vec<String> {
    const INDENT: usize = 20;
    let mut lines = vec![String::new(), mask::text(name).into_owned()];
    for (class, group) in endpoint {
        let mut line = format!("  {:10} {:>6}", class.name(), count(group.count).to_string());
        let mut lines_left = most_lines;
        for (at, (_, name)) in group.names.iter().enumerate() {
            let room = if lines_left == 1 { WIDTH - "  and 999 more".len() } else { WIDTH };
            let used = line.chars().count();
            if used > INDENT && used + 2 + name.chars().count() > room {
                lines_left -= 1;
                if lines_left == 0 {
                    line += &format!("  and {} more", group.names.len() - at);
                    break;
                }
                lines.push(std::mem::replace(&mut line, " ".repeat(INDENT - 1)));
            }
            line += &format!("  {name}");
        }
        lines.push(line);
    }
    lines
}

fn remarks(results: &Results) -> Vec<String> {
    let Results { verdicts, manifest, .. } = results;
    let mut remarks = results.errors_and_remarks();
    if remarks.len() > MOST_REMARKS {
        let more = remarks.drain(MOST_REMARKS..).count();
        remarks.push(format!("{more} more remarks are in `httpmut-drive report --format json`."));
    }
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
    remarks.extend(
        (!outside.is_empty()).then(|| format!("Outside the score: {}.", outside.join(", "))),
    );
    if !remarks.is_empty() {
        remarks.insert(0, String::new());
    }
    remarks
}
