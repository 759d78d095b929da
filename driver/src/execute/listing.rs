//! Turns a command with `{test}` in it into one program for each test that `--list-tests` names.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

use anyhow::Result;
use regex::bytes::{NoExpand, Regex};
use rustc_hash::FxHashSet;

use super::command::{PLACEHOLDER, Program, TestCommand};
use super::launch::Launch;
use super::launcher::Launcher;
use super::overrides::Overrides;
use super::system::{Ending, Invocation};
use crate::exit::Exit;

/// Runs `listing` as the tests will be run: after the build, and off the network.
pub(super) fn programs(
    command: &TestCommand,
    listing: &str,
    launcher: &mut Launcher,
) -> Result<Vec<Program>> {
    let pattern = &command.programs[0].invocation;
    let names = launcher.environment().dir().join("listed-tests");
    let args = ["-c", r#"/bin/sh -c "$1" >"$2""#, "httpmut", listing].map(OsString::from);
    let args = args.into_iter().chain([names.clone().into()]).collect();
    let invocation = Invocation { program: "/bin/sh".into(), args, env: pattern.env.clone() };
    let invocation = command.after_build(&invocation);
    let execution =
        launcher.run(&Launch::fresh(&invocation, &Overrides::nothing(), command.timeout))?;
    let output = String::from_utf8_lossy(&execution.output);
    match execution.ending {
        Ending::Code(0) => {}
        Ending::Cancelled => return Err(Exit::Interrupted.because("interrupted")),
        _ => {
            return Err(Exit::Usage.because(format!(
                "--list-tests failed: `{listing}` must print the tests' names, one a line, and \
                 exit with 0. Its output:\n\n{}",
                output.trim_end()
            )));
        }
    }

    let (text, mut seen) = (std::fs::read(names)?, FxHashSet::default());
    let names = text.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
    let names = names.filter(|name| !name.is_empty() && seen.insert(*name));
    let placeholder = Regex::new(&regex::escape(PLACEHOLDER))?;
    let programs = names.map(|name| {
        let fill = |word: &OsString| {
            OsString::from_vec(placeholder.replace_all(word.as_bytes(), NoExpand(name)).into())
        };
        let (program, args) = (fill(&pattern.program), pattern.args.iter().map(fill).collect());
        let invocation = Invocation { program, args, env: pattern.env.clone() };
        Program { name: String::from_utf8_lossy(name).into(), invocation }
    });
    let programs: Vec<_> = programs.collect();
    if programs.is_empty() {
        return Err(Exit::Usage.because(format!(
            "--list-tests named no test: `{listing}` must print their names to standard output"
        )));
    }
    Ok(programs)
}
