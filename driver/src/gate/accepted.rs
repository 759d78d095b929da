//! The baseline file: the findings that a team has decided to live with.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::checked_uses::CheckedUse;
use crate::exit::Exit;
use crate::finding::{Finding, Kind};
use crate::model::{Gap, Measure, MutantNo, UseState, Verdicts};
use crate::mutation::{Effect, Target};
use crate::report::Results;
use crate::{mask, whole_file};

/// Format 2 adds the findings about lines of the client, and format 3 the measure, the checked uses
/// and the kinds of finding that the file knows.
const FORMAT: u32 = 3;

#[derive(Deserialize)]
struct Stored {
    format: u32,
    measure: Option<Measure>,
    /// The names of the kinds. A later release may have more.
    kinds: Option<Vec<String>>,
    findings: Vec<Item>,
    #[serde(default)]
    checked: BTreeSet<CheckedUse>,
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
    /// The kinds of finding that the file's run looked for. It gates on no other.
    kinds: BTreeSet<Kind>,
    /// With the reason for each.
    reasons: BTreeMap<Key, String>,
    /// What the run counted that the file is of. None if that is not known.
    measure: Option<Measure>,
    checked: BTreeSet<CheckedUse>,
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
    let stopped_at_uses = results.is_quick() && uses.are_known_ahead();
    let is_exchange_of = |target: &Target| {
        field
            .strip_prefix(&*target.path().to_string_lossy())
            .is_some_and(|rest| rest.starts_with(' '))
    };
    match kind {
        _ if kind.is_of_legal_response() => {
            results.verdicts.was_traced() && !results.verdicts.is_bug_search_open()
        }
        _ if kind.is_about_code() => uses.are_known_ahead() && uses.count(UseState::Undecided) == 0,
        Kind::Untested => results.manifest.has_specification() && results.verdicts.left_out == 0,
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
    let test = finding.exact_test.clone().filter(|_| finding.is_about_one_test());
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

/// The release that wrote format 2 followed no value that escaped, took a crash or another line's catch
/// for a check, and had one use for a list. It filed a status or a missing key under other kinds.
fn is_unknown_to_format_2(finding: &Finding, results: &Results) -> bool {
    let used = finding.ties.about_use.map(|position| &results.uses.all[position]);
    used.filter(|_| finding.kind.is_about_code()).is_some_and(|used| {
        let is_of_list = used.is_length || used.key.as_ref().is_some_and(|key| key.ends_with("/*"));
        used.has_escaped
            || is_of_list
            || matches!(used.gap, Some(Gap::ClientFails | Gap::OtherRead))
    })
}

impl Accepted {
    fn empty(path: &Path) -> Self {
        let (reasons, measure, checked) = Default::default();
        Self {
            path: path.to_owned(),
            format: FORMAT,
            kinds: Kind::ALL.iter().copied().collect(),
            reasons,
            measure,
            checked,
        }
    }

    pub(crate) fn read(path: &Path) -> Result<Self> {
        let name = path.display();
        let wrong = |cause: String| Exit::Usage.because(format!("--baseline {name}: {cause}."));
        let text = std::fs::read_to_string(path).map_err(|error| {
            wrong(format!(
                "{error}. `httpmut-drive accept --baseline {name}` writes it after a run"
            ))
        })?;
        let Stored { format, measure, kinds, findings, checked } =
            match text.trim_start_matches('\u{FEFF}') {
                text if text.trim().is_empty() => return Ok(Self::empty(path)),
                text => match serde_json::from_str(text) {
                    Ok(stored @ Stored { format: ..=FORMAT, .. }) => stored,
                    Ok(_) => return Err(wrong("a later httpmut wrote it. Upgrade httpmut".into())),
                    Err(error) => {
                        return Err(wrong(format!("{error}. Correct it, or name another file")));
                    }
                },
            };
        // An earlier release may have masked less of a field than this one does.
        let reasons = findings.into_iter().map(|item| {
            ((item.kind, item.test, mask::text(&item.field).into_owned()), item.reason)
        });
        let is_known = |kind: &Kind| match &kinds {
            Some(names) => names.iter().any(|name| name == kind.name()),
            None => !kind.is_of_legal_response(),
        };
        let kinds = Kind::ALL.iter().copied().filter(is_known).collect();
        Ok(Self {
            path: path.to_owned(),
            format,
            kinds,
            reasons: reasons.collect(),
            measure,
            checked,
        })
    }

    /// As [`Self::read`], but the file need not exist.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        if path.exists() { Self::read(path) } else { Ok(Self::empty(path)) }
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
        let has_line = |finding: &Finding| {
            let is_listed = |kind: &Kind| {
                kind.is_about_code()
                    && self.reasons.contains_key(&(*kind, None, finding.field.clone()))
            };
            finding.kind.is_about_code() && Kind::ALL.iter().any(is_listed)
        };
        let is_outside = |finding: &Finding| match self.format {
            _ if !self.kinds.contains(&finding.kind) => true,
            // The releases that wrote these took the tests of an API for a client's.
            ..=2 if finding.ties.route.is_some() || finding.kind == Kind::Untested => true,
            ..=1 => is_unknown_to_format_1(finding, results.verdicts),
            2 if is_unknown_to_format_2(finding, results) || has_line(finding) => true,
            _ => finding.repeats_a_use(),
        };
        let is_new = |it: &&Finding| !self.reasons.contains_key(&key(it)) && !is_outside(it);
        results.findings.iter().filter(is_new).collect()
    }

    /// The measure of the file's run, if that of `results` is another.
    pub(super) fn other_measure(&self, results: &Results) -> Option<Measure> {
        let is_known =
            results.verdicts.was_traced() || results.verdicts.index.scope.files.is_none();
        self.measure.filter(|earlier| is_known && *earlier != results.uses.measure)
    }

    /// The names of the checked uses that have gone, although their lines are still there.
    pub(super) fn lost_checks(&self, results: &Results) -> Vec<String> {
        CheckedUse::lost(&self.checked, results)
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
        if is_whole && results.verdicts.index.scope.judges_uses() {
            self.kinds.extend(Kind::ALL);
            (self.measure, self.checked) = (Some(results.uses.measure), CheckedUse::all(results));
        }
        let unjudged = earlier.len();
        self.reasons.append(&mut earlier);
        Update { added, dropped: absent - unjudged, unjudged, is_whole }
    }

    /// One finding a line, so that a diff shows just what changed.
    pub(crate) fn write(&self) -> Result<()> {
        fn rows<T: Serialize>(all: impl Iterator<Item = T>) -> serde_json::Result<String> {
            let rows = all.map(|one| Ok(format!("\n    {}", serde_json::to_string(&one)?)));
            Ok(format!("[{}\n  ]", rows.collect::<serde_json::Result<Vec<_>>>()?.join(",")))
        }
        let items = self.reasons.clone().into_iter();
        let items = items.map(|((kind, test, field), reason)| Item { kind, test, field, reason });
        let text = format!(
            "{{\n  \"format\": {FORMAT},\n  \"measure\": {},\n  \"findings\": {},\n  \"checked\": {},\n  \"kinds\": {}\n}}\n",
            serde_json::to_string(&self.measure)?,
            rows(items)?,
            rows(self.checked.iter())?,
            serde_json::to_string(&self.kinds)?,
        );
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
