//! The flags that name the tests, and the recordings that go with them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::inputs::{Inputs, Loaded};
use crate::bazel::Project;
use crate::execute::system::{Cancel, SystemArgs};
use crate::execute::{BazelTests, Build, Extras, TestCommand};
use crate::exit::Exit;
use crate::mutation::{Rules, Subject};
use crate::printable::terminal_line;
use crate::run::discovery;

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Tests")]
pub(super) struct SuiteArgs {
    /// A test program; may be repeated, and then a mutant runs only those that read its file
    #[arg(long, value_name = "EXE", num_args = 1..)]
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

    /// The JUnit XML file that the tests write, or a folder of them, to take their names from
    #[arg(long, value_name = "PATH", conflicts_with = "list_tests")]
    junit: Option<PathBuf>,

    /// The test command or, with --test-exe, the arguments of each program
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<OsString>,

    #[command(flatten)]
    pub(super) system: SystemArgs,
}

impl SuiteArgs {
    pub(super) fn command(&self) -> Result<TestCommand> {
        let extras = Extras {
            build: self.build_cmd.clone().map(Build),
            listing: self.list_tests.clone(),
            junit: self.junit.clone(),
            bazel: None,
        };
        TestCommand::new(&self.test_exe, &self.command, self.timeout, extras)
    }

    pub(super) fn has_build(&self) -> bool {
        self.build_cmd.is_some()
    }

    /// Fails if a flag names tests, or their build, since a Bazel query does that.
    pub(super) fn check_unnamed(&self) -> Result<()> {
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

    pub(super) fn of_bazel(&self, project: Arc<Project>) -> TestCommand {
        let bazel = Some(BazelTests { project, args: self.command.clone() });
        let extras = Extras { bazel, ..Extras::default() };
        TestCommand { programs: Vec::new(), timeout: self.timeout, extras }
    }

    /// The arguments that name the same tests again.
    pub(super) fn arguments(&self) -> Vec<String> {
        let programs = self.test_exe.iter().map(|path| format!("--test-exe={}", path.display()));
        let flags = [("build-cmd", &self.build_cmd), ("list-tests", &self.list_tests)];
        let flags =
            flags.iter().filter_map(|(flag, it)| Some(format!("--{flag}={}", it.as_ref()?)));
        let dashes = (!self.command.is_empty()).then(|| "--".to_owned());
        let words = self.command.iter().map(|word| word.to_string_lossy().into_owned());
        programs.chain(flags).chain(dashes).chain(words).collect()
    }

    /// The recordings under `--fixtures` or, without it, those that the tests open.
    pub(super) fn recordings(
        &self,
        inputs: &Inputs,
        rules: &Rules,
        cancel: &Cancel,
    ) -> Result<Loaded> {
        if !inputs.fixtures.is_empty() {
            return inputs.load(&inputs.fixtures, rules);
        }
        let opened =
            discovery::opened_files(&self.command()?, &self.system.stage_options(), cancel)?;
        let mut loaded = inputs.load(&opened, rules).map_err(|error| {
            Exit::Baseline.because(format!("the tests pass, but read no fixture: {error}"))
        })?;
        let is_bare = |subject: &mut Subject| {
            subject.as_recording().is_some_and(|file| file.recording().is_bare())
        };
        let bare: Vec<_> = loaded.subjects.extract_if(.., is_bare).collect();
        let suggestion = format!(
            "JSON that has no status or headers, and may be configuration. Name with --fixtures \
             the files that are responses:{}",
            listed(&bare)
        );
        if loaded.subjects.is_empty() {
            return Err(
                Exit::Baseline.because(format!("the tests open no cassette, only {suggestion}"))
            );
        }
        eprintln!("The tests open these recordings:{}", listed(&loaded.subjects));
        if !bare.is_empty() {
            eprintln!("They also open {suggestion}");
        }
        Ok(loaded)
    }
}

fn listed(subjects: &[Subject]) -> String {
    let paths = subjects.iter().map(|subject| subject.path().to_string_lossy());
    paths.map(|path| format!("\n  {}", terminal_line(&path))).collect()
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
