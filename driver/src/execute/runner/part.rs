//! One process of a test framework: how to choose its tests, and how to read their results.

use std::path::PathBuf;

use super::results::Results;
use crate::execute::build::through_shell;
use crate::execute::system::{Execution, Invocation};
use crate::schedule::TestName;

/// The kernel allows one argument or variable 128 KiB, and escaping may double a name.
const LONGEST_SELECTION: usize = 60_000;

pub(super) struct Dialect {
    pub name: &'static str,
    /// Makes a process run these tests, or else all, and tell each result. More tests may run.
    pub select: fn(&mut Invocation, Option<&[&str]>),
    pub read: fn(&Execution) -> Results,
    /// Whether the results tell which test opened which file.
    pub attributes: bool,
}

/// One process that runs tests: a test binary, a test file or a whole runner.
pub(super) struct Part {
    pub dialect: &'static Dialect,
    /// Tells its tests from those of other parts, unless it is empty.
    pub label: String,
    pub invocation: Invocation,
    /// Where it starts, from the working folder.
    pub folder: PathBuf,
}

impl Part {
    pub(super) fn name(&self, own: &str) -> TestName {
        match self.label.as_str() {
            "" => own.into(),
            label => format!("{label}::{own}").into(),
        }
    }

    /// Starts `tests`, which are named in full, or else all.
    pub(super) fn start(&self, tests: Option<&[&TestName]>) -> Invocation {
        let label = self.name("").len();
        let own: Option<Vec<_>> = tests.map(|all| all.iter().map(|it| &it[label..]).collect());
        let fits =
            |own: &&[&str]| own.iter().map(|it| it.len() + 24).sum::<usize>() < LONGEST_SELECTION;
        let mut invocation = self.invocation.clone();
        (self.dialect.select)(&mut invocation, own.as_deref().filter(fits));
        if self.folder.as_os_str().is_empty() {
            return invocation;
        }
        let script = r#"cd "./$1" && shift && exec "$@""#;
        through_shell(script, [&self.folder], &invocation)
    }

    pub(super) fn results(&self, execution: &Execution) -> Results {
        (self.dialect.read)(execution).renamed(|own| self.name(own))
    }
}
