//! What is known about tools whose tests run as plain programs, and about tools that belong to no
//! one runner.

use crate::execute::runner::build_tool::{BuildTool, Builds};
use crate::execute::runner::folders::Contents::{BuildOutput, ToolState};
use crate::execute::runner::folders::FolderRule;
use crate::execute::runner::kind::{FailureSigns, RunnerKind};

pub(super) static RUNNER: RunnerKind = RunnerKind {
    build_tool: Some(BuildTool {
        // Any command may compile through ccache.
        may_be_hidden: || true,
        cache_variables: || vec![("CCACHE_DISABLE".into(), "1".into())],
        ..BuildTool::new(&["make", "gmake", "ninja", "cmake"], Builds::FromFixtures)
    }),
    signs: FailureSigns {
        // This is how C's `assert` fails.
        assertions: &["Assertion `"],
        ..FailureSigns::NONE
    },
    folders: &[
        FolderRule::named(ToolState, ".{git,hg,svn}"),
        FolderRule::named(ToolState, "httpmut.out"),
        // These are the results of a run that was given another output folder.
        FolderRule::containing(ToolState, &["run.json", "journal.jsonl"]),
        FolderRule::containing(BuildOutput, &["CACHEDIR.TAG"]),
    ],
    ..RunnerKind::EMPTY
};
