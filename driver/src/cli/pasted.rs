//! Finds the words with which `replay` meets the same mutants as this run.

use std::path::Path;

use clap::CommandFactory;
use clap::parser::ValueSource;

use super::{Cli, settings, with_subcommand};

/// The flags that name the tests, and those that mean something else to `replay`.
const ELSEWHERE: &[&str] = &["test-exe", "build-cmd", "list-tests", "output", "help"];
const NAME: &str = "httpmut-drive";

/// This program, then each flag of the run that `replay` has too, but for those that name tests.
pub(super) fn replay_words() -> Vec<String> {
    [program()]
        .into_iter()
        .chain(flags("replay", |it| !ELSEWHERE.contains(&it)).unwrap_or_default())
        .collect()
}

/// The flags of this run that may change a verdict, though the mutants and the tests are the same.
pub(super) fn conditions() -> Vec<String> {
    let is_one = |flag: &str| {
        ["timeout", "junit", "allow-network", "memory-limit", "kill-matrix"].contains(&flag)
    };
    flags("run", is_one).unwrap_or_default()
}

fn program() -> String {
    let real = |path: &Path| path.canonicalize().ok();
    let found = which::which(NAME).ok().and_then(|path| real(&path));
    let is_on_path =
        found.is_some() && found == std::env::current_exe().ok().and_then(|it| real(&it));
    let typed = std::env::args_os().next().filter(|_| !is_on_path);
    typed.map_or(NAME.to_owned(), |word| word.to_string_lossy().into_owned())
}

/// The flags of this run that are `wanted`, and that the subcommand `of` has.
fn flags(of: &str, wanted: fn(&str) -> bool) -> Option<Vec<String>> {
    let mut command = Cli::command();
    let (arguments, _) = settings::apply(&command, with_subcommand(&command)).ok()?;
    let matches = command.clone().try_get_matches_from(arguments).ok()?;
    let given = matches.subcommand_matches("run")?;
    command.build();
    let run = command.find_subcommand("run")?;
    let mut flags = Vec::new();
    for flag in command.find_subcommand(of)?.get_arguments() {
        let id = flag.get_id().as_str();
        let Some(long) = flag.get_long().filter(|it| wanted(it)) else {
            continue;
        };
        if !run.get_arguments().any(|it| it.get_id() == id)
            || given.value_source(id) != Some(ValueSource::CommandLine)
        {
            continue;
        }
        match flag.get_action().takes_values() {
            true => flags.extend(given.get_raw(id)?.map(|it| format!("--{long}={}", it.display()))),
            false => flags.push(format!("--{long}")),
        }
    }
    Some(flags)
}
