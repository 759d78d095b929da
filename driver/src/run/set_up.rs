//! The one test bed of a run. Whatever needs the tests first starts it, and the others go on with it.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{discovery, sources};
use crate::execute::system::{Cancel, EnvironmentOptions};
use crate::execute::{TestBed, TestCommand, WatchedFiles};
use crate::exit::Exit;
use crate::load::Loader;
use crate::model::MutantIndex;
use crate::options::SuiteArgs;
use crate::recording::Skipped;
use crate::trace::{self, Trace};

pub(crate) struct SetUp<'a> {
    pub command: TestCommand,
    cancel: &'a Cancel,
    pub jobs: usize,
    /// Whether the trace will be needed, so that it is worth taking beside the baseline.
    pub(super) will_trace: bool,
    /// What the unmutated tests take, once they have passed.
    pub time_of_tests: Option<Duration>,
    pub(super) asks_for_capture: bool,
    /// The files of which `--since` or `--incremental` will ask who opens them.
    pub(super) changed_files: Vec<PathBuf>,
    pub(super) bed: Option<TestBed>,
    pub(super) trace: Option<Trace>,
    environment: EnvironmentOptions,
}

/// The tests: Bazel's, or those that `suite` names.
pub(crate) fn test_command(loader: &Loader, suite: &SuiteArgs) -> Result<TestCommand> {
    if loader.sources.is_bazel() {
        suite.check_unnamed()?;
    }
    if let Some(project) = loader.project()? {
        return Ok(suite.of_bazel(Arc::clone(project)));
    }
    if !loader.sources.src_file.is_empty() && !suite.has_build() {
        return Err(Exit::Usage.because(
            "--src-file needs --build-cmd, or a mutant that doesn't compile would look killed. \
             For example: --build-cmd 'make my_test' --test-exe ./my_test",
        ));
    }
    suite.command()
}

impl<'a> SetUp<'a> {
    /// Runs no test yet. At most so many `jobs` will run at once.
    pub(crate) fn new(
        loader: &Loader,
        suite: &SuiteArgs,
        jobs: usize,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let (command, sources) = (test_command(loader, suite)?, loader.sources);
        let asks_for_capture = suite.system.asks_for_capture();
        if asks_for_capture && (sources.is_bazel() || !sources.src_file.is_empty()) {
            return Err(Exit::Usage.because(
                "--capture and --server don't go with --src-file or --bazel-query. Make a run for each.",
            ));
        }
        Ok(Self {
            command,
            cancel,
            jobs,
            will_trace: false,
            time_of_tests: None,
            asks_for_capture,
            changed_files: Vec::new(),
            bed: None,
            trace: None,
            environment: suite.environment_options(),
        })
    }

    /// Whether the tests use a server that outlasts them, and that nothing puts back.
    pub(super) fn has_server_without_reset(&self) -> bool {
        !self.environment.servers.is_empty() && self.environment.reset.is_none()
    }

    /// Takes a baseline, in place of any earlier one.
    pub(super) fn start(&mut self, watched: WatchedFiles) -> Result<&mut TestBed> {
        tracing::debug!(files = watched.paths().len(), "a baseline is taken");
        self.bed = None;
        let Self { command, environment, cancel, .. } = &*self;
        let is_traced_beside = self.will_trace && self.trace.is_none() && self.jobs > 1;
        let tracer = is_traced_beside.then_some(trace::install_unbriefed as _);
        let stamps = sources::Stamps::of(command);
        let bed = TestBed::start_beside(tracer, watched, environment, command, cancel)?;
        stamps.check(command)?;
        bed.keep_caches(command);
        self.time_of_tests = Some(bed.baseline.slowest);
        Ok(self.bed.insert(bed))
    }

    /// A bed that watches the `wanted` files, and perhaps more.
    pub(super) fn bed_watching(&mut self, wanted: WatchedFiles) -> Result<&mut TestBed> {
        match self.bed.take().filter(|bed| self.will_do(bed, &wanted)) {
            Some(bed) => Ok(self.bed.insert(bed)),
            None => self.start(wanted),
        }
    }

    /// Whether the baseline of `bed` would have gone the same with only the `wanted` files watched.
    fn will_do(&self, bed: &TestBed, wanted: &WatchedFiles) -> bool {
        let other = |file| Some(bed.watched.path(file)).filter(|path| !wanted.has(path));
        // A write to a watched file is lost. That matters for a report with the tests' names, for
        // compiled code, and for a file that the user wants changed.
        let has_mattered = |path: &Path| {
            path.extension().is_some_and(|extension| extension == "xml")
                || discovery::is_code(path)
                || !self.environment.writable.is_empty()
        };
        // The opens of a file with two watched names are logged under either.
        let inode = |path: &Path| path.metadata().ok().map(|file| (file.dev(), file.ino()));
        let inodes: FxHashSet<_> = wanted.paths().iter().filter_map(|path| inode(path)).collect();
        let mut opened = bed.baseline.opened().into_iter().filter_map(other).filter_map(inode);
        wanted.paths().iter().all(|path| bed.watched.has(path))
            && !bed.baseline.results.written.iter().copied().filter_map(other).any(has_mattered)
            && !opened.any(|file| inodes.contains(&file))
    }

    /// Takes the trace of the recordings in `index`, unless that is done.
    pub(super) fn trace(&mut self, index: &MutantIndex, skipped: &[Skipped]) -> Result<&Trace> {
        if self.trace.is_none() {
            let command = self.command.clone();
            let bed = self.bed_watching(WatchedFiles::of(index.all_targets(), skipped))?;
            self.trace = Some(Trace::of_set_up(bed, index, &command)?);
        }
        Ok(self.trace.get_or_insert_default())
    }

    /// The bed for the probes, which watches only the targets of `index` and the `skipped` files.
    pub(super) fn final_bed(
        &mut self,
        index: &MutantIndex,
        skipped: &[Skipped],
    ) -> Result<&mut TestBed> {
        let wanted = WatchedFiles::of(index.all_targets(), skipped);
        let bed = self.bed_watching(wanted.clone())?;
        bed.watch_only(&wanted)?;
        Ok(bed)
    }
}
