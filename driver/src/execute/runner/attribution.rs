//! Learns from unmutated runs which tests a process has, and which files each of them opens.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use crate::execute::launch::Launch;
use crate::execute::launcher::Launcher;
use crate::execute::overrides::Overrides;
use crate::execute::process_results::{Opening, ProcessResults};
use crate::execute::system::FileIndex;
use crate::language::{Reporting, TestProcess, through_shell};
use crate::model::TestName;

/// Tests are first tried in groups of this size, because most of a suite may open no recording.
const GROUP_SIZE: usize = 16;
/// Go prints a test's time in hundredths of a second.
const MOST_LOST_BY_ROUNDING: Duration = Duration::from_millis(5);

/// Runs all the tests of `process`, and gives their results. Returns `None` if they fail
/// when they are started directly.
pub(super) fn run_all(
    process: &TestProcess,
    launcher: &mut Launcher,
    timeout: Duration,
) -> Result<Option<ProcessResults>> {
    let mut results = run_unmutated(process, launcher, timeout)?;
    // The agent has now learnt that these tests need their pauses.
    if results.failures().any(|test| test.failure.as_ref().is_some_and(|it| it.has_backed_off)) {
        results = run_unmutated(process, launcher, timeout)?;
    }
    if !results.passed() {
        return Ok(None);
    }
    if let Reporting::Printed(_) = process.adapter.reporting {
        restore_rounded_times(&mut results);
        if !results.opened.is_empty() {
            attribute_by_running_alone(process, &mut results, launcher, timeout)?;
        }
    }
    Ok(Some(results))
}

fn run_unmutated(
    process: &TestProcess,
    launcher: &mut Launcher,
    timeout: Duration,
) -> Result<ProcessResults> {
    // The output goes to a file, because the launcher cuts out the middle of a long one.
    let output = tempfile::NamedTempFile::new_in(launcher.environment().dir())?;
    let script = r#"out=$1; shift; exec "$@" >"$out" 2>&1"#;
    let invocation = through_shell(script, [output.path()], &process.command_line(None));
    let mut execution =
        launcher.run(&Launch::fresh(&invocation, &Overrides::nothing(), Some(timeout)))?;
    execution.output = std::fs::read(output.path())?;
    let reported = process.results(&execution);
    Ok(reported.into_process_results(&process.full_name(""), &execution))
}

/// Shares out the time that the printed times don't account for. Most quick tests are printed as
/// taking none, which would make any number of them look cheaper than one more process.
fn restore_rounded_times(results: &mut ProcessResults) {
    let printed: Duration = results.tests.iter().map(|test| test.wall).sum();
    let share = results.wall.saturating_sub(printed) / results.tests.len().max(1) as u32;
    results.tests.iter_mut().for_each(|test| test.wall += share.min(MOST_LOST_BY_ROUNDING));
}

/// Runs each test alone to see which files it opens. A file that the process opens even when it
/// runs no test is attributed to none.
fn attribute_by_running_alone(
    process: &TestProcess,
    results: &mut ProcessResults,
    launcher: &mut Launcher,
    timeout: Duration,
) -> Result<()> {
    let mut opened_by = |tests: &[&TestName]| -> Result<BTreeSet<FileIndex>> {
        let execution =
            process.run(launcher, &Overrides::nothing(), &[tests.to_vec()], true, timeout)?;
        Ok(execution.opened().collect())
    };
    let always_opened = opened_by(&[])?;
    let names: Vec<_> = results.tests.iter().map(|test| &test.name).collect();
    let (mut attributed, mut openings) = (BTreeSet::new(), Vec::new());
    for (group, first_position) in names.chunks(GROUP_SIZE).zip((0..).step_by(GROUP_SIZE)) {
        if names.len() > GROUP_SIZE && opened_by(group)?.is_subset(&always_opened) {
            continue;
        }
        for (test, position) in group.iter().zip(first_position..) {
            for &file in opened_by(&[test])?.difference(&always_opened) {
                attributed.insert(file);
                openings.push(Opening { file, served: false, by: Some(position) });
            }
        }
    }
    results.opened.retain(|opening| !attributed.contains(&opening.file));
    results.opened.extend(openings);
    Ok(())
}
