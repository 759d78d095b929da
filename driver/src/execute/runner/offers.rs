//! Hooks that are offered to every command, since `npm test` or `make check` doesn't show what it
//! starts. A hook that is taken up leaves a record of how its process was started.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;

use super::clues::Clues;
use super::part::{Dialect, Part};
use crate::execute::system::{Invocation, inside_working_folder};

/// Variables that belong to one execution, or to the process that started the tests.
const FLEETING: [&str; 6] =
    ["LD_PRELOAD", "ASAN_OPTIONS", "NODE_TEST_CONTEXT", "PWD", "OLDPWD", "_"];

pub(super) const RECORDS: &str = "records";

/// Adds `words` to the variable `name`, after what the user has in it.
pub(super) fn append(invocation: &mut Invocation, name: &str, words: &str) {
    let given = invocation.env.iter().rfind(|it| it.0 == name).map(|it| it.1.clone());
    let mut value = given.or_else(|| std::env::var_os(name)).unwrap_or_default();
    value.push(" ");
    value.push(words);
    invocation.env.push((name.into(), value));
}

/// The parts that were recorded under `kind`. None at all if one ran outside the working folder,
/// where a sandbox couldn't follow it.
pub(super) fn recorded(clues: &Clues, kind: &str, dialect: &'static Dialect) -> Result<Vec<Part>> {
    let mut parts = BTreeMap::new();
    for record in fs::read_dir(clues.folder.join(RECORDS))? {
        let record = record?;
        if !record.file_name().as_bytes().starts_with(format!("{kind}.").as_bytes()) {
            continue;
        }
        let mut start = words(&record.path().join("start")).into_iter();
        let (Some(folder), Some(program)) = (start.next(), start.next()) else { continue };
        let Some(folder) = inside_working_folder(Path::new(&folder)) else {
            return Ok(Vec::new());
        };
        let env = words(&record.path().join("environment"));
        let env = env.iter().filter_map(|it| added_variable(it)).collect();
        let invocation = Invocation { program, args: start.collect(), env };
        // A baseline may have been run more than once.
        let key = (folder.clone(), invocation.args.clone());
        parts.insert(key, Part { dialect, label: String::new(), invocation, folder });
    }
    Ok(parts.into_values().collect())
}

fn words(file: &Path) -> Vec<OsString> {
    let bytes = fs::read(file).unwrap_or_default();
    let words = bytes.split_inclusive(|byte| *byte == 0).filter_map(|it| it.strip_suffix(b"\0"));
    words.map(|word| OsStr::from_bytes(word).into()).collect()
}

fn added_variable(assignment: &OsStr) -> Option<(OsString, OsString)> {
    let (name, value) =
        assignment.as_bytes().split_at(memchr::memchr(b'=', assignment.as_bytes())?);
    let (name, value) = (std::str::from_utf8(name).ok()?, OsStr::from_bytes(&value[1..]));
    let is_own = !name.is_empty() && !name.starts_with("HTTPMUT_") && !FLEETING.contains(&name);
    (is_own && std::env::var_os(name).as_deref() != Some(value))
        .then(|| (name.into(), value.into()))
}
