//! The baseline file: the findings that a team has decided to live with.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::exit::Exit;
use crate::finding::{Finding, Kind};
use crate::model::{MutantNo, UseState, Verdicts};
use crate::mutation::{Effect, Target};
use crate::report::Results;
use crate::{mask, whole_file};

/// Format 2 has the layout of format 1, and also the findings about lines of the client.
const FORMAT: u32 = 2;

#[derive(Deserialize)]
struct Stored {
    format: u32,
    findings: Vec<Item>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Item {
    kind: Kind,
    test: Option<String>,
    field: String,
    #[serde(default)]
    reason: String,
}

type Key = (Kind, Option<String>, String);

pub(crate) struct Accepted {
    path: PathBuf,
    format: u32,
    /// With the reason for each.
    reasons: BTreeMap<Key, String>,
}

/// What a run did to the entries of the file.
pub(crate) struct Update {
    pub added: usize,
    pub dropped: usize,
    /// The entries that stay only because the run did not look for them.
    pub unjudged: usize,
    /// Whether the run judged all recordings to its end.
    pub is_whole: bool,
}

fn is_whole(results: &Results) -> bool {
    let scope = &results.verdicts.index.scope;
    results.is_conclusive()
        && !results.verdicts.is_rechecked
        && scope.files.is_none()
        && scope.only.is_none()
}

/// Whether a whole run would have the finding of this `kind` about `field`, if that still stood.
fn looked_for(results: &Results, kind: Kind, field: &str) -> bool {
    let uses = &results.uses;
    let stopped_at_uses = results.is_quick() && uses.are_lines;
    let is_exchange_of = |target: &Target| {
        field
            .strip_prefix(&*target.path().to_string_lossy())
            .is_some_and(|rest| rest.starts_with(' '))
    };
    match kind {
        _ if kind.is_about_code() => uses.are_lines && uses.count(UseState::Undecided) == 0,
        Kind::ShapeOnly => !stopped_at_uses,
        // Any run sees which files are opened, but only the full search which exchanges are played.
        Kind::Unused if stopped_at_uses => {
            !results.verdicts.index.all_targets().iter().any(is_exchange_of)
        }
        _ => true,
    }
}

/// A finding about a field or a line is about every test, whichever it names as the place for the assertion.
fn key(finding: &Finding) -> Key {
    let is_about_one_test = finding.kind != Kind::ShapeOnly && !finding.kind.is_about_code();
    let test = finding.exact_test.clone().filter(|_| is_about_one_test);
    (finding.kind, test, finding.field.clone())
}

/// The release that wrote format 1 saw no lines of the client. It also took a number for checked if a
/// test caught a value far from it.
fn is_unknown_to_format_1(finding: &Finding, verdicts: &Verdicts) -> bool {
    let index = verdicts.index;
    let field = finding.mutant.map(|mutant| index.field_of(mutant));
    let is_other_value = |kill: &MutantNo| {
        Some(index.field_of(*kill)) == field && index.effect(*kill) == Effect::OtherValue
    };
    finding.kind.is_about_code()
        || (finding.kind == Kind::ShapeOnly && verdicts.kills().keys().any(is_other_value))
}

impl Accepted {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let wrong = |cause: String| Exit::Usage.because(format!("--baseline {name}: {cause}."));
        let text = std::fs::read_to_string(path).map_err(|error| {
            wrong(format!(
                "{error}. `httpmut-drive accept --baseline {name}` writes it after a run"
            ))
        })?;
        let (format, items) = match text.trim_start_matches('\u{FEFF}') {
            text if text.trim().is_empty() => (FORMAT, Vec::new()),
            text => match serde_json::from_str(text) {
                Ok(Stored { format: format @ ..=FORMAT, findings }) => (format, findings),
                Ok(_) => return Err(wrong("a later httpmut wrote it. Upgrade httpmut".into())),
                Err(error) => {
                    return Err(wrong(format!("{error}. Correct it, or name another file")));
                }
            },
        };
        // An earlier release may have masked less of a field than this one does.
        let reasons = items.into_iter().map(|item| {
            ((item.kind, item.test, mask::text(&item.field).into_owned()), item.reason)
        });
        Ok(Self { path: path.to_owned(), format, reasons: reasons.collect() })
    }

    /// As [`Self::read`], but the file need not exist.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let empty = || Ok(Self { path: path.to_owned(), format: FORMAT, reasons: BTreeMap::new() });
        if path.exists() { Self::read(path) } else { empty() }
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn count(&self) -> usize {
        self.reasons.len()
    }

    pub(super) fn is_of_format_1(&self) -> bool {
        self.format <= 1
    }

    /// The findings that the file lacks, although it is meant to have them.
    pub(super) fn lacks<'a>(&self, results: &'a Results) -> Vec<&'a Finding> {
        let is_outside = |finding: &Finding| match self.is_of_format_1() {
            true => is_unknown_to_format_1(finding, results.verdicts),
            false => finding.repeats_a_use(),
        };
        let is_new = |it: &&Finding| !self.reasons.contains_key(&key(it)) && !is_outside(it);
        results.findings.iter().filter(is_new).collect()
    }

    /// Adds the findings of a run, and drops the entries that it shows to be gone.
    pub(crate) fn update(&mut self, results: &Results) -> Update {
        let before = self.count();
        let mut earlier = std::mem::take(&mut self.reasons);
        for key in results.findings.iter().map(key) {
            let reason = earlier.remove(&key).unwrap_or_default();
            self.reasons.entry(key).or_insert(reason);
        }
        let (added, absent) = (self.count() + earlier.len() - before, earlier.len());
        let is_whole = is_whole(results);
        earlier.retain(|(kind, _, field), _| !is_whole || !looked_for(results, *kind, field));
        let unjudged = earlier.len();
        self.reasons.append(&mut earlier);
        Update { added, dropped: absent - unjudged, unjudged, is_whole }
    }

    /// One finding a line, so that a diff shows just what changed.
    pub(crate) fn write(&self) -> Result<()> {
        let mut lines = Vec::new();
        for ((kind, test, field), reason) in self.reasons.clone() {
            lines.push(format!(
                "\n    {}",
                serde_json::to_string(&Item { kind, test, field, reason })?
            ));
        }
        let text =
            format!("{{\n  \"format\": {FORMAT},\n  \"findings\": [{}\n  ]\n}}\n", lines.join(","));
        // The reasons in the old file are somebody's work, which a full disk must not cost them.
        let written = match self.path.canonicalize() {
            Ok(real) => whole_file::write(&real, text.as_bytes()),
            Err(_) => std::fs::write(&self.path, text),
        };
        written.map_err(|error| {
            let path = self.path.display();
            Exit::Usage.because(format!("cannot write {path}: {error}. Name a writable file."))
        })
    }
}
