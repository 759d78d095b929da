//! Exit codes, and the errors that choose one.

use std::fmt::Display;

/// How the program ends. The numbers are part of the interface.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Finished,
    GateFailed,
    /// Bad usage or input.
    Usage,
    /// The tests fail unmutated, or read no fixture.
    Baseline,
    Internal,
    Interrupted,
    /// The tests' own code, which `replay` passes on.
    OfTests(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Finished => 0,
            Self::GateFailed => 1,
            Self::Usage => 2,
            Self::Baseline => 3,
            Self::Internal => 70,
            Self::Interrupted => 130,
            Self::OfTests(code) => code,
        }
    }

    /// An error that ends the program with this code. `message` names the cause and the next step.
    pub fn because(self, message: impl Display) -> anyhow::Error {
        Stop { exit: self, message: message.to_string() }.into()
    }

    /// The code that `error` asked for. An error that asked for none is the program's own fault.
    pub fn of(error: &anyhow::Error) -> Self {
        error.downcast_ref::<Stop>().map_or(Self::Internal, |stop| stop.exit)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Stop {
    exit: Exit,
    message: String,
}
