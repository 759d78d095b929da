//! The few files that lie over the user's own for the whole run.
//!
//! These are the fixtures as they were when the run began, so that the user can save new ones, and
//! what the baseline's tools installed and compiled, so that no probe does that again. Everything else
//! that a baseline writes is discarded, because it may be a cache of a response.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::layers::below;
use super::snapshots::is_snapshot;
use crate::build_copies::{is_build_output, may_be_built};

/// What compilers write, and what build tools note about it.
const COMPILED_EXTENSIONS: [&str; 11] =
    ["o", "a", "lo", "la", "d", "class", "jar", "js", "mjs", "cjs", "tsbuildinfo"];
const BUILD_STATE: [&str; 4] = [".gradle", "CMakeFiles", ".ninja_log", ".ninja_deps"];
/// A folder with one of these files is CMake's or Cargo's build folder, wherever it is.
const BUILD_MARKERS: [&str; 2] = ["CMakeCache.txt", ".rustc_info.json"];

/// The folders in which tools keep packages, and caches that go by the contents of source files.
const TOOL_FOLDERS: [&str; 8] =
    ["__pycache__", ".tox", ".nox", "node-compile-cache", "_npx", ".bundle", ".m2", "go-build"];
/// The starts of the names of such caches among the temporary files. The user's number follows.
const CACHE_PREFIXES: [&str; 3] = ["jest_", "tsx-", "v8-compile-cache-"];
/// More such folders, from the user's home folder. The variable moves a folder elsewhere.
const TOOL_HOMES: [(&str, &str); 7] = [
    (".gradle", "GRADLE_USER_HOME"),
    (".cargo", "CARGO_HOME"),
    ("go/pkg/mod", "GOMODCACHE"),
    (".cache/go-build", "GOCACHE"),
    (".cache/uv", "UV_CACHE_DIR"),
    (".cache/pypoetry", "POETRY_CACHE_DIR"),
    (".cache/node/corepack", "COREPACK_HOME"),
];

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
        let tool_homes = TOOL_HOMES.into_iter().filter_map(home).collect();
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
            CACHE_PREFIXES.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        };
        // Any package may keep what it likes in `node_modules/.cache`.
        names.iter().any(|name| TOOL_FOLDERS.iter().any(|known| name == known))
            || !path.starts_with(self.working_folder) && names.iter().any(|name| is_cache(name))
            || names.contains(&"node_modules".as_ref()) && !names.contains(&".cache".as_ref())
            || self
                .tool_homes
                .iter()
                .any(|home| path.starts_with(home) && !self.project.starts_with(home))
            || self.is_below_marker(path, &["pyvenv.cfg"])
    }

    fn is_built(&self, path: &Path) -> bool {
        if self.is_below_marker(path, &BUILD_MARKERS) {
            return true;
        }
        if !path.starts_with(self.project) {
            return is_build_output(path);
        }
        let (own, extension) = (self.own_part(path), path.extension().unwrap_or_default());
        may_be_built(own)
            || is_build_output(path)
            || COMPILED_EXTENSIONS.iter().any(|compiled| extension == *compiled)
            || own.iter().any(|name| BUILD_STATE.iter().any(|state| name == *state))
            || is_elf(&below(self.upper, path))
    }

    /// The part of a path that it doesn't share with the working folder.
    fn own_part<'p>(&self, path: &'p Path) -> &'p Path {
        let mut ancestors = self.working_folder.ancestors();
        ancestors.find_map(|folder| path.strip_prefix(folder).ok()).unwrap_or(path)
    }

    /// Whether a folder above `path`, and not above the tests, has one of these files. The baseline may
    /// have only just made it.
    fn is_below_marker(&self, path: &Path, markers: &[&str]) -> bool {
        let folders = path.ancestors().take(self.own_part(path).components().count()).skip(1);
        let mut files = folders.flat_map(|folder| markers.iter().map(|name| folder.join(name)));
        files.any(|file| file.exists() || below(self.upper, &file).exists())
    }
}

/// Python checks these against their sources, so they hold nothing of a response.
pub(super) fn is_bytecode(path: &Path) -> bool {
    path.iter().any(|name| name == "__pycache__")
}

fn is_elf(file: &Path) -> bool {
    let mut start = [0; 4];
    file.is_file()
        && File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"\x7fELF"
}
