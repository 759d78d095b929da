//! The flags that choose source files and Bazel targets.

use std::path::PathBuf;

use serde::Serialize;

// `--src-file` is skipped in the run's identity because runs compare the files by their contents.
#[derive(clap::Args, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
#[command(next_help_heading = "Source mutation")]
pub(crate) struct SourceArgs {
    /// A C, C++, Java or Go file to mutate, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH")]
    #[serde(skip)]
    pub src_file: Vec<PathBuf>,

    /// Take the tests, and their recordings, from the targets that this Bazel query finds
    #[arg(long, value_name = "EXPR")]
    pub bazel_query: Option<String>,

    /// Also mutate the sources of the targets' libraries, unless those are testonly
    #[arg(long, requires = "bazel_query", conflicts_with = "src_file")]
    pub bazel_sources: bool,
}

impl SourceArgs {
    pub(crate) fn is_bazel(&self) -> bool {
        self.bazel_query.is_some()
    }
}
