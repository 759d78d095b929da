//! Reads a journal back into a ledger.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::line::{self, Line};
use super::manifest::damaged;
use crate::schedule::{Census, Entry, Ledger, SubjectNo};

pub(crate) struct Record<'a> {
    pub ledger: Ledger<'a>,
    /// The bytes in whole lines. A run that was killed may have left part of another.
    pub(super) length: u64,
}

pub(crate) fn read<'a>(folder: &Path, census: &'a Census) -> Result<Record<'a>> {
    let mut ledger = Ledger::new(census);
    let length = visit_own(folder, census, |entry| ledger.apply(&entry))?;
    Ok(Record { ledger, length })
}

/// As [`visit`], for a journal of the very recordings of `census`.
pub(super) fn visit_own(
    folder: &Path,
    census: &Census,
    mut take: impl FnMut(Entry),
) -> Result<u64> {
    let subject = |at| (at < census.subjects().len()).then(|| SubjectNo::new(at));
    visit(folder, census, subject, |entry| entry.map(&mut take).is_some())
}

/// Gives `take` each line's entry, or none if it names what `census` or `subject` doesn't have.
/// A line that `take` refuses is damage. Returns the bytes in whole lines.
pub(super) fn visit(
    folder: &Path,
    census: &Census,
    subject: impl Fn(usize) -> Option<SubjectNo>,
    mut take: impl FnMut(Option<Entry>) -> bool,
) -> Result<u64> {
    let path = folder.join(line::FILE);
    let mut file = BufReader::new(File::open(&path).map_err(|error| damaged(&path, error))?);
    let numbers: FxHashMap<_, _> = census.mutants().map(|it| (census.id(it), it)).collect();
    let (mut text, mut length) = (Vec::new(), 0);
    for number in 1.. {
        text.clear();
        file.read_until(b'\n', &mut text).map_err(|error| damaged(&path, error))?;
        if !text.ends_with(b"\n") {
            break;
        }
        let bad = |cause: &dyn std::fmt::Display| damaged(&path, format!("line {number}: {cause}"));
        let line: Line = serde_json::from_slice(&text).map_err(|error| bad(&error))?;
        if !take(line.entry(&subject, |id| numbers.get(&id).copied())) {
            return Err(bad(&"it names what the run doesn't have"));
        }
        length += text.len() as u64;
    }
    Ok(length)
}
