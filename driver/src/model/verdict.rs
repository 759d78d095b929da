//! What a run has found out about one mutant.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use strum::{Display, IntoStaticStr, VariantArray};

use super::answer::Answer;
use super::trust::Trust;

pub(crate) type TestName = Arc<str>;

/// What the probes have shown of one mutant. The details of a kill or an error are stored beside
/// the verdict, so that millions of verdicts take one byte each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// No probe has decided the mutant.
    Open,
    /// The tests passed with the mutant. If `pooled`, they did so only with other mutants beside it.
    Survived { pooled: bool },
    /// The tests failed with the mutant.
    Killed,
    /// The mutant was killed, but on weaker evidence than the run has since come to require.
    Doubted,
    /// No test meets the mutant.
    Unreached,
    /// The tests cannot be built with the mutant.
    Unviable,
    /// The mutant's probe gave no evidence either way.
    Error,
}

/// A verdict as the reports name it. It also depends on the other mutants of the same fault.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, IntoStaticStr, VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Status {
    Killed,
    Timeout,
    Survived,
    Covered,
    Unreached,
    Unviable,
    Pending,
    Error,
}

impl Status {
    pub(crate) const ALL: &[Self] = Self::VARIANTS;

    pub(crate) fn name(self) -> &'static str {
        self.into()
    }
}

/// How a mutant was caught.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Kill {
    pub tests: Vec<TestName>,
    pub reason: Reason,
    /// That of the first of the tests. An older journal has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// Those of the tests that failed without objecting, as when the client crashed or hung.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bystanders: Vec<TestName>,
    #[serde(flatten)]
    pub trust: Trust,
}

impl Kill {
    /// The tests that objected to the mutant. Only they have checked anything.
    pub(crate) fn objectors(&self) -> impl Iterator<Item = &TestName> {
        self.tests.iter().filter(|test| !self.bystanders.contains(test))
    }

    pub(crate) fn has_objection(&self) -> bool {
        self.bystanders.is_empty() || self.objectors().next().is_some()
    }
}

/// Why the tests failed, as far as the runner shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Reason {
    Assertion,
    Exception,
    ReplayMismatch,
    NetworkBlocked,
    Crash,
    Timeout,
    Exit,
    /// The tests could not be built. That does not count as catching the mutant.
    Build,
}
