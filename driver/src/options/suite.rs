//! The flags that name the tests.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

use super::identity::escaped;
use crate::bazel::{BazelTests, Project};
use crate::execute::system::{EnvironmentOptions, Reset, SystemArgs};
use crate::execute::{Build, Extras, TestCommand};
use crate::exit::Exit;

#[derive(clap::Args, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
#[command(next_help_heading = "Tests")]
pub(crate) struct SuiteArgs {
    /// A test program; may be repeated, and then a mutant runs only those that read its file
    #[arg(long, value_name = "EXE", num_args = 1..)]
    #[serde(serialize_with = "escaped")]
    test_exe: Vec<PathBuf>,

    /// The limit on one execution of the tests, such as 30 or 1m [default: from the baseline]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    timeout: Option<Duration>,

    /// A shell command that builds the tests, run in a sandbox for each probe: for source mutants,
    /// and for fixtures that are compiled in
    #[arg(long, value_name = "COMMAND")]
    build_cmd: Option<String>,

    /// A shell command that prints the tests' names, one a line. Each replaces {test} in the test
    /// command
    #[arg(long, value_name = "COMMAND")]
    list_tests: Option<String>,

    /// A shell command that puts a service back, run for real before each execution of the tests and
    /// once at the end. Executions then take turns
    #[arg(long, value_name = "COMMAND")]
    #[serde(skip_serializing_if = "Option::is_none")]
    reset: Option<String>,

    /// The JUnit XML file that the tests write, or a folder of them, to take their names from
    #[arg(long, value_name = "PATH", conflicts_with = "list_tests")]
    #[serde(serialize_with = "escaped")]
    junit: Option<PathBuf>,

    /// The test command or, with --test-exe, the arguments of each program
    #[arg(last = true, value_name = "COMMAND")]
    #[serde(serialize_with = "escaped")]
    command: Vec<OsString>,

    #[command(flatten)]
    #[serde(flatten)]
    pub system: SystemArgs,
}

impl SuiteArgs {
    pub(crate) fn command(&self) -> Result<TestCommand> {
        let extras = Extras {
            build: self.build_cmd.clone().map(Build),
            listing: self.list_tests.clone(),
            junit: self.junit.clone(),
            bazel: None,
        };
        TestCommand::new(&self.test_exe, &self.command, self.timeout, extras)
    }

    pub(crate) fn environment_options(&self) -> EnvironmentOptions {
        let reset = self.reset.clone().map(|command| Arc::new(Reset::new(command, self.timeout)));
        EnvironmentOptions { reset, ..self.system.environment_options() }
    }

    pub(crate) fn has_build(&self) -> bool {
        self.build_cmd.is_some()
    }

    /// Fails if a flag names tests, or their build, since a Bazel query does that.
    pub(crate) fn check_unnamed(&self) -> Result<()> {
        if self.test_exe.is_empty()
            && !self.has_build()
            && self.list_tests.is_none()
            && self.junit.is_none()
        {
            return Ok(());
        }
        Err(Exit::Usage.because(
            "--bazel-query finds and builds the tests, so leave out --test-exe, --build-cmd, \
             --list-tests and --junit",
        ))
    }

    pub(crate) fn of_bazel(&self, project: Arc<Project>) -> TestCommand {
        let bazel = Some(BazelTests { project, args: self.command.clone() });
        let extras = Extras { bazel, ..Extras::default() };
        TestCommand { programs: Vec::new(), timeout: self.timeout, extras }
    }

    /// The arguments that name the same tests again.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let programs = self.test_exe.iter().map(|path| format!("--test-exe={}", path.display()));
        let flags = [
            ("build-cmd", &self.build_cmd),
            ("list-tests", &self.list_tests),
            ("reset", &self.reset),
        ];
        let flags =
            flags.iter().filter_map(|(flag, it)| Some(format!("--{flag}={}", it.as_ref()?)));
        let dashes = (!self.command.is_empty()).then(|| "--".to_owned());
        let words = self.command.iter().map(|word| word.to_string_lossy().into_owned());
        programs.chain(flags).chain(dashes).chain(words).collect()
    }
}

/// Seconds, or numbers with units, as in `500ms` and `1h 30m`.
pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<jiff::SignedDuration>().ok().and_then(|it| it.try_into().ok()),
    };
    // Any more would overflow the clock, and no run is that long.
    let parsed = parsed.map(|time: Duration| time.min(Duration::from_secs(u32::MAX.into())));
    parsed
        .filter(|time| !time.is_zero())
        .ok_or("expected a time above zero, such as 90, 500ms, 60s or 5m")
}
