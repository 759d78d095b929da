//! The flags that choose source files and Bazel targets, and the loading of what they choose.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use super::discovery::read_file;
use super::inputs::{Inputs, Loaded};
use super::suite::SuiteArgs;
use crate::bazel::Project;
use crate::execute::TestCommand;
use crate::exit::Exit;
use crate::mutation::{Rules, Subject};
use crate::recording::Skipped;
use crate::source::Language;

#[derive(clap::Args, Debug)]
#[command(next_help_heading = "Source mutation")]
pub(super) struct SourceArgs {
    /// A C, C++, Java or Go file to mutate, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH")]
    src_file: Vec<PathBuf>,

    /// Take the tests, and their recordings, from the targets that this Bazel query finds
    #[arg(long, value_name = "EXPR")]
    bazel_query: Option<String>,

    /// Also mutate the sources of the targets' libraries, unless those are testonly
    #[arg(long, requires = "bazel_query", conflicts_with = "src_file")]
    bazel_sources: bool,

    #[arg(skip)]
    project: OnceLock<Arc<Project>>,
}

impl SourceArgs {
    fn project(&self) -> Result<Option<&Arc<Project>>> {
        let Some(query) = &self.bazel_query else { return Ok(None) };
        if self.project.get().is_none() {
            let project = Project::query(query, self.bazel_sources || !self.src_file.is_empty())?;
            self.project.get_or_init(|| project.into());
        }
        Ok(self.project.get())
    }

    pub(super) fn is_bazel(&self) -> bool {
        self.bazel_query.is_some()
    }

    /// The tests: Bazel's, or those that `suite` names.
    pub(super) fn command(&self, suite: &SuiteArgs) -> Result<TestCommand> {
        if self.is_bazel() {
            suite.check_unnamed()?;
        }
        let command = match self.project()? {
            Some(project) => return Ok(suite.of_bazel(Arc::clone(project))),
            None => suite.command(),
        };
        match &command {
            Ok(it) if self.src_file.is_empty() || it.extras.build.is_some() => command,
            Err(_) if self.src_file.is_empty() || suite.has_build() => command,
            _ => Err(Exit::Usage.because(
                "--src-file needs --build-cmd, or a mutant that doesn't compile would look killed. \
                 For example: --build-cmd 'make my_test' --test-exe ./my_test",
            )),
        }
    }

    /// The recordings, then the source files. `recordings` finds those of a run that has no others.
    pub(super) fn load(
        &self,
        inputs: &Inputs,
        rules: &Rules,
        recordings: impl FnOnce() -> Result<Loaded>,
    ) -> Result<Loaded> {
        let (project, mut paths) = (self.project()?, self.src_file.clone());
        paths.extend(project.iter().filter(|_| self.bazel_sources).flat_map(|it| it.sources()));
        let nothing = || Loaded { subjects: Vec::new(), skipped: Vec::new() };
        let mut loaded = match project.map(|it| it.data()) {
            _ if !inputs.fixtures.is_empty() => recordings()?,
            Some(data) if !paths.is_empty() => {
                inputs.load(&data, rules).unwrap_or_else(|_| nothing())
            }
            Some(data) if data.is_empty() => {
                return Err(Exit::Usage.because(match self.bazel_sources {
                    true => "the query's tests have no files in `data`, and no library of theirs \
                             has C, C++, Java or Go sources that aren't testonly. Widen --bazel-query.",
                    false => "the query's tests have no files in `data`. Widen --bazel-query, or \
                              give --bazel-sources to mutate their libraries.",
                }));
            }
            Some(data) => inputs.load(&data, rules)?,
            None if paths.is_empty() => recordings()?,
            None => nothing(),
        };
        if !paths.is_empty() {
            let sources = read(&paths, inputs, rules)?;
            let is_source = |path: &Path| sources.subjects.iter().any(|it| it.path() == path);
            loaded.skipped.retain(|it| !is_source(&it.path));
            loaded.subjects.extend(sources.subjects);
            loaded.skipped.extend(sources.skipped);
        }
        Ok(loaded)
    }
}

/// It is an error if there is none.
fn read(paths: &[PathBuf], inputs: &Inputs, rules: &Rules) -> Result<Loaded> {
    let mut named = Vec::new();
    for path in paths {
        named.push(path.canonicalize().map_err(|error| {
            let advice = "Give --src-file a source file, or a folder of them";
            Exit::Usage.because(format!("cannot read {}: {error}. {advice}", path.display()))
        })?);
    }
    let found = inputs.find(paths)?;
    let (mut subjects, mut skipped) = (Vec::new(), found.skipped);
    for path in found.files {
        let is_named = path.canonicalize().is_ok_and(|real| named.contains(&real));
        if !is_named && (Language::of(&path).is_empty() || is_test(&path)) {
            continue;
        }
        match Subject::of_source(&path, &read_file, rules) {
            Ok(subject) => {
                let flaw = subject.as_source().and_then(|file| file.source().flaw.as_ref());
                let reason = flaw.map(|flaw| format!("part of it, since {flaw}"));
                skipped.extend(reason.map(|reason| Skipped { path, reason }));
                subjects.push(subject);
            }
            Err(one) => skipped.push(one),
        }
    }
    if subjects.is_empty() {
        let line = |it: &Skipped| format!("\n  {}: {}", it.path.display(), it.reason);
        return Err(Exit::Usage.because(match skipped.iter().map(line).collect::<String>() {
            lines if lines.is_empty() => {
                "there is no C, C++, Java or Go file to mutate, other than \
                                          tests. Check --src-file, --include and --exclude."
                    .to_owned()
            }
            lines => {
                format!("no source file can be mutated:{lines}\nCorrect them, or name others.")
            }
        }));
    }
    Ok(Loaded { subjects, skipped })
}

/// Whether a file is named as each language's tests usually are.
fn is_test(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let endings = ["_test", "_tests", "_unittest", "Test", "Tests"];
    matches!(&*stem, "test" | "tests")
        || stem.starts_with("test_")
        || endings.iter().any(|ending| stem.ends_with(ending))
}
