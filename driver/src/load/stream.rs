//! Reads recordings one at a time, for inputs that are too large to hold in memory together.

use std::path::PathBuf;

use anyhow::Result;

use super::duplicates::Duplicates;
use super::files::read_file;
use super::lines;
use crate::mutation::{RecordingTarget, Rules};
use crate::recording::{self, Skipped};

/// Calls `visit` with each recording in `files`. A file of JSON Lines is visited row by row, and
/// the second argument is then the row's number.
pub(crate) fn one_at_a_time(
    files: &[PathBuf],
    rules: &Rules,
    skipped: &mut Vec<Skipped>,
    mut visit: impl FnMut(&RecordingTarget, u32) -> Result<()>,
) -> Result<()> {
    let mut duplicates = Duplicates::default();
    // A bare file may turn out to be the body of a recording that comes later.
    let mut bare = Vec::new();
    for path in files {
        if lines::holds_rows(path) {
            // As everywhere, a file with a flaw gives no mutants at all.
            match lines::rows(path).find_map(Result::err) {
                Some(flaw) => skipped.push(flaw),
                None => (lines::rows(path).map_while(Result::ok).zip(0..)).try_for_each(
                    |(row, number)| visit(&RecordingTarget::of_part(row, number, rules), number),
                )?,
            }
            continue;
        }
        match recording::read(path, &read_file, rules.reading()) {
            Ok(recording) if recording.is_bare() => bare.push(path),
            Ok(mut recording) => {
                duplicates.note(&recording);
                if duplicates.keep(&mut recording, skipped) {
                    visit(&RecordingTarget::new(recording, rules), 0)?;
                }
            }
            Err(one) => skipped.push(one),
        }
    }
    for path in bare {
        match recording::read(path, &read_file, rules.reading()) {
            Ok(mut recording) => {
                if duplicates.keep(&mut recording, skipped) {
                    visit(&RecordingTarget::new(recording, rules), 0)?;
                }
            }
            Err(one) => skipped.push(one),
        }
    }
    duplicates.tidy(skipped);
    Ok(())
}
