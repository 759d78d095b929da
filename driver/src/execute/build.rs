//! The build that comes before the tests in every execution.

use super::system::{Ending, Execution, Invocation, Products};
use crate::language::through_shell;

/// How the output of an execution ends when its build has failed.
const FAILED: &str = "httpmut: --build-cmd failed\n";

/// A shell command. It shares the tests' execution, and so their sandbox and their mutant.
#[derive(Clone, Debug)]
pub(crate) struct Build(pub String);

impl Build {
    /// The build and then, if it succeeds, `tests`.
    pub(super) fn before(&self, tests: &Invocation) -> Invocation {
        let script = r#"/bin/sh -c "$1" || { printf '\n%s' "$2"; exit 1; }; shift 2; exec "$@""#;
        let script = format!(r#"[ -n "${}" ] || {script}"#, Products::VARIABLE);
        through_shell(&script, [self.0.as_str(), FAILED], tests)
    }
}

/// The execution that a build, which failed with `output` elsewhere, would have been.
pub(super) fn failure(mut output: Vec<u8>) -> Execution {
    output.extend(FAILED.as_bytes());
    Execution { ending: Ending::Code(1), output, ..Execution::default() }
}

/// Whether this is what a failed build left of an execution's output.
pub(super) fn has_failed(output: &[u8]) -> bool {
    output.ends_with(FAILED.as_bytes())
}
