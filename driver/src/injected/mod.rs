//! Writes code of httpmut's to where the tests' interpreters load it as they start.

pub(crate) mod stand_ins;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

/// Pairs each path, which is from the calling file's folder, with the text of that file.
macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!($name))),*] };
}
pub(crate) use files;

const PYTHON_START_UP: [(&str, &str); 3] =
    files!["sitecustomize.py", "_httpmut_imports.py", "_httpmut_wrappers.py"];
const NODE_SHARED: [(&str, &str); 1] = files!["packages.cjs"];

/// Code that is ready to be loaded.
#[derive(Clone)]
pub(crate) struct Injected {
    /// The folder that goes first on Python's import path.
    pub python_path: PathBuf,
    /// The modules that Node is to load first.
    pub node_modules: Vec<PathBuf>,
}

impl Injected {
    /// Writes `files` into `folder`. A package under `python/` must have an `install` function.
    pub(crate) fn write(
        folder: &Path,
        files: &[(&str, &str)],
        node_modules: &[&str],
    ) -> Result<Self> {
        let python_path = folder.join("python");
        let own = files.iter().map(|(name, text)| (folder.join(name), text));
        let python = PYTHON_START_UP.iter().map(|(name, text)| (python_path.join(name), text));
        let node = NODE_SHARED.iter().map(|(name, text)| (folder.join("node").join(name), text));
        for (path, text) in own.chain(python).chain(node) {
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            fs::write(path, text)?;
        }
        let node_modules = node_modules.iter().map(|name| folder.join(name)).collect();
        Ok(Self { python_path, node_modules })
    }
}
