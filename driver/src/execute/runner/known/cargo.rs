//! Cargo, whose tests run as one plain program.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use crate::execute::runner::assertion_style::AssertionStyle;
use crate::execute::runner::build_tool::{BuildTool, Builds, Variables, read_settings};
use crate::execute::runner::folders::FolderRule;
use crate::execute::runner::kind::{FailureSigns, RunnerKind};
use crate::literal::Escapes;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    build_tool: Some(BuildTool {
        cache_variables,
        ..BuildTool::new(&["cargo"], Builds::FromFixtures)
    }),
    signs: FailureSigns {
        assertions: &["assertion failed", "assertion `left"],
        exceptions: &["panicked at"],
        ..FailureSigns::NONE
    },
    folders: &[FolderRule::vendored("Cargo.toml")],
    assertion_styles: &[AssertionStyle {
        words: &["cargo"],
        status: "response.status()",
        header: |name| format!("response.headers()[{name}]"),
        constants: ["true", "false", "Value::Null"],
        escapes: Escapes::Braced,
        length: |list| format!("{list}.len()"),
        equals: |actual, expected| format!("assert_eq!({actual}, {expected});"),
        ..AssertionStyle::NEUTRAL
    }],
    ..RunnerKind::EMPTY
};

/// Cargo is made to build here if the user's target folder is outside the working folder, where
/// nothing would keep a mutant out of it.
const PRIVATE_TARGET: &str = "httpmut.target";

fn cache_variables(_scratch: &Path) -> Result<Variables> {
    let question = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let metadata = read_settings(Command::new("cargo").args(question)).unwrap_or_default();
    let Some(target) = metadata["target_directory"].as_str().map(Path::new) else {
        return Ok(Vec::new());
    };
    // The path is made relative, so that each copy of the working folder builds in itself.
    let relative = match target.strip_prefix(std::env::current_dir()?) {
        Ok(inside) if !target.is_symlink() => inside,
        _ => Path::new(PRIVATE_TARGET),
    };
    if relative == Path::new("target") && std::env::var_os("CARGO_TARGET_DIR").is_none() {
        return Ok(Vec::new());
    }
    Ok(vec![("CARGO_TARGET_DIR".into(), relative.into())])
}
