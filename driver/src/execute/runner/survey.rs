//! Finds a command's runner, from the most capable down to plain programs.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::clues::Clues;
use super::offers::RECORDS;
use super::part::Part;
use super::reports::Reports;
use super::{Survey, framework, go, googletest, junit, maven, node, programs, pytest};
use crate::execute::caches;
use crate::execute::command::TestCommand;
use crate::execute::launcher::Launcher;
use crate::execute::system::Invocation;
use crate::exit::Exit;

/// Puts a hook in a folder, and has the command take it along.
type Offer = fn(&Path, &mut Invocation) -> Result<()>;
/// Finds the processes that ran a framework's tests.
type Detect = fn(&Clues, &mut Launcher) -> Result<Vec<Part>>;

const OFFERS: &[Offer] = &[go::offer, node::offer];
const FRAMEWORKS: &[Detect] = &[go::detect, googletest::detect, node::detect, maven::detect];

pub(in crate::execute) fn survey(command: &TestCommand, launcher: &mut Launcher) -> Result<Survey> {
    if let Some(tests) = &command.extras.bazel {
        return super::bazel::survey(tests, launcher, command.timeout);
    }
    let named = command.extras.junit.as_deref().map(within_reach).transpose()?;
    let (stage, bare) = (launcher.stage(), command.staged(launcher)?);
    let plain = bare.built();
    // With a build, each process started would need its own. Listed tests are apart already.
    let is_open = command.extras.build.is_none() && command.extras.listing.is_none();
    let folder = tempfile::tempdir_in(stage.dir())?.keep();
    fs::create_dir(folder.join(RECORDS))?;
    let since = folder.metadata()?.modified()?;
    let mut offered = plain.clone();
    if let ([program], true) = (offered.programs.as_mut_slice(), is_open) {
        OFFERS.iter().try_for_each(|offer| offer(&folder, &mut program.invocation))?;
    }

    let mut earlier = None;
    if let Some(survey) = pytest::detect(&offered, launcher, &mut earlier)? {
        fs::remove_dir_all(folder.join(RECORDS))?;
        return Ok(survey);
    }
    let mut exact = earlier.map_or_else(|| programs::run_all(&offered, launcher), Ok)?;
    if !exact.passed() {
        return Ok(programs::survey(&plain, exact));
    }

    let built = stage.baseline_build();
    let clues = Clues { command: &bare, exact: &exact, since, folder: &folder, built: &built };
    let (found, mut parts) = (maven::reports(&clues), Vec::new());
    for detect in FRAMEWORKS.iter().filter(|_| is_open) {
        parts.extend(detect(&clues, launcher)?);
    }
    fs::remove_dir_all(folder.join(RECORDS))?;

    // That run has built what the tests need, as the user's own would. No later one may.
    let builds = command.extras.build.is_none() && caches::builds_in_place(&bare);
    if builds || named.is_some() {
        stage.watch_copies(launcher.notices())?;
        stage.set_builds()?;
        if found.is_none() {
            exact = programs::run_all(&plain, launcher)?;
        }
    }
    if exact.passed()
        && let Some(survey) = framework::survey(&offered, parts, found.clone(), &exact, launcher)?
    {
        return Ok(survey);
    }
    match named.or(found) {
        Some(reports) => junit::survey(&plain, reports, launcher),
        None => Ok(programs::survey(&plain, exact)),
    }
}

/// Outside the working folder no sandbox would keep the jobs' reports apart.
fn within_reach(report: &Path) -> Result<Reports> {
    let inside = report.strip_prefix(std::env::current_dir()?).unwrap_or(report);
    if inside.is_absolute() || inside.iter().any(|part| part == "..") {
        return Err(Exit::Usage.because(format!(
            "--junit {}: have the tests write their report inside the working folder, where each \
             probe gets its own",
            report.display()
        )));
    }
    Ok(Reports(vec![PathBuf::from(inside)]))
}
