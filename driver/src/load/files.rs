//! Finds the files under the paths that the user names.

use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use walkdir::WalkDir;

use crate::build_copies::without_copies;
use crate::exit::Exit;
use crate::language::is_foreign;
use crate::recording::{MAX_BYTES, Skipped, normalised};

/// `--include` and `--exclude`.
pub(super) struct Filter {
    include: GlobSet,
    exclude: GlobSet,
}

impl Filter {
    pub(super) fn new(include: &[String], exclude: &[String]) -> Result<Self> {
        let set = |flag: &str, patterns: &[String]| {
            let wrong = |error: globset::Error| Exit::Usage.because(format!("{flag}: {error}"));
            let mut set = GlobSetBuilder::new();
            for pattern in patterns {
                // A pattern fits at any depth, and one that fits a folder takes in all below it.
                let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
                let anywhere = if pattern.starts_with('/') { "" } else { "**/" };
                for glob in [format!("{anywhere}{pattern}"), format!("{anywhere}{pattern}/**")] {
                    set.add(
                        GlobBuilder::new(&glob).literal_separator(true).build().map_err(wrong)?,
                    );
                }
            }
            set.build().map_err(wrong)
        };
        Ok(Self { include: set("--include", include)?, exclude: set("--exclude", exclude)? })
    }

    pub(super) fn admits(&self, path: &Path) -> bool {
        (self.include.is_empty() || self.include.is_match(path)) && !self.exclude.is_match(path)
    }
}

#[derive(Default)]
pub(crate) struct Found {
    /// From the working folder, sorted, each file under one name only and without a build's copies.
    pub files: Vec<PathBuf>,
    pub skipped: Vec<Skipped>,
    /// How many files the filter left out.
    pub filtered: usize,
}

pub(super) fn find(paths: &[PathBuf], filter: &Filter) -> Result<Found> {
    let working = std::env::current_dir()?;
    let mut found = Found::default();
    let mut files = Vec::new();
    for given in paths {
        if let Err(error) = given.metadata() {
            return Err(Exit::Usage.because(format!(
                "cannot read the fixtures at {}: {error}. Give --fixtures a recording, or a folder of them",
                given.display()
            )));
        }
        let root = from_working_folder(given, &working);
        let walk = WalkDir::new(Path::new(".").join(&root)).follow_links(true);
        for entry in walk.into_iter().filter_entry(|it| !is_foreign(it)) {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => normalised(entry.path()),
                Err(error) => {
                    // A link back to a folder above leads only to files that are found anyway.
                    let path = normalised(error.path().unwrap_or(&root));
                    let cause = error.io_error().filter(|_| filter.admits(&path));
                    found
                        .skipped
                        .extend(cause.map(|cause| Skipped { path, reason: cause.to_string() }));
                    continue;
                }
            };
            match path.metadata() {
                _ if !filter.admits(&path) => found.filtered += 1,
                Ok(metadata) => {
                    let is_link = path
                        .canonicalize()
                        .is_ok_and(|real| real != normalised(&working.join(&path)));
                    files.push(((metadata.dev(), metadata.ino()), is_link, path));
                }
                Err(error) => found.skipped.push(Skipped { path, reason: error.to_string() }),
            }
        }
    }
    // Of one file's names, one without a symbolic link is kept.
    files.sort();
    files.dedup_by_key(|(identity, ..)| *identity);
    found.files = without_copies(files.into_iter().map(|(.., path)| path).collect());
    found.files.sort();
    Ok(found)
}

/// The one spelling of a path, so that ids don't depend on how it was typed.
fn from_working_folder(path: &Path, working: &Path) -> PathBuf {
    let real = |path: &Path| path.canonicalize().ok();
    // `link/..` is not where its spelling suggests.
    let whole = Some(normalised(&working.join(path))).filter(|whole| real(whole) == real(path));
    let whole = whole.or_else(|| real(path)).unwrap_or_else(|| working.join(path));
    // The working folder may itself be reached through a link.
    let mut starts = whole.ancestors().collect::<Vec<_>>().into_iter().rev();
    let inside = starts.find(|start| real(start).as_deref() == Some(working));
    if let Some(rest) = inside.and_then(|start| whole.strip_prefix(start).ok()) {
        return rest.to_owned();
    }
    let shared = working.components().zip(whole.components()).take_while(|(a, b)| a == b).count();
    match shared {
        0 | 1 => whole,
        _ => working
            .components()
            .skip(shared)
            .map(|_| "..".as_ref())
            .chain(whole.iter().skip(shared))
            .collect(),
    }
}

/// Reads a file, unless it is past the limit or could block.
pub(super) fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = path.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_BYTES as u64 {
        return Err(io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            MAX_BYTES >> 20
        )));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    std::fs::File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
