//! What belongs to no one language, and the languages whose tests only run as plain programs.

use crate::language::interface::*;

pub(super) static LANGUAGE: Language = Language {
    name: "others",
    runners: &[&RUNNER],
    extensions: &[("text", &["cs", "fs", "swift", "dart", "ex", "exs", "erl", "hs", "proto"])],
    folders: &[
        FolderRule::named(Contents::ToolState, ".{git,hg,svn}"),
        FolderRule::named(Contents::ToolState, "httpmut.out"),
        // These are the results of a run that was given another output folder.
        FolderRule::containing(Contents::ToolState, &["run.json", "journal.jsonl"]),
        FolderRule::containing(Contents::BuildOutput, &["CACHEDIR.TAG"]),
    ],
    build_files: &[
        r".*\.(lock|mk|bzl|bazel|csproj)",
        "(GNUm|M|m)akefile",
        r"BUILD|WORKSPACE|\.bazelrc",
    ],
    ..Language::EMPTY
};

static RUNNER: RunnerKind = RunnerKind {
    build_tool: Some(BuildTool {
        // Any command may compile through ccache.
        may_be_hidden: || true,
        cache_variables: || vec![("CCACHE_DISABLE".into(), "1".into())],
        ..BuildTool::new(&["make", "gmake", "ninja", "cmake"], Builds::FromFixtures)
    }),
    ..RunnerKind::EMPTY
};
