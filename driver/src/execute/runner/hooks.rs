//! Injects hooks through the environment, and reads the records that they leave.
//!
//! A hook that finds itself in a test process makes a folder `records/KIND.RANDOM` in the hook
//! folder, if `records` exists. It writes two files there, each a list of strings that end in NUL:
//! `start` has the working folder, the program and its arguments, and `environment` has the
//! variables as `NAME=VALUE`.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use anyhow::Result;

use super::first_run::FirstRun;
use super::test_process::{Adapter, TestProcess};
use crate::execute::system::{Invocation, inside_working_folder};
use crate::injected::{Injected, stand_ins};

pub(super) const RECORDS: &str = "records";
const PYTHON_STAND_INS: &str = "python-stand-ins";

/// These variables belong to one execution or to the parent process, so they are not replayed.
const NOT_REPLAYED: [&str; 6] =
    ["LD_PRELOAD", "ASAN_OPTIONS", "NODE_TEST_CONTEXT", "PWD", "OLDPWD", "_"];

/// The value that the invocation itself gives to a variable.
pub(super) fn variable<'a>(invocation: &'a Invocation, name: &str) -> Option<&'a OsString> {
    invocation.env.iter().rfind(|(key, _)| key == name).map(|(_, value)| value)
}

/// Adds `words` to the variable `name`, after what the user has in it.
pub(super) fn append(invocation: &mut Invocation, name: &str, words: &str) {
    let given = variable(invocation, name).cloned();
    let mut value = given.or_else(|| std::env::var_os(name)).unwrap_or_default();
    value.push(" ");
    value.push(words);
    invocation.env.push((name.into(), value));
}

/// Puts `first` before the other entries of the list in the variable `name`.
pub(super) fn prepend(invocation: &mut Invocation, name: &str, first: &Path, separator: &str) {
    let given = variable(invocation, name).cloned().or_else(|| std::env::var_os(name));
    let mut value = OsString::from(first);
    if let Some(others) = given.filter(|others| !others.is_empty()) {
        value.push(separator);
        value.push(others);
    }
    invocation.env.push((name.into(), value));
}

/// Has every Node process load `module` first.
pub(super) fn preload_in_node(invocation: &mut Invocation, module: &Path) -> Result<()> {
    let option = format!("--require {}", serde_json::to_string(module)?);
    append(invocation, "NODE_OPTIONS", &option);
    // `injected/stand_in` puts these back if a script replaces the options.
    append(invocation, "HTTPMUT_NODE_OPTIONS", &option);
    Ok(())
}

/// Whether Python could be started with another `PYTHONPATH`, and nothing would put httpmut's part back.
/// A command that starts Python itself has `_httpmut_wrappers.py` for that.
fn needs_python_stand_ins(invocation: &Invocation) -> bool {
    let is_started = |name: &String| Path::new(&invocation.program).ends_with(name);
    let path = variable(invocation, "PATH").map(std::env::split_paths);
    let has_them = path.into_iter().flatten().any(|entry| entry.ends_with(PYTHON_STAND_INS));
    !has_them && !stand_ins::python_programs().iter().any(is_started)
}

impl Invocation {
    /// Has every Python and Node process load `code` first.
    pub(in crate::execute) fn load_first(&mut self, code: &Injected) -> Result<()> {
        prepend(self, "PYTHONPATH", &code.python_path, ":");
        prepend(self, "HTTPMUT_PYTHONPATH", &code.python_path, ":");
        if needs_python_stand_ins(self) {
            let folder = code.python_path.with_file_name(PYTHON_STAND_INS);
            stand_ins::write(&folder, &stand_ins::python_programs())?;
            prepend(self, "PATH", &folder, ":");
        }
        code.node_modules.iter().try_for_each(|module| preload_in_node(self, module))
    }
}

/// The processes that were recorded under `kind`. If one of them ran outside the working folder,
/// where a sandbox can't follow it, none is returned.
pub(super) fn recorded_processes(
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
pub(super) fn processes_of(
    first_run: &FirstRun,
    adapters: &'static [Adapter],
) -> Result<Vec<TestProcess>> {
    let mut processes = Vec::new();
    for adapter in adapters {
        processes.extend(recorded_processes(first_run, adapter.name, adapter)?);
    }
    Ok(processes)
}
