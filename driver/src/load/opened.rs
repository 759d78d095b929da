//! Loads the recordings among the files that the tests have opened.

use std::path::PathBuf;

use super::Loaded;
use crate::mutation::{Rules, Target};
use crate::options::Inputs;
use crate::printable::terminal_line;

/// The recordings among the files at `paths`, or the words that say why there are none.
pub(crate) fn opened(inputs: &Inputs, paths: &[PathBuf], rules: &Rules) -> Result<Loaded, String> {
    let mut loaded = super::recordings(inputs, paths, rules).map_err(|error| error.to_string())?;
    let is_bare =
        |target: &mut Target| target.as_recording().is_some_and(|file| file.recording().is_bare());
    let bare: Vec<_> = loaded.targets.extract_if(.., is_bare).collect();
    let suggestion = format!(
        "JSON that has no status or headers, and may be configuration. Name with --fixtures \
             the files that are responses:{}",
        listed(&bare)
    );
    if loaded.targets.is_empty() {
        return Err(format!("the tests open no cassette, only {suggestion}"));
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
