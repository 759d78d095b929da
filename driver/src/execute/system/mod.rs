//! Processes and interception: all that is particular to Linux.
#![allow(dead_code, unused_imports)]

mod cancel;
mod channel;
mod execution;
mod keeper;
mod launch;
mod library;
mod options;
mod output;
mod program;
mod scratch;
mod slot;
mod stage;
#[cfg(test)]
mod tests;
mod watched;
mod zygote;

pub(crate) use cancel::Cancel;
pub(crate) use execution::{Ending, Event, Execution, FileIndex, Invocation};
pub(crate) use options::{Intercept, StageOptions, SystemArgs};
pub(crate) use program::explain_unentered;
pub(crate) use slot::Slot;
pub(crate) use stage::Stage;
pub(crate) use zygote::Zygote;
