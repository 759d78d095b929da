//! Lets the flags be stored as the [`Identity`](crate::journal::Identity) of a run.

use std::ffi::OsStr;

use httpmut_sequence::Specification;
use serde::{Serialize, Serializer};

/// Serialises paths or arguments, which need not be UTF-8, with other bytes than ASCII escaped.
pub(super) fn escaped<'a, S: Serializer, Word: AsRef<OsStr> + 'a>(
    words: impl IntoIterator<Item = &'a Word>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let escape = |word: &Word| word.as_ref().as_encoded_bytes().escape_ascii().to_string();
    serializer.collect_seq(words.into_iter().map(escape))
}

pub(super) fn digest<S: Serializer>(
    specification: &Option<Specification>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    specification.as_ref().map(|it| format!("{:016x}", it.digest())).serialize(serializer)
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use crate::journal::Identity;
    use crate::options::{MutantSettings, Options, RunArgs};

    fn identity(line: &str) -> Identity {
        let command = RunArgs::augment_args(Command::new("run").no_binary_name(true));
        let matches = command.try_get_matches_from(line.split_whitespace()).unwrap();
        let flags = RunArgs::from_arg_matches(&matches).unwrap();
        Identity::of(&Options::resolve(flags, &MutantSettings::default(), None).unwrap()).unwrap()
    }

    #[test]
    fn a_flag_that_may_change_a_verdict_is_named_as_the_difference() {
        for flag in [
            "--schedule solo",
            "--strategy exhaustive",
            "--bazel-query //...",
            "--timeout 5",
            "--build-cmd make",
            "--reset true",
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
