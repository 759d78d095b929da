//! Finds the files that hold the tests.

use std::collections::BTreeSet;
use std::fs;
use std::sync::Arc;

use crate::language::{self, has_test_name, own_files};
use crate::model::{ReadMap, called_names, test_title};

/// The files that the tests' names lead to or, where a name leads to none, that define a function of its title.
pub(super) fn test_files(reads: &ReadMap) -> BTreeSet<Arc<str>> {
    let (mut files, mut titles) = (BTreeSet::new(), BTreeSet::new());
    for test in reads.tests() {
        match language::file_of_test(test) {
            Some(file) => _ = files.insert(Arc::from(file)),
            None => titles.extend(test_title(test)),
        }
    }
    if !titles.is_empty() {
        // Only the name counts, since a helper in a folder of tests may call a function of that title.
        let is_usual = |path: &str| language::of_file(path).is_some() && has_test_name(path);
        let has_test = |path: &String| {
            fs::read_to_string(path)
                .is_ok_and(|text| called_names(&text).any(|name| titles.contains(name)))
        };
        files.extend(own_files().filter(|path| is_usual(path)).filter(has_test).map(Arc::from));
    }
    files
}
