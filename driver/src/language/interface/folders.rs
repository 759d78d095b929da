//! Recognises the folders that hold none of the user's own files, so that a walk can skip them.

use std::path::Path;

use globset::{Glob, GlobSet, GlobSetBuilder};
use walkdir::DirEntry;

/// What such a folder holds. Each walk chooses which of these it skips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Contents {
    /// What a tool keeps for itself, such as version control or a linter's cache.
    ToolState,
    /// Other people's code. Tests depend on it, but it has none of the user's fixtures.
    Dependencies,
    /// What a build made. It may include copies of fixtures.
    BuildOutput,
}

pub(crate) struct FolderRule {
    pub contents: Contents,
    /// A glob for the folder's name.
    pub name: &'static str,
    pub marker: Marker,
}

/// The files that must exist for a rule to apply, where a folder's name is not enough.
pub(crate) enum Marker {
    None,
    /// All of these are in the folder.
    Inside(&'static [&'static str]),
    /// This one is next to the folder.
    Beside(&'static str),
}

impl FolderRule {
    pub(crate) const fn named(contents: Contents, name: &'static str) -> Self {
        Self { contents, name, marker: Marker::None }
    }

    pub(crate) const fn containing(contents: Contents, files: &'static [&'static str]) -> Self {
        Self { contents, name: "*", marker: Marker::Inside(files) }
    }

    /// A `vendor` folder holds dependencies only next to a package `manifest`. Elsewhere it may
    /// hold a vendor's responses.
    pub(crate) const fn vendored(manifest: &'static str) -> Self {
        Self { contents: Contents::Dependencies, name: "vendor", marker: Marker::Beside(manifest) }
    }

    fn has_marker(&self, folder: &Path) -> bool {
        match self.marker {
            Marker::None => true,
            Marker::Inside(files) => files.iter().all(|file| folder.join(file).exists()),
            Marker::Beside(file) => folder.with_file_name(file).exists(),
        }
    }
}

pub(crate) struct FolderFilter {
    rules: Vec<&'static FolderRule>,
    /// The rules' globs, in the same order.
    names: GlobSet,
}

impl FolderFilter {
    pub(crate) fn new(rules: Vec<&'static FolderRule>) -> Self {
        let mut names = GlobSetBuilder::new();
        for rule in &rules {
            names.add(Glob::new(rule.name).expect("a built-in glob is valid"));
        }
        Self { rules, names: names.build().expect("the built-in globs are valid") }
    }

    /// Whether `path` is at or under a folder that is skipped for its name alone. It need not exist.
    pub(crate) fn covers(&self, path: &Path) -> bool {
        let mut matching = path.iter().flat_map(|name| self.names.matches(name));
        matching.any(|rule| matches!(self.rules[rule].marker, Marker::None))
    }

    /// Whether a walk should leave out this entry. The folder where the walk began is never
    /// skipped, because the user named it.
    pub(crate) fn skips(&self, entry: &DirEntry) -> bool {
        if entry.depth() == 0 || !entry.file_type().is_dir() {
            return false;
        }
        let matching = self.names.matches(entry.file_name());
        matching.into_iter().any(|rule| self.rules[rule].has_marker(entry.path()))
    }
}
