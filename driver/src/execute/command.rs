//! The user's test command.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::system::Invocation;
use crate::exit::Exit;
use crate::schedule::TestName;

#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub name: TestName,
    pub invocation: Invocation,
}

#[derive(Clone, Debug)]
pub(crate) struct TestCommand {
    pub programs: Vec<Program>,
    /// The user's limit on one execution.
    pub timeout: Option<Duration>,
}

impl TestCommand {
    /// Each of `executables` with `words` as its arguments or, without any, `words` as the command.
    pub(crate) fn new(
        executables: &[PathBuf],
        words: &[OsString],
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let mut programs = Vec::new();
        for executable in executables {
            // A bare name is a file here before it is a program on the PATH.
            let here = Path::new(".").join(executable);
            let is_bare = executable.parent() == Some(Path::new(""));
            let path = if is_bare && here.is_file() { &here } else { executable };
            let name = executable.to_string_lossy();
            if programs.iter().all(|program: &Program| *program.name != *name) {
                programs.push(program(&name, path, words)?);
            }
        }
        match words {
            _ if !programs.is_empty() => {}
            [first, rest @ ..] => {
                let words: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
                programs.push(program(&words.join(" "), Path::new(first), rest)?);
            }
            [] => {
                return Err(Exit::Usage.because(
                    "no tests to run: give --test-exe ./my_test, or a command after `--`, \
                     as in `httpmut-drive -- pytest`",
                ));
            }
        }
        Ok(Self { programs, timeout })
    }
}

fn program(name: &str, path: &Path, args: &[OsString]) -> Result<Program> {
    if let Some(problem) = why_not_runnable(path) {
        return Err(
            Exit::Usage.because(format!("cannot run the test {}: {problem}", path.display()))
        );
    }
    let invocation = Invocation { program: path.into(), args: args.to_vec(), env: Vec::new() };
    Ok(Program { name: name.into(), invocation })
}

fn why_not_runnable(path: &Path) -> Option<String> {
    if path.parent() == Some(Path::new("")) {
        let missing = "it was not found on the PATH. Install it, or give its path.";
        return which::which(path).err().map(|_| missing.to_owned());
    }
    match std::fs::metadata(path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            Some("it does not exist. Build it first, or check the path.".to_owned())
        }
        Err(error) => Some(format!("{error}. Check the path.")),
        Ok(found) if found.is_dir() => Some("it is a folder. Name the program to run.".to_owned()),
        Ok(found) if found.permissions().mode() & 0o111 == 0 => Some(
            "it is not executable. Run `chmod +x` on it, or name its interpreter after `--`."
                .to_owned(),
        ),
        Ok(_) => None,
    }
}
