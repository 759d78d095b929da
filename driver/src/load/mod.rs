//! Loads the recordings and source files that the options choose. Nothing here runs a test.

mod captured;
mod duplicates;
mod files;
mod known;
mod lines;
mod opened;
mod recordings;
mod sources;
mod stream;

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use httpmut_sequence::Specification;

use crate::bazel::Project;
use crate::exit::Exit;
use crate::journal::{Manifest, Purpose};
use crate::model::{Subject, TargetNo};
use crate::mutation::{Mutant, MutantId, Operator, Rules, Target};
use crate::options::{Inputs, Options, SourceArgs};
use crate::recording::Skipped;
pub(crate) use captured::{captured, check_capture};
pub(crate) use files::Found;
pub(crate) use known::Known;
pub(crate) use opened::opened;
pub(crate) use recordings::{find, no_recordings, recordings};
pub(crate) use stream::one_at_a_time;

#[derive(Default)]
pub(crate) struct Loaded {
    /// The recordings, then the source files, each sorted by path.
    pub targets: Vec<Target>,
    pub skipped: Vec<Skipped>,
    /// What the summary must say of responses that the targets leave out.
    pub remarks: Vec<String>,
    /// How many responses the tests get that could not be captured.
    pub left_out: usize,
}

impl Loaded {
    /// The captured recordings of the run in `folder`, if there is such a run. `operators` are those
    /// that the program was built with.
    pub(crate) fn captured_in(
        folder: &Path,
        operators: &[Arc<dyn Operator>],
    ) -> Result<Option<Self>> {
        if !Manifest::exists_in(folder) {
            return Ok(None);
        }
        let manifest = Manifest::read(folder)?;
        if !manifest.has_captured() {
            return Ok(None);
        }
        let rules = manifest.rules.attach(operators).map_err(|cause| Exit::Usage.because(cause))?;
        let mut targets = manifest.targets(folder, &rules, Purpose::Reporting)?;
        targets.retain(|target| target.as_captured().is_some());
        Ok(Some(Self { targets, ..Self::default() }))
    }

    pub(crate) fn has_rules(&self, rules: &Rules) -> bool {
        self.targets.iter().filter_map(Target::as_recording).all(|target| target.rules() == rules)
    }

    /// The position of the target that has the mutant with this id, and the mutant.
    pub(crate) fn find(&self, id: MutantId) -> Result<(TargetNo, Mutant)> {
        let mut targets = (0..).map(TargetNo::new).zip(&self.targets);
        targets.find_map(|(number, target)| Some((number, target.find(id)?))).ok_or_else(|| {
            Exit::Usage.because(format!(
                "no mutant has the id {id}. An id depends on the file's path from the working folder: \
                 use the folder, the --fixtures and the --operators with which it was listed"
            ))
        })
    }
}

/// Finds the tests and the files to mutate, with at most one Bazel query for both.
pub(crate) struct Loader<'a> {
    pub inputs: &'a Inputs,
    pub sources: &'a SourceArgs,
    pub rules: &'a Rules,
    /// This names the routes of an API whose framework doesn't.
    pub specification: Option<&'a Specification>,
    pub subject: Subject,
    project: OnceCell<Arc<Project>>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(inputs: &'a Inputs, sources: &'a SourceArgs, rules: &'a Rules) -> Self {
        Self {
            inputs,
            sources,
            rules,
            specification: None,
            subject: Subject::Auto,
            project: OnceCell::new(),
        }
    }

    pub(crate) fn of_run(options: &'a Options) -> Self {
        let Options { flags, rules, specification, .. } = options;
        let loader = Self::new(&flags.inputs, &flags.sources, rules);
        Self { specification: specification.as_ref(), subject: flags.subject, ..loader }
    }

    /// Loads the files that the flags name. If they name none, loads the responses that the run in
    /// `output` has captured.
    pub(crate) fn named_or_captured(
        &self,
        output: &Path,
        operators: &[Arc<dyn Operator>],
    ) -> Result<Loaded> {
        self.named()?.map(Ok).unwrap_or_else(|| {
            Loaded::captured_in(output, operators)?.ok_or_else(|| {
                Exit::Usage.because(format!(
                    "no recordings are named, and {} holds no captured responses. Give --fixtures a \
                     recording or a folder of them, or give --output the folder of a run that captured some",
                    output.display()
                ))
            })
        })
    }

    /// The targets of `--bazel-query`, if that is given.
    pub(crate) fn project(&self) -> Result<Option<&Arc<Project>>> {
        let Some(query) = &self.sources.bazel_query else { return Ok(None) };
        if self.project.get().is_none() {
            let with_sources = self.sources.bazel_sources || !self.sources.src_file.is_empty();
            let project = Project::query(query, with_sources)?;
            self.project.get_or_init(|| project.into());
        }
        Ok(self.project.get())
    }

    /// Loads the files that the flags name. None if no flag names a file or a Bazel target.
    pub(crate) fn named(&self) -> Result<Option<Loaded>> {
        let Self { inputs, rules, .. } = *self;
        let project = self.project()?;
        let mut source_paths = self.sources.src_file.clone();
        if let Some(project) = project.filter(|_| self.sources.bazel_sources) {
            source_paths.extend(project.sources());
        }
        let mut loaded = match project.map(|project| project.data()) {
            _ if !inputs.fixtures.is_empty() => recordings(inputs, &inputs.fixtures, rules)?,
            Some(data) if !source_paths.is_empty() => {
                recordings(inputs, &data, rules).unwrap_or_default()
            }
            Some(data) if data.is_empty() => {
                return Err(Exit::Usage.because(match self.sources.bazel_sources {
                    true => "the query's tests have no files in `data`, and no library of theirs \
                             has C, C++, Java or Go sources that aren't testonly. Widen --bazel-query.",
                    false => "the query's tests have no files in `data`. Widen --bazel-query, or \
                              give --bazel-sources to mutate their libraries.",
                }));
            }
            Some(data) => recordings(inputs, &data, rules)?,
            None if source_paths.is_empty() => return Ok(None),
            None => Loaded::default(),
        };
        if !source_paths.is_empty() {
            let sources = sources::read(&source_paths, inputs, rules)?;
            let is_source = |path: &Path| sources.targets.iter().any(|file| file.path() == path);
            loaded.skipped.retain(|skipped| !is_source(&skipped.path));
            loaded.targets.extend(sources.targets);
            loaded.skipped.extend(sources.skipped);
        }
        Ok(Some(loaded))
    }
}
