//! What is known about tools whose tests run as plain programs, and about tools that belong to no
//! one runner.

use crate::execute::runner::folders::Contents::{BuildOutput, ToolState};
use crate::execute::runner::folders::FolderRule;
use crate::execute::runner::kind::{FailureSigns, RunnerKind};

pub(super) static RUNNER: RunnerKind = RunnerKind {
    signs: FailureSigns {
        assertions: &[
            "Assertion `",           // C
            "assertion failed",      // Rust
            "assertion `left",       // Rust
            "Failure:\n",            // Minitest
            "Failed asserting that", // PHPUnit
        ],
        exceptions: &["panicked at"], // Rust
        ..FailureSigns::NONE
    },
    folders: &[
        FolderRule::named(ToolState, ".{git,hg,svn}"),
        FolderRule::named(ToolState, "httpmut.out"),
        // These are the results of a run that was given another output folder.
        FolderRule::containing(ToolState, &["run.json", "journal.jsonl"]),
        FolderRule::containing(BuildOutput, &["CACHEDIR.TAG"]),
        FolderRule::vendored("Cargo.toml"),
        FolderRule::vendored("composer.json"),
        FolderRule::vendored("Gemfile"),
    ],
    ..RunnerKind::EMPTY
};
