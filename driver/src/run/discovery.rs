//! Finds the fixtures of a run that names none: the files that the tests open.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use walkdir::{DirEntry, WalkDir};

use crate::build_copies::{is_build_folder, without_copies};
use crate::execute::{TestBed, WatchedFiles};
use crate::language::{self, Contents, FolderFilter, folder_filter};

/// Tests open their own code and their tools' settings, which are never recordings. Nor are these.
const OTHER_EXTENSIONS: [&str; 6] = ["sh", "toml", "ini", "cfg", "md", "lock"];

/// Whether a walk has come to a folder that holds none of the user's own files. The folder where it
/// began is never one, since the user named it.
pub(crate) fn is_foreign(entry: &DirEntry) -> bool {
    static FOREIGN: LazyLock<FolderFilter> = LazyLock::new(|| {
        folder_filter(&[Contents::ToolState, Contents::Dependencies, Contents::BuildOutput])
    });
    FOREIGN.skips(entry)
}

fn data_files() -> impl Iterator<Item = PathBuf> {
    let is_code = |path: &Path| {
        let mut extensions =
            language::all(|language| language.products.compiled).chain(OTHER_EXTENSIONS);
        path.extension().is_some_and(|extension| extensions.any(|code| extension == code))
            || language::of_file(path).is_some()
            || language::all(|language| language.settings).any(|name| path.ends_with(name))
    };
    // A watched file can't be written, and a build tool must be able to renew its reports.
    let is_built = |entry: &DirEntry| {
        entry.depth() > 0 && entry.file_type().is_dir() && is_build_folder(entry.path())
    };
    let walk = WalkDir::new(".").sort_by_file_name().into_iter();
    let entries = walk.filter_entry(move |entry| !is_foreign(entry) && !is_built(entry));
    let files = entries.flatten().map(DirEntry::into_path).filter(|path| path.is_file());
    files.filter(move |path| !is_code(path)).map(|path| path.components().skip(1).collect())
}

/// The files under the working folder that could be recordings.
pub(crate) fn candidates() -> WatchedFiles {
    WatchedFiles::new(without_copies(data_files().collect()))
}

/// The watched files that the unmutated tests opened.
pub(crate) fn opened_files(bed: &TestBed) -> Vec<PathBuf> {
    bed.baseline.opened().into_iter().map(|file| bed.watched.path(file).to_owned()).collect()
}
