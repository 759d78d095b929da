//! Tells the copies that a build makes of fixtures from the fixtures themselves.
//!
//! Gradle, Maven and CMake copy fixtures into a build folder, and the tests read them there. Such a
//! copy is served the mutants of its fixture, and must not count as a recording of its own.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::language::all;

/// The names that build folders usually have.
const FOLDER_NAMES: &[&str] =
    &["target", "build", "_build", "builddir", "out", "dist", "bin", "obj"];
/// Other signs of the top of a project, where a folder with a usual name is likely a build's.
const PROJECT_FILES: &[&str] =
    &["CMakeLists.txt", "Makefile", "meson.build", "package.json", "src"];

/// How sure it is that a build made a folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Built {
    No,
    /// It has a usual name, at the top of a project. Deeper down, `build` may well hold the
    /// recordings of an API for builds.
    Likely,
    /// A build tool's own files show it.
    Surely,
}

/// `files`, which are given from the working folder, without those that a build copied from another.
pub(crate) fn without_copies(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let by_name = files
        .iter()
        .map(PathBuf::as_path)
        .into_group_map_by(|file| file.file_name().unwrap_or_default());
    let mut folders = HashMap::new();
    let mut copies = Vec::new();
    for namesakes in by_name.values().filter(|namesakes| namesakes.len() > 1) {
        let classified = namesakes.iter().map(|file| (*file, built_file(file, &mut folders)));
        let (originals, built): (Vec<_>, Vec<_>) =
            classified.partition(|(_, built)| *built == Built::No);
        for (file, built) in built {
            // Where a build tool keeps it, a copy may be out of date, or have its variables filled in.
            let is_its_original = |(original, _): &(&Path, _)| {
                built == Built::Surely || has_same_bytes(file, original)
            };
            if originals.iter().any(is_its_original) {
                copies.push(file.to_owned());
            }
        }
    }
    copies.sort();
    files.retain(|file| copies.binary_search(file).is_err());
    files
}

/// Whether a file, given from the working folder, is below a folder that a build may have made.
pub(crate) fn may_be_built(file: &Path) -> bool {
    folders_above(file).any(|folder| has_usual_name(folder) || built_folder(folder) != Built::No)
}

/// Whether a file, given from the working folder, is surely a build tool's own.
pub(crate) fn is_build_output(file: &Path) -> bool {
    folders_above(file).any(is_build_folder)
}

/// Whether a folder, given from the working folder, is surely a build tool's own.
pub(crate) fn is_build_folder(folder: &Path) -> bool {
    built_folder(folder) == Built::Surely
}

/// `known` is a cache of the answers for folders.
fn built_file<'a>(file: &'a Path, known: &mut HashMap<&'a Path, Built>) -> Built {
    let built = |folder| *known.entry(folder).or_insert_with(|| built_folder(folder));
    folders_above(file).map(built).max().unwrap_or(Built::No)
}

fn folders_above(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1).filter(|folder| folder.file_name().is_some())
}

fn built_folder(folder: &Path) -> Built {
    let is_beside = |name: &str| folder.with_file_name(name).exists();
    let has = |name: &str| folder.join(name).exists();
    // CMake can also build among the sources, and then the folder holds the fixtures themselves.
    let is_cmakes = has("CMakeCache.txt") && !has("CMakeLists.txt");
    let is_at_top = || {
        folder.parent() == Some(Path::new("")) || PROJECT_FILES.iter().any(|name| is_beside(name))
    };
    if is_cmakes
        || all(|language| language.build_folders)
            .any(|(file, name)| folder.ends_with(name) && is_beside(file))
    {
        Built::Surely
    } else if has_usual_name(folder) && is_at_top() {
        Built::Likely
    } else {
        Built::No
    }
}

fn has_usual_name(folder: &Path) -> bool {
    let name = folder.file_name().and_then(OsStr::to_str).unwrap_or_default();
    FOLDER_NAMES.contains(&name) || name.starts_with("cmake-build-")
}

fn has_same_bytes(one: &Path, other: &Path) -> bool {
    let length =
        |path: &Path| path.metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len());
    length(one).is_some()
        && length(one) == length(other)
        && matches!((fs::read(one), fs::read(other)), (Ok(one), Ok(other)) if one == other)
}
