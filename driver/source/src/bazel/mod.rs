//! Bazel: the tests that a query finds, what they depend on, and builds of them.

mod client;
mod farm;
mod graph;
mod workshop;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use client::Client;
use graph::Graph;
use httpmut_base::exit::Exit;
pub use workshop::{Workshop, Written};

/// The tests of a query, with the arguments that each gets beside its own.
#[derive(Clone, Debug)]
pub struct BazelTests {
    pub project: Arc<Project>,
    pub args: Vec<OsString>,
}

/// The tests of a query.
#[derive(Debug)]
pub struct Project {
    root: PathBuf,
    /// Sorted by label.
    pub targets: Vec<Target>,
    /// Whether builds must keep clear of the user's own, because they will be of mutants.
    is_private: bool,
    workshop: OnceLock<Workshop>,
}

/// A test. Its files' paths are absolute.
#[derive(Debug)]
pub struct Target {
    pub label: String,
    /// From the top of its runfiles, or of `bazel-bin`.
    pub executable: PathBuf,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Every file of the workspace that it depends on.
    pub files: BTreeSet<PathBuf>,
    data: BTreeSet<PathBuf>,
    /// Of the rules that aren't `testonly`.
    sources: BTreeSet<PathBuf>,
}

impl Project {
    pub fn query(expression: &str, mutates_sources: bool) -> Result<Self> {
        let client = Client::users_own();
        let tests = format!("tests({expression})");
        let labels = client.answer(&["query", "--output=label", "--", &tests])?;
        let labels: BTreeSet<_> = labels.lines().filter(|it| it.starts_with("//")).collect();
        if labels.is_empty() {
            return Err(Exit::Usage.because(format!(
                "--bazel-query {expression:?} finds no test in this workspace. Try `//...`."
            )));
        }
        let closure = format!("deps({tests})");
        let flags = ["--output=xml", "--noimplicit_deps", "--notool_deps"];
        let graph =
            Graph::read(&client.answer(&[&["query"], &flags[..], &["--", &closure]].concat())?)?;
        let root = PathBuf::from(client.answer(&["info", "workspace"])?.trim_end_matches('\n'));
        let targets = labels.into_iter().map(|label| graph.target(label, &root));
        let targets = targets.collect::<Result<_>>()?;
        Ok(Self { root, targets, is_private: mutates_sources, workshop: OnceLock::new() })
    }

    /// The files that may be recordings.
    pub fn data(&self) -> Vec<PathBuf> {
        self.union(|target| &target.data)
    }

    pub fn sources(&self) -> Vec<PathBuf> {
        self.union(|target| &target.sources)
    }

    fn union(&self, of: impl Fn(&Target) -> &BTreeSet<PathBuf>) -> Vec<PathBuf> {
        let all: BTreeSet<_> = self.targets.iter().flat_map(of).collect();
        all.into_iter().cloned().collect()
    }

    pub fn workshop(&self) -> Result<&Workshop> {
        if let Some(workshop) = self.workshop.get() {
            return Ok(workshop);
        }
        let workshop = Workshop::open(&self.root, self.is_private)?;
        Ok(self.workshop.get_or_init(|| workshop))
    }
}
