//! The choice between pooling mutants and running each with the exact command.

use std::time::Duration;

/// `auto` keeps to the solo schedule for a run that it would finish in this time.
const SOLO_UP_TO: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Serialize)]
pub(crate) enum Schedule {
    /// Solo if a whole run would take under ten seconds, and pooled otherwise
    Auto,
    /// The reference: the exact command, in a fresh process, once per mutant
    Solo,
    /// Every accelerator: selected tests, pools, shared and forked processes
    Pooled,
}

impl Schedule {
    /// `exact` is what one execution of the exact command adds to the wall time. A quick run asks
    /// single tests, which the exact command can't be told to run.
    pub(crate) fn pools(self, exact: Duration, mutants: usize, is_quick: bool) -> bool {
        match self {
            Self::Auto => is_quick || exact.mul_f64(mutants as f64) > SOLO_UP_TO,
            schedule => schedule == Self::Pooled,
        }
    }
}
