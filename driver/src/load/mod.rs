//! Loads the recordings and source files that the options choose.

mod duplicates;
mod files;
mod opened;
mod recordings;
mod scope;
mod sources;
mod stream;

use std::cell::OnceCell;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::bazel::Project;
use crate::execute::TestCommand;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::mutation::{Mutant, MutantId, Rules, Target};
use crate::options::{Inputs, SourceArgs, SuiteArgs};
use crate::recording::Skipped;
pub(crate) use files::Found;
pub(crate) use recordings::{find, no_recordings, recordings};
pub(crate) use scope::RunInput;
pub(crate) use stream::one_at_a_time;

#[derive(Default)]
pub(crate) struct Loaded {
    /// The recordings, then the source files, each sorted by path.
    pub targets: Vec<Target>,
    pub skipped: Vec<Skipped>,
}

impl Loaded {
    pub(crate) fn find(&self, id: MutantId) -> Result<(&Target, Mutant)> {
        self.targets.iter().find_map(|target| Some((target, target.find(id)?))).ok_or_else(|| {
            Exit::Usage.because(format!(
                "no mutant has the id {id}. An id depends on the file's path from the working folder: \
                 use the folder, the --fixtures and the --operators with which it was listed"
            ))
        })
    }
}

/// Finds the tests and the files to mutate, with at most one Bazel query for both.
pub(crate) struct Loader<'a> {
    inputs: &'a Inputs,
    sources: &'a SourceArgs,
    rules: &'a Rules,
    project: OnceCell<Arc<Project>>,
}

impl<'a> Loader<'a> {
    pub(crate) fn new(inputs: &'a Inputs, sources: &'a SourceArgs, rules: &'a Rules) -> Self {
        Self { inputs, sources, rules, project: OnceCell::new() }
    }

    /// The tests: Bazel's, or those that `suite` names.
    pub(crate) fn command(&self, suite: &SuiteArgs) -> Result<TestCommand> {
        if self.sources.is_bazel() {
            suite.check_unnamed()?;
        }
        if let Some(project) = self.project()? {
            return Ok(suite.of_bazel(Arc::clone(project)));
        }
        if !self.sources.src_file.is_empty() && !suite.has_build() {
            return Err(Exit::Usage.because(
                "--src-file needs --build-cmd, or a mutant that doesn't compile would look killed. \
                 For example: --build-cmd 'make my_test' --test-exe ./my_test",
            ));
        }
        suite.command()
    }

    /// Loads the files that the flags name.
    pub(crate) fn named(&self) -> Result<Loaded> {
        self.load(|| recordings(self.inputs, &self.inputs.fixtures, self.rules))
    }

    /// Loads the files that the flags name. If they name none, runs the tests and loads the
    /// recordings that those open.
    pub(crate) fn named_or_opened(&self, suite: &SuiteArgs, cancel: &Cancel) -> Result<Loaded> {
        self.load(|| opened::recordings(suite, self.inputs, self.rules, cancel))
    }

    fn project(&self) -> Result<Option<&Arc<Project>>> {
        let Some(query) = &self.sources.bazel_query else { return Ok(None) };
        if self.project.get().is_none() {
            let with_sources = self.sources.bazel_sources || !self.sources.src_file.is_empty();
            let project = Project::query(query, with_sources)?;
            self.project.get_or_init(|| project.into());
        }
        Ok(self.project.get())
    }

    /// `if_none_named` gives the recordings when no flag names a file or a Bazel target.
    fn load(&self, if_none_named: impl FnOnce() -> Result<Loaded>) -> Result<Loaded> {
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
            None if source_paths.is_empty() => if_none_named()?,
            None => Loaded::default(),
        };
        if !source_paths.is_empty() {
            let sources = sources::read(&source_paths, inputs, rules)?;
            let is_source = |path: &Path| sources.targets.iter().any(|file| file.path() == path);
            loaded.skipped.retain(|skipped| !is_source(&skipped.path));
            loaded.targets.extend(sources.targets);
            loaded.skipped.extend(sources.skipped);
        }
        Ok(loaded)
    }
}
