//! Writes the start of the `replay` command that meets the same mutants as this run.

use std::ffi::OsStr;
use std::path::PathBuf;

use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

/// The flags that name the tests, which come last, and those that mean something else to `replay`.
const LEFT_OUT: &[&str] = &["test-exe", "build-cmd", "list-tests", "reset", "output", "help"];
const NAME: &str = "httpmut-drive";

/// The program's name, then each flag in `run` that the `replay` subcommand has too. `typed` is the
/// name by which the program was started.
pub(super) fn words(typed: &OsStr, replay: &Command, run: &ArgMatches) -> Vec<String> {
    let mut words = vec![program(typed)];
    for flag in replay.get_arguments() {
        let id = flag.get_id().as_str();
        let is_given = run.ids().any(|known| known == id)
            && run.value_source(id) == Some(ValueSource::CommandLine);
        let Some(long) = flag.get_long().filter(|long| is_given && !LEFT_OUT.contains(long)) else {
            continue;
        };
        if flag.get_action().takes_values() {
            let values = run.get_raw(id).into_iter().flatten();
            words.extend(values.map(|value| format!("--{long}={}", value.display())));
        } else {
            words.push(format!("--{long}"));
        }
    }
    words
}

/// The plain name if the PATH leads to this very program, and otherwise the name as it was typed.
fn program(typed: &OsStr) -> String {
    let real = |path: PathBuf| path.canonicalize().ok();
    let on_path = which::which(NAME).ok().and_then(real);
    if on_path.is_some() && on_path == std::env::current_exe().ok().and_then(real) {
        return NAME.to_owned();
    }
    typed.to_string_lossy().into_owned()
}
