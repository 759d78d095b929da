//! Finds the user's own files, and among them those that hold the tests.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use regex::Regex;
use walkdir::WalkDir;

use crate::execute::{Contents, folder_filter};
use crate::model::{ReadMap, called_names, test_file, test_title};

/// The paths of the files under the working folder, without those of tools and libraries.
pub(crate) fn own_files() -> impl Iterator<Item = String> {
    let foreign = folder_filter(&[Contents::ToolState, Contents::Dependencies]);
    let entries =
        WalkDir::new(".").into_iter().filter_entry(move |entry| !foreign.skips(entry)).flatten();
    entries.filter_map(|entry| Some(entry.path().strip_prefix(".").ok()?.to_str()?.to_owned()))
}

/// The files that the tests' names start with or, where a name has none, that define a function of its title.
pub(super) fn test_files(reads: &ReadMap) -> BTreeSet<Arc<str>> {
    let (mut files, mut titles) = (BTreeSet::new(), BTreeSet::new());
    for test in reads.tests() {
        match test_file(test) {
            Some(file) if files.contains(file) => {}
            Some(file) if Path::new(file).is_file() => _ = files.insert(Arc::from(file)),
            _ => titles.extend(test_title(test)),
        }
    }
    if !titles.is_empty() {
        let usual_name = Regex::new(r"(_test\.go|(Tests?|IT)\.(java|kt))$").expect("it is sound");
        let has_test = |path: &String| {
            fs::read_to_string(path)
                .is_ok_and(|text| called_names(&text).any(|name| titles.contains(name)))
        };
        files.extend(
            own_files().filter(|path| usual_name.is_match(path)).filter(has_test).map(Arc::from),
        );
    }
    files
}
