//! The few files that lie over the user's own for the whole run.
//!
//! These are the fixtures as they were when the run began, so that the user can save new ones, and
//! what the baseline's tools installed and compiled, so that no probe does that again. Everything else
//! that a baseline writes is discarded, because it may be a cache of a response.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use regex::regex;
use walkdir::WalkDir;

use super::layers::below;
use super::snapshots::is_snapshot;
use crate::build_copies::{is_build_output, may_be_built};
use crate::language::{Language, all};

/// Fixtures that are larger than this together are read where they are, to save the copying.
pub(super) const MOST_FIXTURE_BYTES: u64 = 64 << 20;

/// Decides which of a baseline's changes later executions start with.
pub(super) struct KeepRules<'a> {
    working_folder: &'a Path,
    /// The repository around the working folder, or else that folder itself.
    project: &'a Path,
    /// The layer that has the baseline's changes.
    upper: &'a Path,
    keeps_build: bool,
    tool_homes: Vec<PathBuf>,
}

impl<'a> KeepRules<'a> {
    pub(super) fn new(working_folder: &'a Path, upper: &'a Path, keeps_build: bool) -> Self {
        let repository = working_folder.ancestors().find(|folder| folder.join(".git").exists());
        let home = |(usual, variable): (&str, &str)| {
            let moved = std::env::var_os(variable).filter(|path| !path.is_empty());
            let folder =
                moved.map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(usual)))?;
            Some(folder.canonicalize().unwrap_or(folder))
        };
        let tool_homes = all(|language| language.products.homes).filter_map(home).collect();
        Self {
            working_folder,
            project: repository.unwrap_or(working_folder),
            upper,
            keeps_build,
            tool_homes,
        }
    }

    /// Whether to keep what the baseline wrote, or deleted, at an absolute `path`.
    pub(super) fn keeps(&self, path: &Path) -> bool {
        path.strip_prefix(self.working_folder).is_ok_and(is_snapshot)
            || self.is_tools_own(path)
            || self.keeps_build && self.is_built(path)
    }

    fn is_tools_own(&self, path: &Path) -> bool {
        let names: Vec<_> = self.own_part(path).iter().collect();
        let is_cache = |name: &OsStr| {
            all(|language| language.products.cache_prefixes)
                .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        };
        let has = |name: &str| names.contains(&name.as_ref());
        all(|language| language.products.folders).any(has)
            || is_bytecode(self.own_part(path))
            || !path.starts_with(self.working_folder) && names.iter().any(|name| is_cache(name))
            || all(|language| language.products.packages).any(|(top, free)| has(top) && !has(free))
            || self
                .tool_homes
                .iter()
                .any(|home| path.starts_with(home) && !self.project.starts_with(home))
            || self.is_below_marker(path, |language| language.products.package_markers)
    }

    fn is_built(&self, path: &Path) -> bool {
        if self.is_below_marker(path, |language| language.products.build_markers) {
            return true;
        }
        if !path.starts_with(self.project) {
            return is_build_output(path);
        }
        let (own, extension) = (self.own_part(path), path.extension().unwrap_or_default());
        may_be_built(own)
            || is_build_output(path)
            || all(|language| language.products.compiled).any(|compiled| extension == compiled)
            || own.iter().any(|name| {
                all(|language| language.products.build_state).any(|state| name == state)
            })
            || is_elf(&below(self.upper, path))
    }

    /// The part of a path that it doesn't share with the working folder.
    fn own_part<'p>(&self, path: &'p Path) -> &'p Path {
        let mut ancestors = self.working_folder.ancestors();
        ancestors.find_map(|folder| path.strip_prefix(folder).ok()).unwrap_or(path)
    }

    /// Whether a folder above `path`, and not above the tests, has one of these files. The baseline may
    /// have only just made it.
    fn is_below_marker(
        &self,
        path: &Path,
        markers: fn(&Language) -> &'static [&'static str],
    ) -> bool {
        let folders = path.ancestors().take(self.own_part(path).components().count()).skip(1);
        let mut files = folders.flat_map(|folder| all(markers).map(|name| folder.join(name)));
        files.any(|file| file.exists() || below(self.upper, &file).exists())
    }
}

/// Copies the files that are named by a hash from the `kept` layer of a cache to the `real` one, unless it has them.
pub(super) fn publish(kept: &Path, real: &Path) -> anyhow::Result<()> {
    for entry in WalkDir::new(kept).into_iter().flatten().filter(|it| it.file_type().is_file()) {
        let destination = real.join(entry.path().strip_prefix(kept)?);
        let is_hash = regex!(r"^[0-9a-f]{64}\b").is_match(&entry.file_name().to_string_lossy());
        if let Some(folder) = destination.parent().filter(|_| is_hash && !destination.exists()) {
            fs::create_dir_all(folder)?;
            // The tool may be reading its cache, and must not find half a file.
            let copy = tempfile::NamedTempFile::new_in(folder)?;
            fs::copy(entry.path(), copy.path())?;
            copy.persist(destination)?;
        }
    }
    Ok(())
}

/// An interpreter checks these against their sources, so they hold nothing of a response.
pub(super) fn is_bytecode(path: &Path) -> bool {
    path.iter().any(|name| all(|language| language.products.bytecode).any(|folder| name == folder))
}

pub(crate) fn is_elf(file: &Path) -> bool {
    let mut start = [0; 4];
    file.is_file()
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"\x7fELF"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cache_gains_only_the_entries_that_it_lacks() {
        let [kept, real] = [(); 2].map(|()| tempfile::tempdir().unwrap());
        let [new, old] = ["a", "b"].map(|digit| format!("{digit}{digit}/{}-d", digit.repeat(64)));
        let files = [(&kept, &*new), (&kept, &old), (&kept, "aa/trim.txt"), (&real, &old)];
        for (position, (folder, name)) in files.into_iter().enumerate() {
            fs::create_dir_all(folder.path().join(&name[..2])).unwrap();
            fs::write(folder.path().join(name), position.to_string()).unwrap();
        }
        publish(kept.path(), real.path()).unwrap();
        let read = |name: &str| fs::read_to_string(real.path().join(name)).ok();
        assert_eq!(
            [&*new, &old, "aa/trim.txt"].map(read),
            [Some("0".into()), Some("3".into()), None]
        );
    }
}
