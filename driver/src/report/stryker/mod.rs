//! The report in the schema of Stryker's viewers and dashboard.

mod code;
mod transcript;
mod uses;
mod verbatim;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::Results;
use super::outline::Outline;
use super::sample::Sample;
use super::wording::{self, clipped};
use crate::mask;
use crate::model::{MutantNo, Status, TargetNo};
use crate::mutation::Target;

/// What the viewer shows for a recording.
struct Listing {
    language: &'static str,
    text: String,
    /// The bytes of each place that is shown.
    spans: FxHashMap<u32, Range<usize>>,
}

/// Written a recording at a time, so that only one is in memory.
pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let (index, sample) = (results.verdicts.index, Sample::of(results.verdicts));
    let framework = json!({ "name": "httpmut", "version": env!("CARGO_PKG_VERSION") });
    let config = json!({
        "complete": results.verdicts.finished,
        "partial": results.partial(),
        "mutants": if sample.is_whole { "all" } else { "one for each fault" },
    });
    write!(out, r#"{{"schemaVersion":"2","config":{config},"framework":{framework},"#)?;
    write!(out, r#""thresholds":{{"high":80,"low":60}},"testFiles":"#)?;
    write!(out, r#"{},"files":{{"#, test_files(results))?;
    for (at, (target, mutants)) in index.by_target(&sample.mutants).enumerate() {
        let name = json!(index.target(target).path().to_string_lossy());
        let file = file(results, target, mutants, sample.is_whole);
        write!(out, "{}\n{name}:{file}", if at > 0 { "," } else { "" })?;
    }
    // A use has mutants, so some recording has come before.
    for (name, file) in uses::files(results).filter(|_| !sample.mutants.is_empty()) {
        write!(out, ",\n{}:{file}", json!(name))?;
    }
    Ok(writeln!(out, "}}}}")?)
}

fn test_files(results: &Results) -> Value {
    let kills = results.verdicts.kills().values();
    let names: BTreeSet<_> = kills.flat_map(|kill| &kill.tests).map(|it| mask::text(it)).collect();
    let mut files = BTreeMap::<_, Vec<_>>::new();
    for id in &names {
        let (file, name) = id.split_once("::").unwrap_or(("", id));
        files.entry(file).or_default().push(json!({ "id": id, "name": name }));
    }
    files.into_iter().map(|(file, tests)| (file, json!({ "tests": tests }))).collect()
}

fn file(results: &Results, target: TargetNo, mutants: &[MutantNo], is_whole: bool) -> Value {
    let index = results.verdicts.index;
    let place = |mutant: &MutantNo| index.mutant(*mutant).place;
    let listing = match index.target(target) {
        Target::Source(file) => code::listing(file.source()),
        Target::Recording(recording) => {
            let kept = (!is_whole).then(|| mutants.iter().map(place).collect());
            let outline = Outline::new(recording, &index.scope, kept);
            let verbatim = if is_whole { verbatim::listing(&outline) } else { None };
            verbatim.unwrap_or_else(|| transcript::listing(&outline))
        }
    };
    let positions = positions(&listing);
    let mutants = mutants.iter().map(|mutant| {
        let span = &listing.spans[&place(mutant)];
        let [start, end] = [span.start, span.end]
            .map(|offset| positions[&offset])
            .map(|(line, column)| json!({ "line": line, "column": column }));
        describe(results, *mutant, json!({ "start": start, "end": end }))
    });
    let mut file = json!({ "language": listing.language, "source": listing.text });
    file["mutants"] = mutants.collect();
    file
}

/// The line and column of both ends of each span. Columns count UTF-16 units, as JavaScript does.
fn positions(listing: &Listing) -> FxHashMap<usize, (usize, usize)> {
    let ends: BTreeSet<_> = listing.spans.values().flat_map(|it| [it.start, it.end]).collect();
    let (mut line, mut column, mut reached) = (1, 1, 0);
    let find = |offset: usize| {
        for letter in listing.text[std::mem::replace(&mut reached, offset)..offset].chars() {
            (line, column) =
                if letter == '\n' { (line + 1, 1) } else { (line, column + letter.len_utf16()) };
        }
        (offset, (line, column))
    };
    ends.into_iter().map(find).collect()
}

fn describe(results: &Results, mutant: MutantNo, location: Value) -> Value {
    let (verdicts, row) = (results.verdicts, results.row(mutant));
    let (status, remark) = match verdicts.status(mutant) {
        Status::Killed => ("Killed", None),
        Status::Timeout => ("Timeout", None),
        Status::Survived => ("Survived", verdicts.is_pooled(mutant).then_some("in a pool")),
        Status::Covered => ("Ignored", Some("another mutant of the same fault was killed")),
        Status::Unreached => ("NoCoverage", None),
        Status::Unviable => ("CompileError", None),
        Status::Pending => ("Pending", None),
        Status::Error => ("RuntimeError", None),
    };
    let code = match verdicts.index.locate(mutant) {
        (Target::Source(file), mutant) => file.change(mutant).after.as_deref(),
        (Target::Recording(_), _) => None,
    };
    let mut described = json!({
        "id": row.id,
        "mutatorName": row.operator,
        "description": format!("{} {}", row.part, row.path).trim_end(),
        "replacement": if row.removed { "".into() } else { clipped(code.unwrap_or(row.after.get())) },
        "location": location,
        "status": status,
    });
    if let Some(reason) = wording::reason(verdicts, mutant).as_deref().or(remark) {
        described["statusReason"] = reason.into();
    }
    if verdicts.kills().contains_key(&mutant) {
        described["killedBy"] = wording::killers(verdicts, mutant).into();
    }
    described
}
