//! Collects the JUnit XML that an execution writes.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::Result;

use super::results::ReportedResults;
use crate::execute::launch::Launch;
use crate::execute::launcher::Launcher;
use crate::execute::system::Execution;
use crate::language::{Report, ReportPaths, through_shell};

/// Runs a command, and then joins the reports that it wrote into one file. This has to be part of
/// the execution, because the reports disappear with its sandbox.
const COLLECT: &str = r#"out=$1 paths=$2; shift 2; "$@"; code=$?
set -f; IFS='
'
for path in $paths; do
  find -H "$path" -type f \( -name '*.xml' -o -samefile "$path" \) -newer "$out" -exec cat {} +
done >"$out.xml" 2>/dev/null
mv "$out.xml" "$out"; exit $code"#;

impl ReportPaths {
    /// Runs `launch`, and reads the reports that it wrote.
    pub(super) fn run(
        &self,
        launcher: &mut Launcher,
        launch: Launch,
    ) -> Result<(Execution, ReportedResults)> {
        let joined = tempfile::NamedTempFile::new_in(launcher.environment().dir())?;
        let paths: Vec<_> =
            self.0.iter().map(|path| Path::new(".").join(path).into_os_string()).collect();
        let words = [joined.path().into(), paths.join(OsStr::new("\n"))];
        let invocation = through_shell(COLLECT, words, launch.invocation);
        let execution = launcher.run(&Launch { invocation: &invocation, ..launch })?;
        Ok((execution, Report::of_xml(&std::fs::read(joined.path())?).into()))
    }
}
