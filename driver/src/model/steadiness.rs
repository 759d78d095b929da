//! What set-up has learnt of the unmutated tests, which a resumed run takes over.

use serde::{Deserialize, Serialize};

/// Whether the unmutated tests pass every time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Steadiness {
    Steady,
    /// They pass one at a time, but not side by side, so the run must have one job.
    Colliding,
    /// They share a service that has state. So the run has one job, and they were not tried side by side.
    SharingService,
    Flaky,
}

impl Steadiness {
    /// How many jobs the run can have, of those that were `wanted`.
    pub(crate) fn jobs(self, wanted: usize) -> usize {
        if matches!(self, Self::Colliding | Self::SharingService) { 1 } else { wanted }
    }
}

/// What running the tests side by side has shown.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct SideBySide {
    pub steadiness: Steadiness,
    /// Whether that holds only with a loopback for each execution.
    pub in_sandboxes: bool,
}
