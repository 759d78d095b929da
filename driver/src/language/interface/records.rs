//! Reads the records that hooks leave of how test processes were started. `docs/agent.md` describes them.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Adapter, FirstRun, Invocation, TestProcess};

pub(crate) const RECORDS: &str = "records";

/// These variables belong to one execution or to the parent process, so they are not replayed.
const NOT_REPLAYED: [&str; 5] = ["LD_PRELOAD", "ASAN_OPTIONS", "PWD", "OLDPWD", "_"];

/// The processes that were recorded under `kind`. If one of them ran outside the working folder,
/// where a sandbox can't follow it, none is returned.
pub(crate) fn recorded_processes(
    first_run: &FirstRun,
    kind: &str,
    adapter: &'static Adapter,
) -> Result<Vec<TestProcess>> {
    // The first run is repeated when the back end changes, so a process may be recorded twice.
    let mut processes = BTreeMap::new();
    for record in fs::read_dir(first_run.hook_folder.join(RECORDS))? {
        let record = record?;
        if !record.file_name().as_bytes().starts_with(format!("{kind}.").as_bytes()) {
            continue;
        }
        let mut start = read_strings(&record.path().join("start")).into_iter();
        let (Some(folder), Some(program)) = (start.next(), start.next()) else { continue };
        let Some(folder) = inside_working_folder(Path::new(&folder)) else {
            return first_run.give_up("its tests start outside the working folder");
        };
        let environment = read_strings(&record.path().join("environment"));
        let env = environment.iter().filter_map(|assignment| added_variable(assignment)).collect();
        let invocation = Invocation { program, args: start.collect(), env };
        // A hook may keep a copy of the program under a new name each time.
        let program = Path::new(&invocation.program);
        let name = program.file_name().filter(|_| !program.starts_with(first_run.hook_folder));
        let key = (folder.clone(), name.map(OsStr::to_owned), invocation.args.clone());
        processes.insert(key, TestProcess { adapter, label: String::new(), invocation, folder });
    }
    Ok(processes.into_values().collect())
}

fn read_strings(file: &Path) -> Vec<OsString> {
    let bytes = fs::read(file).unwrap_or_default();
    let pieces = bytes.split_inclusive(|byte| *byte == 0);
    let strings = pieces.filter_map(|piece| piece.strip_suffix(b"\0"));
    strings.map(|string| OsStr::from_bytes(string).into()).collect()
}

/// Parses `NAME=VALUE`, if the variable is one that the command added for its test process.
fn added_variable(assignment: &OsStr) -> Option<(OsString, OsString)> {
    let bytes = assignment.as_bytes();
    let equals = memchr::memchr(b'=', bytes)?;
    let name = std::str::from_utf8(&bytes[..equals]).ok()?;
    let value = OsStr::from_bytes(&bytes[equals + 1..]);
    if name.is_empty() || name.starts_with("HTTPMUT_") || NOT_REPLAYED.contains(&name) {
        return None;
    }
    let is_inherited = std::env::var_os(name).as_deref() == Some(value);
    (!is_inherited).then(|| (name.into(), value.into()))
}

/// The processes that were recorded under the names of `adapters`.
pub(crate) fn processes_of(
    first_run: &FirstRun,
    adapters: &'static [Adapter],
) -> Result<Vec<TestProcess>> {
    let mut processes = Vec::new();
    for adapter in adapters {
        processes.extend(recorded_processes(first_run, adapter.name, adapter)?);
    }
    Ok(processes)
}

/// The place inside the working folder of a path that a test reported.
pub(crate) fn inside_working_folder(path: &Path) -> Option<PathBuf> {
    path.strip_prefix(std::env::current_dir().ok()?).ok().map(PathBuf::from)
}
