//! Reads the recordings at some paths.

use std::path::PathBuf;

use anyhow::Result;
use rayon::prelude::*;

use super::Loaded;
use super::duplicates::Duplicates;
use super::files::{self, Filter, Found, read_file};
use crate::build_copies::is_build_output;
use crate::exit::Exit;
use crate::mutation::{Rules, Target};
use crate::options::Inputs;
use crate::recording::{self, Skipped};

/// The files at and under `paths` that `--include` and `--exclude` leave.
pub(crate) fn find(inputs: &Inputs, paths: &[PathBuf]) -> Result<Found> {
    if paths.is_empty() {
        return Err(Exit::Usage
            .because("no recordings are named. Give --fixtures a recording, or a folder of them"));
    }
    files::find(paths, &Filter::new(&inputs.include, &inputs.exclude)?)
}

/// Reads the recordings at and under `paths`, and fails if there is none.
pub(crate) fn recordings(inputs: &Inputs, paths: &[PathBuf], rules: &Rules) -> Result<Loaded> {
    let Found { files, mut skipped, filtered } = find(inputs, paths)?;
    let results: Vec<_> =
        files.par_iter().map(|path| recording::read(path, &read_file, rules.reading())).collect();
    let mut recordings = Vec::new();
    for result in results {
        match result {
            Ok(recording) => recordings.push(recording),
            Err(unreadable) => skipped.push(unreadable),
        }
    }
    let mut duplicates = Duplicates::default();
    recordings.iter().for_each(|recording| duplicates.note(recording));
    recordings.retain_mut(|recording| duplicates.keep(recording, &mut skipped));
    duplicates.tidy(&mut skipped);
    if recordings.is_empty() {
        return Err(no_recordings(paths, &skipped, filtered));
    }
    // A skipped file is protected like a fixture, which would break the build tool that owns it.
    let named_in_builds: Vec<_> =
        paths.iter().filter(|path| path.is_dir() && is_build_output(&path.join("*"))).collect();
    skipped.retain(|Skipped { path, .. }| {
        !is_build_output(path) || named_in_builds.iter().any(|named| path.starts_with(named))
    });
    let targets = recordings.into_par_iter().map(|recording| Target::new(recording, rules));
    Ok(Loaded { targets: targets.collect(), skipped, ..Loaded::default() })
}

/// The error for `paths` that hold no recording. `filtered` files were left out by a glob.
pub(crate) fn no_recordings(
    paths: &[PathBuf],
    skipped: &[Skipped],
    filtered: usize,
) -> anyhow::Error {
    let mut names: Vec<_> = paths.iter().take(3).map(|path| path.display().to_string()).collect();
    names.extend((paths.len() > 3).then(|| format!("and {} more", paths.len() - 3)));
    let lines: String =
        skipped.iter().map(|one| format!("\n  {}: {}", one.path.display(), one.reason)).collect();
    let cause = match () {
        () if !skipped.is_empty() => {
            format!("Every file was skipped:{lines}\nCorrect them, or give")
        }
        () if filtered > 0 => "--include and --exclude leave no file. Loosen them, or give".into(),
        () => "The folder is empty. Record some responses first, or give".into(),
    };
    Exit::Usage.because(format!(
        "there is no recording in {}. {cause} --fixtures another path",
        names.join(", ")
    ))
}
