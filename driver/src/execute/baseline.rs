//! Runs the unmutated tests, and refuses those that can't be scored.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::command::TestCommand;
use super::companion::Companion;
use super::launcher::Launcher;
use super::overrides::WatchedFiles;
use super::process_results::ProcessResults;
use super::runner::{self, Detected, FirstLook, Runner};
use super::system::{self, Ending, FileIndex};
use crate::exit::Exit;

/// With the tracer in them, the tests may take this many times as long.
const SLOWDOWN_BY_TRACER: u32 = 30;

pub(crate) struct Baseline {
    pub(super) runner: Box<dyn Runner>,
    pub results: ProcessResults,
    pub(super) user_timeout: Option<Duration>,
    /// Whether the back end is the shim, which misses the opens of Go and static programs.
    by_shim: bool,
    /// The longest that the exact command was seen to take.
    pub slowest: Duration,
    /// What the user is told of changes to the back end that the tests turned out to need.
    pub notices: Vec<String>,
    pub(super) first_look: FirstLook,
}

impl Baseline {
    /// The `companion` is dropped if it may have disturbed the tests, which then run again alone.
    pub(super) fn take(
        command: &TestCommand,
        launcher: &mut Launcher,
        companion: &mut Option<Companion>,
    ) -> Result<Self> {
        let (mut notices, mut look) = (Vec::new(), FirstLook::default());
        let (environment, cancel) = (launcher.environment(), launcher.cancel());
        if super::caches::may_compile(command) {
            environment.keep_first_build()?;
        }
        let mut detect = |notices: &mut _, companion: Option<&mut Companion>, look: &mut _| {
            launcher
                .settling(notices, |launcher| runner::detect(command, launcher, companion, look))
        };
        let mut detected = detect(&mut notices, companion.as_mut(), &mut look)?;
        companion.take_if(|companion| !companion.is_running());
        let limit = traced_time(detected.results.wall);
        let is_suspect = |companion: &mut Companion| {
            !detected.results.passed() || companion.may_have_met(&look.results, cancel, limit)
        };
        if companion.take_if(is_suspect).is_some() && !detected.results.cancelled {
            tracing::debug!("the traced run may have disturbed the baseline, which is taken again");
            detected = detect(&mut notices, None, &mut look)?;
        }
        if detected.results.passed() && super::caches::watch_copies(environment, &mut notices)? {
            detected = detect(&mut notices, None, &mut look)?;
        }
        let Detected { runner, mut results, fallback } = detected;
        results.collections.clear();
        if results.cancelled {
            return Err(interrupted());
        }
        if let Some(error) = &results.error {
            let why = format!("interception failed in the unmutated tests: {error}");
            return Err(Exit::Baseline.because(why));
        }
        if !results.passed() {
            return Err(Exit::Baseline.because(why_it_failed(command, &results)));
        }
        notices.extend(fallback.map(|why| fallback_notice(why, &results)));
        Ok(Self {
            runner,
            slowest: results.wall,
            results,
            user_timeout: command.timeout,
            by_shim: environment.options().intercept == system::Intercept::Shim,
            notices,
            first_look: look,
        })
    }

    pub(crate) fn runner(&self) -> &'static str {
        self.runner.name()
    }

    pub(crate) fn opened(&self) -> BTreeSet<FileIndex> {
        self.results.opened.iter().map(|opening| opening.file).collect()
    }

    /// The error for tests that opened none of the recordings, which are `described`.
    pub(crate) fn read_nothing(&self, command: &TestCommand, described: &str) -> anyhow::Error {
        Exit::Baseline.because(self.why_nothing_was_read(command).unwrap_or_else(|| {
            format!(
                "the tests pass, but read no fixture: they opened none of {described}. Check that \
                 --fixtures names the files they really open, not a copy of them, and that the \
                 runner did not skip the tests or replay a cached result."
            )
        }))
    }

    /// Why the tests may have opened files that httpmut did not see them open, if there is a reason.
    pub(crate) fn why_nothing_was_read(&self, command: &TestCommand) -> Option<String> {
        match why_shim_cannot_enter(command).filter(|_| self.by_shim) {
            Some(why) => Some(format!(
                "the tests were not seen to read any fixture: {why}. \
                 --intercept seccomp serves such programs."
            )),
            None => (!self.results.entered).then(|| {
                "the shim was not loaded into the tests, so no fixture was seen to be read. \
                 Run them without whatever drops LD_PRELOAD (env -i, sudo, a container)."
                    .to_owned()
            }),
        }
    }

    /// What the user should know of the tests' side effects.
    pub(crate) fn remarks(&self, watched: &WatchedFiles) -> Vec<String> {
        side_effects(&self.results, watched).collect()
    }

    /// A time limit that only tests which hang will miss.
    pub(super) fn ample_time(&self) -> Duration {
        self.user_timeout.unwrap_or(self.slowest * 10 + Duration::from_secs(10))
    }
}

/// The error for an interrupt that comes while the unmutated tests run.
pub(super) fn interrupted() -> anyhow::Error {
    Exit::Interrupted.because("interrupted before the first mutant")
}

/// A time limit for the tests under the tracer. The user's own is for tests that run at their `plain` speed.
pub(super) fn traced_time(plain: Duration) -> Duration {
    plain * SLOWDOWN_BY_TRACER + Duration::from_secs(10)
}

/// Says `why` every probe runs the whole command and, as far as its `results` tell, what that costs.
fn fallback_notice(why: &str, results: &ProcessResults) -> String {
    let in_tests: Duration = results.tests.iter().map(|test| test.wall).sum();
    let cost = match results.tests.len() as u32 {
        count @ 2.. if !in_tests.is_zero() => {
            let times = results.wall.div_duration_f64(in_tests / count);
            format!("{times:.0} times what one of its tests takes on average")
        }
        _ => "however few of its tests read the changed response".to_owned(),
    };
    format!(
        "Every probe runs the whole command, because {why}. That takes {:.2?}, {cost}.",
        results.wall
    )
}

/// The connections that were refused, and the writes that were kept from the disk.
pub(super) fn side_effects<'a>(
    results: &'a ProcessResults,
    watched: &'a WatchedFiles,
) -> impl Iterator<Item = String> + 'a {
    let refused = results.refused.iter().map(|address| refusal(address));
    refused.chain(results.written.iter().map(|file| {
        format!(
            "The tests tried to change {}, which was left as it is.",
            watched.path(*file).display()
        )
    }))
}

pub(super) fn refusal(address: &str) -> String {
    format!("A connection to {address} was refused; --allow-network would let it through.")
}

/// Why the shim cannot enter one of the command's programs, if it cannot.
fn why_shim_cannot_enter(command: &TestCommand) -> Option<String> {
    command.programs.iter().find_map(|program| {
        let path = Path::new(&program.invocation.program);
        system::explain_unentered(&which::which(path).unwrap_or_else(|_| path.to_owned()))
    })
}

fn why_it_failed(command: &TestCommand, results: &ProcessResults) -> String {
    if super::build::has_failed(&results.output) {
        let output = String::from_utf8_lossy(&results.output);
        return format!(
            "the build fails unmutated, so nothing can be scored. Its output:\n\n{}\n\n\
             Make --build-cmd succeed in this folder, and run again.",
            output.trim_end()
        );
    }
    let ending = results.failures().find_map(|test| test.failure.as_ref()?.ending);
    let names: Vec<&str> = results.failures().map(|test| &*test.name).take(3).collect();
    let mut text = format!("the tests fail unmutated ({})", names.join(", "));
    match ending {
        Some(Ending::Code(code)) => text += &format!(", with exit code {code}"),
        Some(Ending::Signal(signal)) => text += &format!(", killed by signal {signal}"),
        Some(Ending::TimedOut) => text += ", by taking longer than --timeout",
        Some(Ending::Cancelled) | None => {}
    }
    text += ", so nothing can be scored. Their output:\n\n";
    text += String::from_utf8_lossy(&results.output).trim_end();
    text += "\n\n";
    text += &match (results.refused.first(), why_shim_cannot_enter(command)) {
        (Some(address), _) => format!(
            "A connection to {address} was refused. Record that request, or give --allow-network."
        ),
        (None, Some(why)) if !results.entered => why,
        _ => "Make the tests pass, or leave out the failing ones, and run again.".to_owned(),
    };
    text
}
