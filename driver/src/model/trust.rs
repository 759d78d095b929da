//! The trust ladder: how far each way of running the tests is believed.

use serde::{Deserialize, Serialize};

/// A way of running the tests. Each rung takes fewer shortcuts than the one before it, so a greater
/// rung is slower and more trusted. "Down the ladder" means towards [`Rung::Exact`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rung {
    /// Selected tests, in a process that stays for probe after probe.
    #[default]
    Warm,
    /// Selected tests, in a process that runs other probes too.
    Shared,
    /// Selected tests, in a fork of a process that has started up unmutated.
    Forked,
    /// Selected tests, in a new process.
    Fresh,
    /// The user's exact command, in a new process.
    Exact,
}

/// How strong the evidence for a kill is, or how strong it has to be.
///
/// The default is the weakest. It is what a target asks for until the run has a reason to doubt its
/// kills, and what a kill has if it was stored by a release that did not note its evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Trust {
    pub rung: Rung,
    /// How many times in a row the tests failed.
    pub repeats: u32,
}

impl Trust {
    pub(crate) fn meets(self, required: Self) -> bool {
        self.rung >= required.rung && self.repeats >= required.repeats
    }

    /// The weakest trust that meets both `self` and `other`.
    pub(crate) fn raised_to(self, other: Self) -> Self {
        Self { rung: self.rung.max(other.rung), repeats: self.repeats.max(other.repeats) }
    }
}
