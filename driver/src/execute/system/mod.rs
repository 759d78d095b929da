//! Processes and interception: all that is particular to Linux.

mod cancel;
mod channel;
mod copies;
mod execution;
mod idle;
mod job;
mod keeper;
mod keepers;
mod launch;
mod library;
mod namespaces;
mod opens;
mod options;
mod output;
mod products;
mod program;
mod refresh;
mod scratch;
mod seccomp;
mod setting;
mod settle;
mod slot;
mod stage;
#[cfg(test)]
mod tests;
mod watched;
mod workspace;
mod zygote;

pub(crate) use cancel::Cancel;
pub(crate) use execution::{Ending, Event, Execution, FileIndex, Invocation};
pub(crate) use httpmut_protocol::fork::TriggerOn;
pub(crate) use library::prepend;
pub(crate) use options::{Intercept, StageOptions, SystemArgs};
pub(crate) use products::Products;
pub(crate) use program::explain_unentered;
pub(crate) use slot::Slot;
pub(crate) use stage::Stage;
pub(crate) use zygote::Zygote;
