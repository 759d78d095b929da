//! Asks git what changed since a commit.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::process::Command;

use crate::journal::is_in_cache;

/// Each changed file, by its path from the working folder, with the id of its earlier contents
/// unless it is new.
pub(super) struct Difference(BTreeMap<PathBuf, Option<String>>);

impl Difference {
    /// What differs from the commit at which this branch left `reference`, committed or not.
    pub(super) fn since(reference: &str) -> Result<Self, String> {
        let line = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim().to_owned();
        let named = format!("{reference}^{{commit}}");
        let commit = line(git(&["rev-parse", "--verify", "--end-of-options", &named])?);
        // Without a common ancestor, as in a shallow clone, every difference counts.
        let base = git(&["merge-base", &commit, "HEAD"]).map_or(commit, line);
        let prefix = git(&["rev-parse", "--show-prefix"])?;
        let working = Path::new(OsStr::from_bytes(prefix.strip_suffix(b"\n").unwrap_or(&prefix)));
        let from_here = |name: &[u8]| relative(Path::new(OsStr::from_bytes(name)), working);

        let mut files = BTreeMap::new();
        let untracked =
            git(&["ls-files", "--others", "--exclude-standard", "--full-name", "-z", ":/"])?;
        files.extend(fields(&untracked).map(|name| (from_here(name), None)));
        let flags = ["--raw", "--no-abbrev", "--no-renames", "--no-relative", "-z"];
        let tracked = git(&[&["diff"], &flags[..], &[&base, "--"]].concat())?;
        // Each file has two fields: ":OLD_MODE NEW_MODE OLD_ID NEW_ID STATUS", and its name.
        let mut tracked = fields(&tracked);
        while let (Some(header), Some(name)) = (tracked.next(), tracked.next()) {
            let header = String::from_utf8_lossy(header);
            let old_id =
                header.split(' ').nth(2).filter(|id| id.bytes().any(|digit| digit != b'0'));
            files.insert(from_here(name), old_id.map(str::to_owned));
        }
        files.retain(|path, _| !is_in_cache(path));
        Ok(Self(files))
    }

    pub(super) fn paths(&self) -> BTreeSet<PathBuf> {
        self.0.keys().cloned().collect()
    }

    /// The contents that `path` had at the commit, or `None` if it is new or unchanged.
    pub(super) fn old_contents(&self, path: &Path) -> Result<Option<Vec<u8>>, String> {
        let id = self.0.get(path).and_then(Option::as_deref);
        id.map(|id| git(&["cat-file", "blob", id])).transpose()
    }
}

fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// The way from `folder` to `path`, which are both given from the top of the checkout.
fn relative(path: &Path, folder: &Path) -> PathBuf {
    let common = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(common).map(|_| Component::ParentDir);
    up.chain(path.components().skip(common)).collect()
}

fn git(arguments: &[&str]) -> Result<Vec<u8>, String> {
    let output = Command::new("git").args(arguments).output();
    let output = output.map_err(|error| format!("cannot run git: {error}"))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(format!("git says {:?}", String::from_utf8_lossy(&output.stderr).trim())),
    }
}
