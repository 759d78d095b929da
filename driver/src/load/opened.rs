//! Loads the recordings of a run that names none.

use anyhow::Result;

use super::Loaded;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::mutation::{Rules, Target};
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
    let opened =
        discovery::opened_files(&suite.command()?, &suite.system.environment_options(), cancel)?;
    let mut loaded = super::recordings(inputs, &opened, rules).map_err(|error| {
        Exit::Baseline.because(format!("the tests pass, but read no fixture: {error}"))
    })?;
    let is_bare =
        |target: &mut Target| target.as_recording().is_some_and(|file| file.recording().is_bare());
    let bare: Vec<_> = loaded.targets.extract_if(.., is_bare).collect();
    let suggestion = format!(
        "JSON that has no status or headers, and may be configuration. Name with --fixtures \
             the files that are responses:{}",
        listed(&bare)
    );
    if loaded.targets.is_empty() {
        return Err(
            Exit::Baseline.because(format!("the tests open no cassette, only {suggestion}"))
        );
    }
    eprintln!("The tests open these recordings:{}", listed(&loaded.targets));
    if !bare.is_empty() {
        eprintln!("They also open {suggestion}");
    }
    Ok(loaded)
}

fn listed(targets: &[Target]) -> String {
    let paths = targets.iter().map(|target| target.path().to_string_lossy());
    paths.map(|path| format!("\n  {}", terminal_line(&path))).collect()
}
