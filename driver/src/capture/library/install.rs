//! Writes the library taps to where the tests' interpreters can load them.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

macro_rules! files {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!($name))),*] };
}

const FILES: [(&str, &str); 10] = files![
    "python/sitecustomize.py",
    "python/_httpmut_tap/__init__.py",
    "python/_httpmut_tap/exchange.py",
    "python/_httpmut_tap/for_aiohttp.py",
    "python/_httpmut_tap/for_httpx.py",
    "python/_httpmut_tap/for_requests.py",
    "python/_httpmut_tap/for_unittest.py",
    "node/exchange.cjs",
    "node/fetch.cjs",
    "node/http.cjs",
];

pub(crate) struct InstalledTaps {
    /// The folder that goes first on Python's import path.
    pub python_path: PathBuf,
    /// The modules that Node is to load first.
    pub node_modules: [PathBuf; 2],
}

pub(crate) fn install_library_taps(scratch: &Path) -> Result<InstalledTaps> {
    let folder = scratch.join("_httpmut_taps");
    for (name, text) in FILES {
        let path = folder.join(name);
        fs::create_dir_all(path.parent().unwrap_or(&folder))?;
        fs::write(path, text)?;
    }
    Ok(InstalledTaps {
        python_path: folder.join("python"),
        node_modules: ["node/fetch.cjs", "node/http.cjs"].map(|name| folder.join(name)),
    })
}
