//! Processes and interception: all that is particular to Linux.

mod cancel;
mod changes;
mod channel;
mod configure;
mod copies;
mod environment;
mod execution;
mod execution_dir;
mod fifo;
mod keeper;
mod keeper_handle;
mod kept;
mod landlock;
mod launch;
mod layers;
mod library;
mod marks;
mod memory;
mod namespaces;
mod opens;
mod options;
mod output;
mod overlay;
mod parked_files;
mod patience;
mod private_files;
mod products;
mod program;
mod refresh;
mod request;
mod scratch;
mod seccomp;
mod services;
mod setting;
mod settle;
mod sleep;
mod snapshots;
mod spawn;
mod step_server;
#[cfg(test)]
mod tests;
mod watch_list;
mod writes;
mod zygote;

pub(crate) use cancel::Cancel;
pub(crate) use environment::Environment;
pub(crate) use execution::{Delivered, Ending, Event, Execution, FileIndex};
pub(crate) use execution_dir::ExecutionDir;
pub(crate) use httpmut_protocol::fork::TriggerOn;
pub(crate) use options::{EnvironmentOptions, Intercept, SystemArgs, Tapping};
pub(crate) use products::Products;
pub(crate) use program::explain_unentered;
pub(crate) use step_server::StepServer;
pub(crate) use zygote::Zygote;

pub(crate) use crate::language::Invocation;
