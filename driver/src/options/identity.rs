//! The options that must be the same for one run's verdicts to hold in another.

use std::ffi::OsStr;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};

/// The value of each option that may change a verdict, by the option's name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Identity(Map<String, Value>);

impl Identity {
    pub(super) fn of(options: &impl Serialize) -> Result<Self> {
        let stored = serde_json::to_value(options).and_then(|mut json| {
            crate::secrets::conceal_json(&mut json, &|_| true);
            serde_json::from_value(json)
        });
        stored.context("cannot record the options of the run")
    }

    /// The first option that differs, in words that go before "changed", such as "--timeout has".
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        let mut names = self.0.keys().chain(other.0.keys());
        let name = names.find(|name| self.0.get(*name) != other.0.get(*name))?;
        Some(match name.as_str() {
            "rules" | "operators" => "the operators or the seed have".to_owned(),
            "mutants" => "the choice of mutants has".to_owned(),
            "command" | "test-exe" => "the test command has".to_owned(),
            flag => format!("--{} has", flag.replace('_', "-")),
        })
    }
}

/// Serialises paths or arguments, which need not be UTF-8, with other bytes than ASCII escaped.
pub(super) fn escaped<'a, S: Serializer, Word: AsRef<OsStr> + 'a>(
    words: impl IntoIterator<Item = &'a Word>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let escape = |word: &Word| word.as_ref().as_encoded_bytes().escape_ascii().to_string();
    serializer.collect_seq(words.into_iter().map(escape))
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use crate::options::{Identity, MutantSettings, Options, RunArgs};

    fn identity(line: &str) -> Identity {
        let command = RunArgs::augment_args(Command::new("run").no_binary_name(true));
        let matches = command.try_get_matches_from(line.split_whitespace()).unwrap();
        let flags = RunArgs::from_arg_matches(&matches).unwrap();
        Options::resolve(flags, &MutantSettings::default(), None).unwrap().identity().unwrap()
    }

    #[test]
    fn a_flag_that_may_change_a_verdict_is_named_as_the_difference() {
        for flag in [
            "--schedule solo",
            "--strategy exhaustive",
            "--bazel-query //...",
            "--timeout 5",
            "--build-cmd make",
            "--junit report.xml",
            "--intercept seccomp",
            "--memory-limit 1G",
            "--allow-network",
            "--kill-matrix",
        ] {
            let name = flag.split(' ').next().unwrap();
            assert_eq!(identity(flag).difference(&identity("")), Some(format!("{name} has")));
        }
        for flag in ["--seed 1", "--preset graphql", "--ignore-path /a", "--test-exe a", "-- a"] {
            assert!(identity(flag).difference(&identity("")).is_some(), "{flag}");
        }
    }

    #[test]
    fn spelling_and_flags_that_change_no_verdict_make_no_difference() {
        let other = "--timeout 1m --schedule auto -j3 --time-budget 5s --output o --resume \
                     --min-score 5 --fixtures data";
        assert_eq!(identity("--timeout 60").difference(&identity(other)), None);
    }
}
