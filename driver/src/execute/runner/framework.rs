//! Any test framework that is made of [`Part`]s. Its tests are started directly, past the build
//! tool or script that the user's command goes through.

use std::time::Duration;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::joining::absorb;
use super::part::Part;
use super::reports::Reports;
use super::{Orders, Runner, Survey, attribution};
use crate::execute::command::{Program, TestCommand};
use crate::execute::launcher::{Launch, Launcher};
use crate::execute::serving::Serving;
use crate::execute::system::Ending;
use crate::execute::transcript::{Opening, Transcript};
use crate::schedule::TestName;

struct Framework {
    programs: Vec<Program>,
    /// Where the exact command leaves its results, if not where its parts do.
    reports: Option<Reports>,
    parts: Vec<(Part, FxHashSet<TestName>)>,
    /// Each test's full name by its own, unless two parts have that.
    full_names: FxHashMap<TestName, Option<TestName>>,
}

/// Runs each part by itself. None if that isn't as good as the `exact` command.
pub(super) fn survey(
    command: &TestCommand,
    parts: Vec<Part>,
    reports: Option<Reports>,
    exact: &Transcript,
    launcher: &mut Launcher,
) -> Result<Option<Survey>> {
    let mut runner = Framework {
        programs: command.programs.clone(),
        reports,
        parts: Vec::new(),
        full_names: FxHashMap::default(),
    };
    let limit = exact.wall * 10 + Duration::from_secs(30);
    let mut transcript = Transcript::default();
    for part in parts {
        let Some(own) = attribution::survey(&part, launcher, limit)? else { return Ok(None) };
        let tests: FxHashSet<_> = own.tests.iter().map(|test| test.name.clone()).collect();
        for test in &tests {
            let known = runner.full_names.entry(test[part.name("").len()..].into());
            known.and_modify(|it| *it = None).or_insert(Some(test.clone()));
        }
        absorb(&mut transcript, own, |_| true);
        runner.parts.push((part, tests));
    }
    if transcript.opened.is_empty() || transcript.tests.is_empty() {
        return Ok(None);
    }

    // What no part opens is read by another step of the command, such as a compiler. But a build
    // tool that has reports of its own has only copied it.
    let seen: FxHashSet<_> = transcript.opened.iter().map(|it| it.file).collect();
    let others =
        exact.opened.iter().filter(|it| !seen.contains(&it.file) && runner.reports.is_none());
    transcript.opened.extend(others.map(|it| Opening { by: None, ..*it }));
    transcript.wall = exact.wall;
    Ok(Some(Survey { runner: Box::new(runner), transcript }))
}

impl Framework {
    /// The full name of a test that the exact command's program `at` has reported.
    fn full_name(&self, at: usize, own: &str) -> TestName {
        if self.programs.len() > 1 {
            return self.parts[at].0.name(own);
        }
        // A report adds the arguments of a parameterised test to its name.
        let mut tries = [own].into_iter().chain(own.split(['(', '[']).next());
        tries.find_map(|name| self.full_names.get(name)?.clone()).unwrap_or_else(|| own.into())
    }
}

impl Runner for Framework {
    fn name(&self) -> &'static str {
        self.parts[0].0.dialect.name
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        timeout: Option<Duration>,
    ) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        for (at, program) in self.programs.iter().enumerate() {
            let launch = Launch::fresh(&program.invocation, serving, timeout);
            let (execution, results) = match &self.reports {
                Some(reports) => reports.run(launcher, launch)?,
                None => {
                    let execution = launcher.run(&launch)?;
                    let results = (self.parts[at].0.dialect.read)(&execution);
                    (execution, results)
                }
            };
            let results = results.renamed(|own| self.full_name(at, own));
            absorb(&mut transcript, results.transcribe(&program.name, &execution), |_| true);
        }
        // Maven renews its copies of the fixtures. What the tests write shows when they run alone.
        transcript.written.retain(|_| self.reports.is_none());
        Ok(transcript)
    }

    fn some(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
    ) -> Result<Transcript> {
        let mut transcript = Transcript::default();
        for (part, own) in &self.parts {
            let ordered = orders.jobs.iter().copied().flatten();
            let mut due: Vec<_> = ordered.filter(|test| own.contains(*test)).collect();
            let mut before = usize::MAX;
            // A crash takes the later tests with it, so they get another process.
            loop {
                due.retain(|test| orders.keep_going || !is_decided(test, orders, &transcript));
                if due.is_empty() || due.len() == std::mem::replace(&mut before, due.len()) {
                    break;
                }
                let invocation = part.start(Some(&due));
                let launch = Launch::fresh(&invocation, serving, Some(orders.timeout));
                let execution = launcher.run(&launch)?;
                let ran = part.results(&execution).transcribe(&self.programs[0].name, &execution);
                let asked: FxHashSet<_> = due.iter().copied().collect();
                let done: FxHashSet<_> = ran.tests.iter().map(|test| test.name.clone()).collect();
                absorb(&mut transcript, ran, |test| asked.contains(test));
                due.retain(|test| !done.contains(*test));
                let gave_up = matches!(execution.ending, Ending::TimedOut | Ending::Cancelled);
                if gave_up || transcript.outside.is_some() {
                    return Ok(transcript);
                }
            }
        }
        Ok(transcript)
    }

    fn shares(&self) -> bool {
        true
    }
}

/// Whether another test of the same job has failed already.
fn is_decided(test: &TestName, orders: &Orders, transcript: &Transcript) -> bool {
    let has = |failed: &TestName| {
        orders.jobs.iter().any(|job| job.contains(failed) && job.contains(test))
    };
    transcript.failures().any(|failed| has(&failed.name))
}
