//! What the driver asks of a keeper, and what it hears back.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::execution::{FileIndex, Invocation};

#[derive(Serialize, Deserialize)]
pub(super) enum Instruction {
    /// Comes with standard input, output and error.
    Start(Box<Request>),
    Stop,
    /// Stop the command and exit, leaving the scratch folders to the driver.
    Exit,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Request {
    /// With no program, the command only shows whether its confinement can be set up.
    pub invocation: Invocation,
    pub folder: Option<OsString>,
    /// The process group to join, to share a terminal. Otherwise it gets its own session.
    pub group: Option<i32>,
    /// The user's limit on what each process allocates, in bytes.
    pub memory_limit: Option<u64>,
    /// The resident bytes past which the keeper ends a process.
    pub resident_limit: Option<u64>,
    pub execution_dir: OsString,
    pub table: OsString,
    pub traps: Option<Traps>,
    /// A folder in which the traps refuse every change.
    pub guarded: Option<OsString>,
    pub namespaces: Option<Namespaces>,
    /// If this is set, the traps serve the socket tap, and log the printed lines that start so.
    pub announcements: Option<Vec<String>>,
}

/// Which system calls the keeper looks at.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Traps {
    All,
    /// Behind the shim: to protect against, and report, whatever gets past it.
    BehindShim,
    Network,
    /// Only those that the guarded folder needs.
    Writes,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Namespaces {
    pub mounts: Vec<Mount>,
    pub xattrs: Xattrs,
    pub private_loopback: bool,
    /// Whether the overlay is also what serves the mutants.
    pub serves: bool,
}

/// An overlay on one folder.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Mount {
    pub folder: OsString,
    /// The layers that lie over the folder's own files, the topmost first.
    pub lower: Vec<OsString>,
    /// Has the folders named `upper` and `work`.
    pub parent: OsString,
    pub upper: String,
    pub work: String,
}

/// The extended attributes in which an overlay keeps its notes.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Xattrs {
    /// Only root may set these. They also let tests rename the user's folders.
    Trusted,
    User,
}

#[derive(Serialize, Deserialize)]
pub(super) enum KeeperReport {
    Started {
        pid: i32,
    },
    NotStarted {
        why: String,
    },
    /// Sent when nothing of the command is left.
    Ended(Ended),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ended {
    /// As `wait` gives it.
    pub status: i32,
    pub escaped_calls: Vec<EscapedCall>,
    /// The most resident bytes that one of the command's processes had.
    pub peak_memory: u64,
}

/// A call on a fixture or to the network that got past the shim, and that seccomp stopped.
#[derive(Serialize, Deserialize)]
pub(super) struct EscapedCall {
    pub program: OsString,
    /// `None` for a call on a socket.
    pub file: Option<FileIndex>,
    /// The shim passes on reads of unchanged files. Nothing else should get past it.
    pub is_read: bool,
}
