//! Finds the copies that a build makes of fixtures, so that they are served and protected too.

use std::cell::LazyCell;
use std::collections::{HashMap, HashSet};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::time::{Duration, UNIX_EPOCH};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::stage::Stage;
use super::watched::Entry;
use crate::build_copies::may_be_built;

impl Stage {
    /// Call after a baseline. From then on, a byte-identical copy in the working folder is served
    /// whatever its fixture is, and no write reaches it. Returns whether there are new ones.
    pub(crate) fn watch_copies(&self, notices: &mut Vec<String>) -> Result<bool> {
        let mut setting = (*self.setting()).clone();
        let known: HashSet<_> = setting.watched.files().map(|file| &file.path).collect();
        let mut by_size = HashMap::<u64, Vec<&Entry>>::new();
        for file in setting.watched.files().filter(|file| file.size > 0) {
            by_size.entry(file.size).or_default().push(file);
        }
        let top = &setting.working_folder;
        let worth_entering = |it: &DirEntry| {
            ![".git", "node_modules", "site-packages"].iter().any(|name| it.file_name() == *name)
        };
        let mut copies = Vec::new();
        for found in WalkDir::new(top).into_iter().filter_entry(worth_entering).flatten() {
            let path = found.path().to_owned();
            let Some(status) = path.symlink_metadata().ok().filter(fs::Metadata::is_file) else {
                continue;
            };
            let Some(sized) = by_size.get(&status.len()).filter(|_| !known.contains(&path)) else {
                continue;
            };
            let changed = Duration::new(status.ctime() as u64, status.ctime_nsec() as u32);
            let is_new = UNIX_EPOCH + changed >= self.created;
            // Outside a build folder, an old file with a fixture's name and bytes is more likely
            // another test's own.
            let is_built = may_be_built(path.strip_prefix(top)?);
            let plausible = |file: &&&Entry| {
                file.inode != status.ino()
                    && (is_new || is_built && file.path.file_name() == path.file_name())
            };
            let bytes = LazyCell::new(|| fs::read(&path).ok());
            let is_same = |file: &&&Entry| bytes.is_some() && fs::read(&file.path).ok() == *bytes;
            let shared_end = |file: &&&Entry| {
                file.path.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a == b).count()
            };
            if let Some(original) =
                sized.iter().filter(plausible).filter(is_same).max_by_key(shared_end)
            {
                copies.push((path.clone(), original.file));
            }
        }
        if let Some((first, _)) = copies.first() {
            let (count, first) = (copies.len(), first.strip_prefix(top)?.display());
            notices.push(format!(
                "Copies of fixtures are served their mutants too: {count}, such as {first}."
            ));
            for (path, file) in &copies {
                setting.watched.add_copy(path, *file)?;
            }
            let name = format!("table-{}", setting.watched.entries.len());
            setting.table = self
                .scratch
                .write(&name, &setting.watched.encode(setting.options.allow_network)?)?;
            self.adopt(setting);
            // Their tables don't have the copies.
            while self.workspaces.take().is_some() {}
        }
        Ok(!copies.is_empty())
    }
}
