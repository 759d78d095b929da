//! Loads the recordings of a run that names none.

use anyhow::Result;

use super::Loaded;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::mutation::{Rules, Subject};
use crate::options::{Inputs, SuiteArgs};
use crate::printable::terminal_line;
use crate::run::discovery;

/// Runs the tests once, and reads the recordings that they open.
pub(super) fn recordings(
    suite: &SuiteArgs,
    inputs: &Inputs,
    rules: &Rules,
    cancel: &Cancel,
) -> Result<Loaded> {
    let opened = discovery::opened_files(&suite.command()?, &suite.system.stage_options(), cancel)?;
    let mut loaded = super::recordings(inputs, &opened, rules).map_err(|error| {
        Exit::Baseline.because(format!("the tests pass, but read no fixture: {error}"))
    })?;
    let is_bare = |subject: &mut Subject| {
        subject.as_recording().is_some_and(|file| file.recording().is_bare())
    };
    let bare: Vec<_> = loaded.subjects.extract_if(.., is_bare).collect();
    let suggestion = format!(
        "JSON that has no status or headers, and may be configuration. Name with --fixtures \
             the files that are responses:{}",
        listed(&bare)
    );
    if loaded.subjects.is_empty() {
        return Err(
            Exit::Baseline.because(format!("the tests open no cassette, only {suggestion}"))
        );
    }
    eprintln!("The tests open these recordings:{}", listed(&loaded.subjects));
    if !bare.is_empty() {
        eprintln!("They also open {suggestion}");
    }
    Ok(loaded)
}

fn listed(subjects: &[Subject]) -> String {
    let paths = subjects.iter().map(|subject| subject.path().to_string_lossy());
    paths.map(|path| format!("\n  {}", terminal_line(&path))).collect()
}
