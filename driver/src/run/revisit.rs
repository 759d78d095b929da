//! Runs the tests, as they are now, on the recordings of an earlier run. `suggest` and `recheck` do that.

use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use httpmut_sequence::Specification;

use crate::execute::system::{Cancel, EnvironmentOptions};
use crate::execute::{self, Session, Steadiness, TestBed, TestCommand, WatchedFiles};
use crate::model::{MutantIndex, ReadMap, TargetNo, Verdicts};
use crate::plan::{self, Observer, Planner, Stop, Unwatched};
use crate::recording::Skipped;

/// How to run the tests.
pub(crate) struct TestSetup {
    pub command: TestCommand,
    /// Whether the command is the earlier run's, so that a test which it doesn't run no longer exists.
    pub is_same_command: bool,
    pub environment: EnvironmentOptions,
    pub skipped: Vec<Skipped>,
    pub specification: Option<Specification>,
    pub jobs: NonZeroUsize,
    pub cancel: Cancel,
}

pub(crate) struct Revisit<'a> {
    pub index: &'a MutantIndex,
    setup: &'a TestSetup,
    pub bed: TestBed,
    pub reads: ReadMap,
    pub jobs: usize,
    steadiness: Steadiness,
    /// Whether each target's files are as the earlier run found them.
    is_current: Vec<bool>,
}

impl<'a> Revisit<'a> {
    /// Takes the baseline. The `test_files` can later be served edited.
    pub(crate) fn start(
        index: &'a MutantIndex,
        setup: &'a TestSetup,
        test_files: impl IntoIterator<Item = PathBuf>,
    ) -> Result<Self> {
        let watched = WatchedFiles::of(index.all_targets(), &setup.skipped).and(test_files);
        let TestSetup { command, environment, cancel, .. } = setup;
        let mut bed = TestBed::start(watched.without_missing(), environment, command, cancel)?;
        let steadiness = bed.check_steadiness(setup.jobs.get())?;
        let is_current = index.all_targets().iter().map(|target| {
            let mut files = target.files().iter();
            target.as_captured().is_some()
                || files.all(|file| fs::read(&file.path).is_ok_and(|bytes| bytes == *file.bytes))
        });
        Ok(Self {
            index,
            setup,
            reads: bed.read_map(index.all_targets()),
            bed,
            jobs: steadiness.jobs(setup.jobs.get()),
            steadiness,
            is_current: is_current.collect(),
        })
    }

    /// The same tests, once the user's command has built them from the `edited` files. If it fails, the
    /// error is that of a baseline.
    pub(crate) fn rebuilt(&self, edited: Vec<(&str, String)>) -> Result<Self> {
        let TestSetup { command, environment, cancel, .. } = self.setup;
        let watched = self.bed.watched.clone();
        let mut bed = TestBed::start_edited(edited, watched, environment, command, cancel)?;
        self.bed.side_by_side.map_or(Ok(()), |known| bed.take_over(known))?;
        let (reads, is_current) = (bed.read_map(self.index.all_targets()), self.is_current.clone());
        Ok(Self { bed, reads, is_current, ..*self })
    }

    /// The mutants of a recording that has changed would be made from its old contents, and prove nothing.
    pub(crate) fn is_current(&self, target: TargetNo) -> bool {
        self.is_current[target.index()]
    }

    /// Gives `work` a planner with new workers, which goes on from `verdicts`.
    pub(crate) fn with_planner<T>(
        &self,
        verdicts: &mut Verdicts,
        observer: &mut dyn Observer,
        work: impl FnOnce(&Planner) -> Result<T, Stop>,
    ) -> Result<T> {
        let session = Session::new(self.index, &self.bed, None, crate::trace::install_hander);
        let workers = execute::workers(&session, &self.bed, self.jobs, false);
        let planner =
            Planner::new(verdicts, &session.suite, workers, (observer, &Unwatched), true)?;
        plan::take_over_flakiness(&planner, self.steadiness == Steadiness::Flaky)
            .and_then(|()| work(&planner))
            .map_err(Stop::into_error)
    }
}
