//! A private twin of a workspace, whose files are links until a mutant takes their place.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use tempfile::TempDir;
use walkdir::{DirEntry, WalkDir};

#[derive(Debug)]
pub(super) struct Farm {
    original: PathBuf,
    pub workspace: PathBuf,
    pub output_base: PathBuf,
    _folder: TempDir,
}

impl Farm {
    pub(super) fn of(original: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("httpmut-bazel-").tempdir()?;
        let top = folder.path().canonicalize()?;
        let workspace = top.join("workspace");
        // Through the links to the user's outputs, Bazel would find packages twice.
        let is_output = |entry: &DirEntry| {
            let is_link = entry.depth() == 1 && entry.path_is_symlink();
            is_link && entry.file_name().as_encoded_bytes().starts_with(b"bazel-")
        };
        let is_wanted =
            |it: &DirEntry| !is_output(it) && it.file_name() != ".git" && it.path() != top;
        for entry in WalkDir::new(original).into_iter().filter_entry(is_wanted).flatten() {
            let twin =
                workspace.join(entry.path().strip_prefix(original).map_err(io::Error::other)?);
            match entry.file_type().is_dir() {
                true => fs::create_dir(twin)?,
                false => symlink(entry.path(), twin)?,
            }
        }
        let (original, output_base) = (original.to_owned(), top.join("output"));
        Ok(Self { original, workspace, output_base, _folder: folder })
    }

    /// Gives the twin of the workspace's file `path` other contents or, with none, its own again.
    pub(super) fn set(&self, path: &Path, contents: Option<&[u8]>) -> io::Result<()> {
        let twin =
            self.workspace.join(path.strip_prefix(&self.original).map_err(io::Error::other)?);
        // Below a link to a folder, the twin would be the user's own file.
        if !twin.parent().unwrap_or(&twin).canonicalize()?.starts_with(&self.workspace) {
            return Err(io::Error::other(
                "its folder is a symbolic link; leave it out with --exclude",
            ));
        }
        fs::remove_file(&twin)?;
        contents.map_or_else(|| symlink(path, &twin), |contents| fs::write(&twin, contents))
    }
}
