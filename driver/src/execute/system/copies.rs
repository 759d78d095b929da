//! Finds the copies that a build makes of fixtures, so that they are served and protected too.

use std::cell::LazyCell;
use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;

use anyhow::Result;
use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::environment::Environment;
use super::watch_list::WatchedPath;
use crate::build_copies::may_be_built;

impl Environment {
    /// Call after a baseline. From then on, a byte-identical copy in the working folder is served
    /// whatever its fixture is, and no write reaches it. Returns whether there are new ones.
    pub(crate) fn watch_copies(
        &self,
        skips_folder: impl Fn(&DirEntry) -> bool,
        notices: &mut Vec<String>,
    ) -> Result<bool> {
        let mut setting = (*self.setting()).clone();
        let known: HashSet<_> = setting.watched.files().map(|file| &file.path).collect();
        let files = setting.watched.files().filter(|file| file.size > 0);
        let by_size = files.into_group_map_by(|file| file.size);
        let (top, kept_folder) = (&setting.working_folder, setting.kept_folder());
        let worth_entering = |entry: &DirEntry| !skips_folder(entry);
        let walk = |layer| {
            let entries = WalkDir::new(layer).into_iter().filter_entry(worth_entering).flatten();
            entries.map(move |entry| (layer, entry.into_path()))
        };
        let (mut copies, mut seen) = (Vec::new(), HashSet::new());
        for (layer, stored) in walk(&kept_folder).chain(walk(top)) {
            let Some(status) = stored.symlink_metadata().ok().filter(fs::Metadata::is_file) else {
                continue;
            };
            let Some(sized) = by_size.get(&status.len()) else { continue };
            let inside = stored.strip_prefix(layer)?;
            let path = top.join(inside);
            if known.contains(&path) || !seen.insert(path.clone()) {
                continue;
            }
            // Outside a build folder, an old file with a fixture's name and bytes is more likely
            // another test's own.
            let (is_new, is_built) = (layer != top, may_be_built(inside));
            let plausible = |file: &&&WatchedPath| {
                file.inode != status.ino()
                    && (is_new || is_built && file.path.file_name() == path.file_name())
            };
            let bytes = LazyCell::new(|| fs::read(&stored).ok());
            let is_same = |file: &&&WatchedPath| {
                bytes.is_some() && fs::read(setting.stored(&file.path)).ok() == *bytes
            };
            let shared_end = |file: &&&WatchedPath| {
                file.path.iter().rev().zip(path.iter().rev()).take_while(|(a, b)| a == b).count()
            };
            if let Some(original) =
                sized.iter().filter(plausible).filter(is_same).max_by_key(shared_end)
            {
                copies.push((path.clone(), status, original.file));
            }
        }
        if let Some((first, ..)) = copies.first() {
            let (count, first) = (copies.len(), first.strip_prefix(top)?.display());
            notices.push(format!(
                "Copies of fixtures are served their mutants too: {count}, such as {first}."
            ));
            for (path, status, file) in &copies {
                setting.watched.add_copy(path, status, *file);
            }
            setting.table = self.write_table(&setting)?;
            self.adopt(setting);
        }
        Ok(!copies.is_empty())
    }
}
