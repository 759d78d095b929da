//! Learns the secrets in environments and command lines.

use std::ffi::OsString;
use std::fs;

use super::learn;
use super::names::names_the_secret_itself;
use crate::language::all;
use crate::process_environment;

/// Learns from this process's environment, from its `arguments`, which have the test command, and
/// from the `.env` files that tests often load.
pub(crate) fn learn_from_start(arguments: &[OsString]) {
    for (name, value) in std::env::vars_os() {
        variable(&name.to_string_lossy(), &value.to_string_lossy());
    }
    let words = arguments.iter().map(|word| word.to_string_lossy().into_owned());
    command(&Vec::from_iter(words));

    let files = fs::read_dir(".").into_iter().flatten().flatten().map(|entry| entry.path());
    let mut files = Vec::from_iter(files.filter(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        (name == ".env" || name.starts_with(".env.")) && path.is_file()
    }));
    files.sort();
    for text in files.iter().filter_map(|path| fs::read_to_string(path).ok()) {
        for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let name = name.split_whitespace().next_back().unwrap_or_default();
            let value = value.split(" #").next().unwrap_or_default();
            variable(name, value.trim().trim_matches(['"', '\'']));
        }
    }
}

/// Learns from the environment that a test's `process` has now.
pub(crate) fn learn_from_process(process: i32) {
    for entry in process_environment::entries(process) {
        if let Some((name, value)) = entry.split_once('=') {
            variable(name, value);
        }
    }
}

fn variable(name: &str, value: &str) {
    // The shell's working folders only look like passwords, as may the parameters in a test's name.
    if !matches!(name, "PWD" | "OLDPWD")
        && all(|language| language.test_variables).all(|known| known != name)
    {
        learn::named(name, value);
    }
}

/// Learns from `NAME=value`, `--name=value`, `--name value` and `Name: value`, also in a word that
/// is itself a line for a shell.
fn command(words: &[String]) {
    for (position, word) in words.iter().enumerate() {
        let assigned = word.split_once('=').or_else(|| word.split_once(": "));
        let assigned = assigned.filter(|(name, _)| !name.contains(char::is_whitespace));
        let inner = shlex::split(word).filter(|inner| inner.len() > 1);
        match (assigned, words.get(position + 1)) {
            (Some((name, value)), _) => {
                command(&inner.unwrap_or_default());
                variable(name, value.trim_end_matches(';'));
                if value.contains('=') {
                    command(&[value.to_owned()]);
                }
            }
            (None, Some(next)) if word.starts_with('-') && names_the_secret_itself(word) => {
                // The flag may be a switch, and the next word another argument.
                if !next.starts_with('-') {
                    learn::perhaps_secret("argument", next);
                }
            }
            (None, _) => match inner {
                Some(inner) => command(&inner),
                None => learn::inside("argument", word),
            },
        }
    }
}
