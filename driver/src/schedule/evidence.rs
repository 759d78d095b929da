//! What probes showed of single tests, beyond the verdicts.

use serde::{Deserialize, Serialize};

use super::probe::TestName;
use crate::mutation::MutantId;

/// A change that no test which meets it should let pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Lapse {
    /// The fetched list is empty.
    Empty,
    /// A success is an error.
    Error,
    /// Every value is another.
    Values,
    /// A value that a later request carries is another.
    Link,
}

/// A fact about one recording.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Evidence {
    /// The tests that open it or, if it is opened for all, that were seen to depend on it.
    Readers(Vec<TestName>),
    /// Every such change has been put to its readers.
    Asked(Lapse),
    Accepted(Acceptance),
    /// Its survivors have been confirmed. This is the exclusive or of their ids.
    Confirmed(MutantId),
}

/// A test that plays an exchange passed, on its own, with that exchange changed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Acceptance {
    pub lapse: Lapse,
    pub test: TestName,
    /// With `operator`, the mutant, or an example from the pool.
    pub place: u32,
    pub operator: String,
    pub pool: Option<MutantId>,
    /// Whether other tests may fail, so that a replay must leave them out.
    pub contested: bool,
}
