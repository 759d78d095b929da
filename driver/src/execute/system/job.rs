//! What the driver asks of a keeper, and what it hears back.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::execution::{FileIndex, Invocation};

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    /// Comes with standard input, output and error.
    Start(Box<Job>),
    Stop,
    /// Stop, and exit. The driver lives on.
    Leave,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Job {
    /// With no program, the job only shows whether its confinement can be set up.
    pub invocation: Invocation,
    pub folder: Option<OsString>,
    /// The process group to join, to share a terminal. Otherwise it gets its own session.
    pub group: Option<i32>,
    pub memory_limit: Option<u64>,
    pub slot: OsString,
    pub table: OsString,
    pub traps: Option<Traps>,
    pub namespaces: Option<Namespaces>,
}

/// Which system calls the keeper looks at.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Traps {
    All,
    /// Behind the shim: to protect against, and report, whatever gets past it.
    Backstop,
    Network,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Namespaces {
    /// Folders whose changes are private.
    pub overlaid: Vec<OsString>,
    /// Has a layer to put over each of them, named by its position.
    pub products: Option<OsString>,
    pub private_loopback: bool,
    /// Whether the overlay is also what serves the mutants.
    pub serves: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) enum Report {
    Started {
        pid: i32,
    },
    NotStarted {
        why: String,
    },
    /// Sent when nothing of the job is left.
    Ended {
        status: i32,
        sightings: Vec<Sighting>,
    },
}

/// A call that reached the backstop.
#[derive(Serialize, Deserialize)]
pub(super) struct Sighting {
    pub program: OsString,
    /// `None` for a refused connection.
    pub file: Option<FileIndex>,
    /// The shim passes on reads of unchanged files. Nothing else should get past it.
    pub is_read: bool,
}
