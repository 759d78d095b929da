//! The user's test command.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::build::Build;
use super::system::Invocation;
use crate::bazel::BazelTests;
use crate::exit::Exit;
pub(super) use crate::language::Program;

/// Stands for a test's name in a command that goes with `--list-tests`.
pub(super) const PLACEHOLDER: &str = "{test}";

#[derive(Clone, Debug)]
pub(crate) struct TestCommand {
    pub programs: Vec<Program>,
    /// The user's limit on one execution.
    pub timeout: Option<Duration>,
    pub extras: Extras,
}

/// The flags that describe the tests, other than the command that starts them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Extras {
    pub build: Option<Build>,
    /// A shell command that prints the tests' names.
    pub listing: Option<String>,
    /// A JUnit XML file that the tests write, or a folder of them.
    pub junit: Option<PathBuf>,
    /// If this is set the command has no programs, since the Bazel runner finds them.
    pub bazel: Option<BazelTests>,
}

impl TestCommand {
    /// The words of the first program and of `--build-cmd`, among which a build tool may be named.
    pub(super) fn words(&self) -> String {
        let program = self.programs.first().map(|program| program.invocation.words());
        let build = self.extras.build.as_ref().map(|build| build.0.clone());
        Vec::from_iter(program.into_iter().chain(build)).join(" ")
    }

    /// Each of `executables` with `words` as its arguments or, without any, `words` as the command.
    pub(crate) fn new(
        executables: &[PathBuf],
        words: &[OsString],
        timeout: Option<Duration>,
        extras: Extras,
    ) -> Result<Self> {
        check_placeholder(executables, words, &extras)?;
        let is_built = extras.build.is_some();
        let program = |name: &str, path: &Path, args| program(name, path, args, is_built);
        let mut programs = Vec::new();
        for executable in executables {
            // A bare name is a file here before it is a program on the PATH.
            let here = Path::new(".").join(executable);
            let is_bare = is_bare(executable);
            let is_here = here.is_file() || is_built && which::which(executable).is_err();
            let path = if is_bare && is_here { &here } else { executable };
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
        Ok(Self { programs, timeout, extras })
    }

    /// The command with the build, if there is one, before each program.
    pub(super) fn built(&self) -> Self {
        let mut built = self.clone();
        for program in &mut built.programs {
            program.invocation = self.after_build(&program.invocation);
        }
        built
    }

    pub(super) fn after_build(&self, tests: &Invocation) -> Invocation {
        self.extras.build.as_ref().map_or_else(|| tests.clone(), |build| build.before(tests))
    }
}

fn check_placeholder(executables: &[PathBuf], words: &[OsString], extras: &Extras) -> Result<()> {
    let has_placeholder = words.iter().any(|word| word.to_string_lossy().contains(PLACEHOLDER));
    let problem = match (extras.listing.is_some(), has_placeholder) {
        (true, false) => "--list-tests needs {test} in the command, as in `-- ./run-tests {test}`",
        (true, true) if executables.len() > 1 => "--list-tests goes with one --test-exe at most",
        (false, true) => "the command has {test} in it: give --list-tests to name the tests",
        _ => return Ok(()),
    };
    Err(Exit::Usage.because(problem))
}

/// A program that `is_built` need not exist yet.
fn program(name: &str, path: &Path, args: &[OsString], is_built: bool) -> Result<Program> {
    let is_known = !is_built && !path.to_string_lossy().contains(PLACEHOLDER);
    if let Some(problem) = why_not_runnable(path).filter(|_| is_known) {
        return Err(
            Exit::Usage.because(format!("cannot run the test {}: {problem}", path.display()))
        );
    }
    let invocation = Invocation { program: path.into(), args: args.to_vec(), env: Vec::new() };
    Ok(Program { name: name.into(), invocation })
}

/// Whether a shell would look for `path` on the PATH.
fn is_bare(path: &Path) -> bool {
    !path.as_os_str().as_encoded_bytes().contains(&b'/')
}

fn why_not_runnable(path: &Path) -> Option<String> {
    if is_bare(path) {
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
