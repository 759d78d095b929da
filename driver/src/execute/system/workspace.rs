//! A copy of the working folder, for machines that refuse an overlay and for `replay --keep`.
//!
//! The copy has the original's whole path below a root of its own. Every folder on the way holds
//! links to the original's neighbours, so that a path such as `../shared` still works.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use httpmut_protocol::variable;
use regex::bytes::{NoExpand, Regex};
use walkdir::WalkDir;

use super::changes::ChangeTracker;
use super::layers::{CopyRules, Layers, names_in};
use super::overlay::below;
use super::request::Request;
use super::scratch;
use crate::exit::Exit;

/// How the name of a copy's root begins. Random letters and digits follow.
const ROOT_PREFIX: &str = "httpmut-copy-";
const RANDOM_LETTERS: usize = 6;
/// A folder of dependencies with more entries than this is linked, and not copied.
const MOST_COPIED_ENTRIES: usize = 1000;

pub(super) struct Workspace {
    original: PathBuf,
    root: PathBuf,
    pub layers: Layers,
    pub tracker: ChangeTracker,
    /// Matches the root of any copy beside this one.
    any_root: Regex,
    /// A table that has this copy's fixtures, and the environment's table from which it was made.
    pub tables: Option<(PathBuf, PathBuf)>,
}

impl Workspace {
    /// Copies `layers` into a new folder in `parent`. The copy stays until `parent` is removed.
    /// The `linked` folders are shared with the original.
    pub(super) fn new(
        original: &Path,
        mut layers: Layers,
        linked: HashSet<PathBuf>,
        parent: &Path,
    ) -> Result<Self> {
        let originals = layers.folders.iter().cloned().chain([original.to_owned()]).collect();
        layers.copy = Some(CopyRules { originals, linked });
        let fill = || -> io::Result<PathBuf> {
            let mut builder = tempfile::Builder::new();
            let root = builder.prefix(ROOT_PREFIX).rand_bytes(RANDOM_LETTERS).tempdir_in(parent)?;
            fs::create_dir_all(below(root.path(), original))?;
            link_neighbours(original, root.path())?;
            layers.copy_to(&below(root.path(), original))?;
            Ok(root.keep())
        };
        let root = fill().map_err(|error| {
            Exit::Usage.because(format_args!(
                "can't copy {} to {}: {error}. Set TMPDIR to a folder with more room",
                original.display(),
                parent.display()
            ))
        })?;
        let start = parent.join(ROOT_PREFIX).into_os_string().into_vec();
        let start: String = start.iter().map(|byte| format!("\\x{byte:02x}")).collect();
        Ok(Self {
            original: original.to_owned(),
            tracker: ChangeTracker::for_large(below(&root, original)),
            root,
            layers,
            any_root: Regex::new(&format!("(?-u){start}[[:alnum:]]{{{RANDOM_LETTERS}}}"))?,
            tables: None,
        })
    }

    pub(super) fn folder(&self) -> &Path {
        self.tracker.folder()
    }

    /// Makes a request run in this copy.
    pub(super) fn place(&self, request: &mut Request) {
        let invocation = &mut request.invocation;
        for word in invocation.args.iter_mut().chain([&mut invocation.program]) {
            if Path::new(word).starts_with(&self.original) {
                *word = below(&self.root, Path::new(word)).into();
            }
            self.replace_other_roots(word);
        }
        invocation.env.iter_mut().for_each(|(_, value)| self.replace_other_roots(value));
        invocation.env.push((variable::ORIGINAL.into(), self.original.clone().into()));
        invocation.env.push((variable::COPY.into(), self.folder().into()));
        if let Some((table, _)) = &self.tables {
            invocation.env.push((variable::TABLE.into(), table.into()));
            request.table = table.into();
        }
        request.folder = Some(self.folder().into());
    }

    /// A command that was recorded during the baseline names the copy in which that ran.
    fn replace_other_roots(&self, text: &mut OsString) {
        let own = NoExpand(self.root.as_os_str().as_encoded_bytes());
        *text = OsString::from_vec(self.any_root.replace_all(text.as_encoded_bytes(), own).into());
    }
}

fn link_neighbours(original: &Path, root: &Path) -> io::Result<()> {
    for (child, parent) in original.ancestors().zip(original.ancestors().skip(1)) {
        let neighbours = names_in(parent).into_iter().map(|name| parent.join(name));
        for neighbour in neighbours.filter(|path| path != child) {
            symlink(&neighbour, below(root, &neighbour))?;
        }
    }
    Ok(())
}

/// The folders of `working_folder` that take long to copy and that tests only read: virtual
/// environments, Git's objects and installed Node packages.
pub(super) fn large_dependencies(working_folder: &Path) -> HashSet<PathBuf> {
    let is_large =
        |folder: &Path| WalkDir::new(folder).into_iter().nth(MOST_COPIED_ENTRIES).is_some();
    let mut found = Vec::new();
    let mut walk = WalkDir::new(working_folder).min_depth(1).into_iter();
    while let Some(entry) = walk.next() {
        let Some(entry) = entry.ok().filter(|entry| entry.file_type().is_dir()) else { continue };
        let folder = entry.path();
        if folder.ends_with("node_modules") {
            if is_large(folder) {
                found.extend(packages_in(folder));
            }
            walk.skip_current_dir();
        } else if folder.ends_with(".git/objects") || folder.join("pyvenv.cfg").exists() {
            // Packed objects are few, however large they are.
            if is_large(folder) || !names_in(&folder.join("pack")).is_empty() {
                found.push(folder.to_owned());
            }
            walk.skip_current_dir();
        }
    }
    found.iter().filter_map(|path| Some(path.strip_prefix(working_folder).ok()?.into())).collect()
}

/// Tools keep caches in the hidden folders of `node_modules`, and a link there may lead to the
/// user's own code, so neither counts as a package. pnpm keeps its packages in `.pnpm`.
fn packages_in(folder: &Path) -> Vec<PathBuf> {
    let mut packages = Vec::new();
    for name in names_in(folder) {
        let path = folder.join(&name);
        match name.as_encoded_bytes().first() {
            Some(b'@') => packages.extend(packages_in(&path)),
            Some(b'.') if name != ".pnpm" => {}
            _ => packages.push(path),
        }
    }
    packages
}

/// The place inside the working folder of a path that a test reported, whether the test ran in
/// that folder or in a copy of it.
pub(crate) fn inside_working_folder(path: &Path) -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let root = path.ancestors().find(|folder| {
        folder.file_name().is_some_and(|name| name.to_string_lossy().starts_with(ROOT_PREFIX))
            && folder.parent().is_some_and(scratch::is_scratch_folder)
    });
    let in_copy = root.and_then(|root| path.strip_prefix(below(root, &here)).ok());
    in_copy.or(path.strip_prefix(&here).ok()).map(PathBuf::from)
}
