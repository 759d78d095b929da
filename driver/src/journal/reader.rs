//! Reads a journal back into verdicts.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::line::{self, Line};
use super::manifest::{Manifest, damaged};
use super::migration;
use crate::model::{MutantIndex, RunEvent, TargetNo, Verdicts};
use crate::mutation::MutantId;

pub(crate) struct Record<'a> {
    pub verdicts: Verdicts<'a>,
    /// The bytes in whole lines. A run that was killed may have left part of another.
    pub(super) length: u64,
}

pub(crate) fn read<'a>(folder: &Path, index: &'a MutantIndex) -> Result<Record<'a>> {
    let mut verdicts = Verdicts::new(index);
    let length = visit_own(&folder.join(line::FILE), index, |event| verdicts.apply(&event))?;
    Ok(Record { verdicts, length })
}

/// As [`visit`], for a journal of the very recordings of `index`.
pub(super) fn visit_own(
    path: &Path,
    index: &MutantIndex,
    mut take: impl FnMut(RunEvent),
) -> Result<u64> {
    let target = |at| (at < index.targets().len()).then(|| TargetNo::new(at));
    visit(path, index, target, |event| event.map(&mut take).is_some())
}

/// Gives `take` each line's event, or none if it names what `index` or `target` doesn't have.
/// A line that `take` refuses is damage. Returns the bytes in whole lines.
pub(super) fn visit(
    path: &Path,
    index: &MutantIndex,
    target: impl Fn(usize) -> Option<TargetNo>,
    mut take: impl FnMut(Option<RunEvent>) -> bool,
) -> Result<u64> {
    let numbers: FxHashMap<_, _> =
        index.mutants().map(|mutant| (index.id(mutant), mutant)).collect();
    let event_of = |line: Line| line.event(&target, |id| numbers.get(&id).copied());
    if Manifest::read(path.parent().unwrap_or(path)).is_ok_and(|run| run.needs_migration()) {
        let exists = |id: &MutantId| numbers.contains_key(id);
        return visit_lines(path, |line| {
            take(Some(migration::event(line, index, exists, event_of)))
        });
    }
    visit_lines(path, |line| take(event_of(line)))
}

/// Gives `take` each whole line, and returns their bytes. A line that `take` refuses is damage.
pub(super) fn visit_lines(path: &Path, mut take: impl FnMut(Line) -> bool) -> Result<u64> {
    let mut file = BufReader::new(File::open(path).map_err(|error| damaged(path, error))?);
    let (mut text, mut length) = (Vec::new(), 0);
    for number in 1.. {
        text.clear();
        file.read_until(b'\n', &mut text).map_err(|error| damaged(path, error))?;
        if !text.ends_with(b"\n") {
            break;
        }
        let bad = |cause: &dyn std::fmt::Display| damaged(path, format!("line {number}: {cause}"));
        let line = Line::decode(&text).map_err(|error| bad(&error))?;
        if !take(line) {
            return Err(bad(&"it names what the run doesn't have"));
        }
        length += text.len() as u64;
    }
    Ok(length)
}
