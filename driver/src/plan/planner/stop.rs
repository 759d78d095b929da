//! The ways in which a run can end early.

use super::breakage::Breakage;
use crate::exit::Exit;

/// Why a run ended before every mutant had its verdict.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The user interrupted the run, or its time is up.
    Interrupted,
    /// The unmutated tests passed at first, and now fail every time.
    TestsBroke(Box<Breakage>),
    /// httpmut itself failed, for instance on a full disk.
    Internal(anyhow::Error),
}

impl Stop {
    /// The error with which the program ends.
    pub(crate) fn into_error(self) -> anyhow::Error {
        match self {
            Self::Interrupted => Exit::Interrupted.because("interrupted"),
            Self::TestsBroke(breakage) => Exit::Baseline.because(breakage),
            Self::Internal(error) => error,
        }
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Internal(error)
    }
}
