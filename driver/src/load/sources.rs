//! Reads the source files to mutate.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::files::read_file;
use super::{Loaded, find};
use crate::exit::Exit;
use crate::mutation::{Rules, Target};
use crate::options::Inputs;
use crate::recording::Skipped;
use crate::source::Language;

/// Reads the source files at and under `paths`, and fails if none of them can be mutated.
pub(super) fn read(paths: &[PathBuf], inputs: &Inputs, rules: &Rules) -> Result<Loaded> {
    let mut named = Vec::new();
    for path in paths {
        named.push(path.canonicalize().map_err(|error| {
            let advice = "Give --src-file a source file, or a folder of them";
            Exit::Usage.because(format!("cannot read {}: {error}. {advice}", path.display()))
        })?);
    }
    let found = find(inputs, paths)?;
    let (mut targets, mut skipped) = (Vec::new(), found.skipped);
    for path in found.files {
        let is_named = path.canonicalize().is_ok_and(|real| named.contains(&real));
        if !is_named && (Language::of(&path).is_empty() || is_test(&path)) {
            continue;
        }
        match Target::of_source(&path, &read_file, rules) {
            Ok(target) => {
                let flaw = target.as_source().and_then(|file| file.source().flaw.as_ref());
                let reason = flaw.map(|flaw| format!("part of it, since {flaw}"));
                skipped.extend(reason.map(|reason| Skipped { path, reason }));
                targets.push(target);
            }
            Err(one) => skipped.push(one),
        }
    }
    if targets.is_empty() {
        let line = |file: &Skipped| format!("\n  {}: {}", file.path.display(), file.reason);
        return Err(Exit::Usage.because(match skipped.iter().map(line).collect::<String>() {
            lines if lines.is_empty() => {
                "there is no C, C++, Java or Go file to mutate, other than \
                                          tests. Check --src-file, --include and --exclude."
                    .to_owned()
            }
            lines => {
                format!("no source file can be mutated:{lines}\nCorrect them, or name others.")
            }
        }));
    }
    Ok(Loaded { targets, skipped, ..Loaded::default() })
}

/// Whether a file is named as each language's tests usually are.
fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let endings = ["_test", "_tests", "_unittest", "Test", "Tests"];
    matches!(&*stem, "test" | "tests")
        || stem.starts_with("test_")
        || endings.iter().any(|ending| stem.ends_with(ending))
}
