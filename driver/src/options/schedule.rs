//! The choice between pooling mutants and running each with the exact command.

use std::time::Duration;

/// `auto` keeps to the solo schedule for a run that it would finish in this time.
const SOLO_UP_TO: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
pub(crate) enum Schedule {
    /// Solo if that would take under ten seconds, and pooled otherwise
    Auto,
    /// The reference: the exact command, in a fresh process, once per mutant
    Solo,
    /// Every accelerator: selected tests, pools, shared and forked processes
    Pooled,
}

impl Schedule {
    /// `exact` is what one execution of the exact command adds to the wall time.
    pub(crate) fn pools(self, exact: Duration, mutants: usize) -> bool {
        match self {
            Self::Auto => exact.mul_f64(mutants as f64) > SOLO_UP_TO,
            schedule => schedule == Self::Pooled,
        }
    }
}
