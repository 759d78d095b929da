//! The ways in which a run can end early.

use crate::exit::Exit;
use crate::plan::probe::Failure;

/// Why a run ended before every mutant had its verdict.
#[derive(Debug)]
pub(crate) enum Stop {
    /// The user interrupted the run, or its time is up.
    Interrupted,
    /// The unmutated tests passed at first, and now fail every time.
    TestsBroke(Box<Failure>),
    /// httpmut itself failed, for instance on a full disk.
    Internal(anyhow::Error),
}

impl Stop {
    /// The error with which the program ends.
    pub(crate) fn into_error(self) -> anyhow::Error {
        match self {
            Self::Interrupted => Exit::Interrupted.because("interrupted"),
            Self::TestsBroke(failure) => Exit::Baseline.because(format!(
                "the tests passed at first, but now fail unmutated ({}), so no kill since they last \
                 passed counts. Their output:\n\n{}\n\nSomething that they need, such as a \
                 service, may have gone. Make them pass again, and go on with --resume.",
                failure.tests[..failure.tests.len().min(3)].join(", "),
                failure.output.trim_end()
            )),
            Self::Internal(error) => error,
        }
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Self::Internal(error)
    }
}
