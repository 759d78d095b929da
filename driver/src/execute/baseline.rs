//! Runs the unmutated tests, and refuses those that can't be scored.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::command::TestCommand;
use super::launcher::Launcher;
use super::overrides::{Overrides, WatchedFiles};
use super::process_results::ProcessResults;
use super::runner::{self, Detected, Runner};
use super::system::{self, Cancel, Ending, Environment, FileIndex};
use crate::exit::Exit;
use crate::job_pool::JobPool;

/// A quick suite is repeated for about this long, to see whether it passes every time.
const REPEATING: Duration = Duration::from_secs(1);
/// However quick the suite is, it is repeated at most this often.
const MOST_REPEATS: usize = 48;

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
}

/// Whether the unmutated tests pass every time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Steadiness {
    Steady,
    /// They pass one at a time, but not side by side, so the run must have one job.
    Colliding,
    Flaky,
}

impl Steadiness {
    /// How many jobs the run can have, of those that were `wanted`.
    pub(crate) fn jobs(self, wanted: usize) -> usize {
        if self == Self::Colliding { 1 } else { wanted }
    }
}

impl Baseline {
    pub(super) fn take(command: &TestCommand, launcher: &mut Launcher) -> Result<Self> {
        let mut notices = Vec::new();
        if super::caches::may_compile(command) {
            launcher.environment().keep_first_build()?;
        }
        let mut detected =
            launcher.settling(&mut notices, |launcher| runner::detect(command, launcher))?;
        if detected.results.passed()
            && super::caches::watch_copies(launcher.environment(), &mut notices)?
        {
            detected =
                launcher.settling(&mut notices, |launcher| runner::detect(command, launcher))?;
        }
        let Detected { runner, results, fallback } = detected;
        if results.cancelled {
            return Err(Exit::Interrupted.because("interrupted before the first mutant"));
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
            by_shim: launcher.environment().options().intercept == system::Intercept::Shim,
            notices,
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
        Exit::Baseline.because(match why_shim_cannot_enter(command).filter(|_| self.by_shim) {
            Some(why) => format!(
                "the tests were not seen to read any fixture: {why}. \
                 --intercept seccomp serves such programs."
            ),
            None if !self.results.entered => {
                "the shim was not loaded into the tests, so no fixture was seen to be read. \
                 Run them without whatever drops LD_PRELOAD (env -i, sudo, a container)."
                    .to_owned()
            }
            None => format!(
                "the tests pass, but read no fixture: they opened none of {described}. Check that \
                 --fixtures names the files they really open, not a copy of them, and that the \
                 runner did not skip the tests or replay a cached result."
            ),
        })
    }

    /// What the user should know of the tests' side effects.
    pub(crate) fn remarks(&self, watched: &WatchedFiles) -> Vec<String> {
        side_effects(&self.results, watched).collect()
    }

    /// Repeats the tests with so many `jobs` side by side: once for each, and more if they are quick.
    pub(super) fn check_steadiness(
        &mut self,
        environment: &Environment,
        cancel: &Cancel,
        jobs: usize,
    ) -> Result<Steadiness> {
        let launcher = || Launcher::new(environment, cancel);
        let side_by_side = JobPool::new((0..jobs).map(|_| launcher()).collect())?;
        let affordable =
            crate::waits::unless_skipped(REPEATING).div_duration_f64(self.slowest) as usize;
        let count = affordable.clamp(1, MOST_REPEATS.div_ceil(jobs)) * jobs;
        if self.repeats_pass(&side_by_side, count)? {
            return Ok(Steadiness::Steady);
        }
        let serial_count = (affordable * 4).clamp(3, MOST_REPEATS);
        if jobs == 1 || !self.repeats_pass(&JobPool::new(vec![launcher()])?, serial_count)? {
            return Ok(Steadiness::Flaky);
        }
        if self.sandboxes_help(&mut launcher(), &side_by_side, count)? {
            return Ok(Steadiness::Steady);
        }
        Ok(Steadiness::Colliding)
    }

    /// Turns sandboxes on, and leaves them on if the tests then pass side by side.
    fn sandboxes_help(
        &mut self,
        launcher: &mut Launcher,
        side_by_side: &JobPool<Launcher>,
        count: usize,
    ) -> Result<bool> {
        let (environment, mut notices) = (launcher.environment(), Vec::new());
        if !environment.start_sandboxes()? {
            return Ok(false);
        }
        let alone = launcher.settling(&mut notices, |launcher| self.repeat(launcher));
        if !alone.is_ok_and(|run| run.passed()) || !self.repeats_pass(side_by_side, count)? {
            environment.stop_sandboxes()?;
            return Ok(false);
        }
        let how = environment.describe();
        self.notices.push(format!("The tests collide side by side, so they run under {how}."));
        self.notices.extend(notices);
        Ok(true)
    }

    fn repeats_pass(&mut self, jobs: &JobPool<Launcher>, count: usize) -> Result<bool> {
        let runs = jobs.map(&vec![(); count], |launcher, ()| self.repeat(launcher));
        let runs = runs.into_iter().collect::<Result<Vec<_>>>()?;
        let passed = runs.iter().filter(|run| run.passed());
        self.slowest = passed.map(|run| run.wall).fold(self.slowest, Duration::max);
        Ok(runs.iter().all(|run| run.passed() || run.cancelled))
    }

    fn repeat(&self, launcher: &mut Launcher) -> Result<ProcessResults> {
        self.runner.exact(launcher, &Overrides::nothing(), Some(self.ample_time()))
    }

    /// A time limit that only tests which hang will miss.
    pub(super) fn ample_time(&self) -> Duration {
        self.user_timeout.unwrap_or(self.slowest * 10 + Duration::from_secs(10))
    }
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
