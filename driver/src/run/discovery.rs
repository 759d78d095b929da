//! Finds the fixtures of a run that names none: the files that the tests open.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use crate::execute::system::{Cancel, Stage, StageOptions};
use crate::execute::{Baseline, Crew, TestCommand, Watched};

/// Folders that hold other people's files, or what was built.
const FOREIGN: &[&str] =
    &[".git", ".hg", ".tox", "node_modules", "site-packages", "__pycache__", "vendor"];
/// A folder with one of these is a virtual environment, a build cache or a run's results.
const MARKS: &[&str] = &["pyvenv.cfg", "CACHEDIR.TAG", "journal.jsonl"];
/// Tests open their own code, which is never a recording.
const CODE: &[&str] = &[
    "py", "pyc", "pyi", "js", "mjs", "cjs", "ts", "tsx", "jsx", "rb", "php", "go", "rs", "java",
    "class", "jar", "c", "h", "cc", "cpp", "hpp", "o", "a", "so", "sh", "toml", "ini", "cfg", "md",
    "lock", "mod", "sum",
];

fn is_foreign(entry: &DirEntry) -> bool {
    let named = || entry.file_name().to_str().is_some_and(|name| FOREIGN.contains(&name));
    let marked = || MARKS.iter().any(|mark| entry.path().join(mark).exists());
    entry.depth() > 0 && entry.file_type().is_dir() && (named() || marked())
}

fn candidates() -> impl Iterator<Item = PathBuf> {
    let is_code =
        |path: &Path| path.extension().is_some_and(|it| CODE.iter().any(|code| it == *code));
    let entries =
        WalkDir::new(".").sort_by_file_name().into_iter().filter_entry(|it| !is_foreign(it));
    let files = entries.flatten().map(DirEntry::into_path).filter(|path| path.is_file());
    files.filter(move |path| !is_code(path)).map(|path| path.components().skip(1).collect())
}

/// The files under the working folder that the unmutated tests open, and that could be recordings.
pub(crate) fn opened_files(
    command: &TestCommand,
    options: &StageOptions,
    cancel: &Cancel,
) -> Result<Vec<PathBuf>> {
    let watched = Watched::new(candidates());
    let stage = Stage::new(watched.paths(), options)?;
    let baseline = Baseline::take(command, &mut Crew::new(&stage, cancel, 1))?;
    let opened = baseline.opened();
    if opened.is_empty() {
        return Err(baseline.read_nothing(command, "the data files under this folder"));
    }
    Ok(opened.into_iter().map(|file| watched.path(file).to_owned()).collect())
}
