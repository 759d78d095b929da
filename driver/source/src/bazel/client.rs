//! Runs the `bazel` command.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use anyhow::Result;
use httpmut_base::exit::Exit;

/// Bazel's exit code when it is interrupted.
const INTERRUPTED: i32 = 8;

#[derive(Debug)]
pub(super) struct Client {
    folder: PathBuf,
    startup: Vec<OsString>,
}

impl Client {
    pub(super) fn users_own() -> Self {
        Self { folder: ".".into(), startup: Vec::new() }
    }

    /// With a server of its own, which leaves by itself if the driver is killed.
    pub(super) fn private(workspace: &Path, output_base: &Path) -> Self {
        let mut base = OsString::from("--output_base=");
        base.push(output_base);
        Self { folder: workspace.to_owned(), startup: vec![base, "--max_idle_secs=600".into()] }
    }

    pub(super) fn run(&self, arguments: &[&str]) -> Result<Output> {
        let mut bazel = Command::new("bazel");
        bazel.current_dir(&self.folder).args(&self.startup).args(arguments).stdin(Stdio::null());
        bazel.output().map_err(|error| {
            Exit::Usage.because(format!("cannot run bazel: {error}. Put it on the PATH."))
        })
    }

    /// The standard output of a command that must succeed.
    pub(super) fn answer(&self, arguments: &[&str]) -> Result<String> {
        let output = self.run(arguments)?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(refusal(arguments[0], &output)),
        }
    }
}

pub(super) fn refusal(command: &str, output: &Output) -> anyhow::Error {
    if output.status.code().is_none_or(|code| code == INTERRUPTED) {
        return Exit::Interrupted.because(format!("`bazel {command}` was interrupted"));
    }
    Exit::Usage.because(format!(
        "`bazel {command}` fails. Its output:\n\n{}\n\nRun in a workspace where it succeeds, and \
         check --bazel-query.",
        String::from_utf8_lossy(&output.stderr).trim_end()
    ))
}
