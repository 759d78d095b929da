//! Reads a journal back into a ledger.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::line::{self, Line};
use super::manifest::damaged;
use crate::schedule::{Census, Ledger};

pub(crate) struct Record<'a> {
    pub ledger: Ledger<'a>,
    /// The bytes in whole lines. A run that was killed may have left part of another.
    pub(super) length: u64,
}

pub(crate) fn read<'a>(folder: &Path, census: &'a Census) -> Result<Record<'a>> {
    let path = folder.join(line::FILE);
    let mut file = BufReader::new(File::open(&path).map_err(|error| damaged(&path, error))?);
    let numbers: FxHashMap<_, _> = census.mutants().map(|it| (census.id(it), it)).collect();
    let mut record = Record { ledger: Ledger::new(census), length: 0 };
    let mut text = Vec::new();
    for number in 1.. {
        text.clear();
        file.read_until(b'\n', &mut text).map_err(|error| damaged(&path, error))?;
        if !text.ends_with(b"\n") {
            break;
        }
        let bad = |cause: &dyn std::fmt::Display| damaged(&path, format!("line {number}: {cause}"));
        let line: Line = serde_json::from_slice(&text).map_err(|error| bad(&error))?;
        let entry = line.entry(census, |id| numbers.get(&id).copied());
        record.ledger.apply(&entry.ok_or_else(|| bad(&"it names what the run doesn't have"))?);
        record.length += text.len() as u64;
    }
    Ok(record)
}
