//! What the driver asks of a keeper, and what it hears back.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use super::execution::FileIndex;
use super::services::ServiceGuard;
use crate::language::Invocation;

#[derive(Serialize, Deserialize)]
pub(super) enum Instruction {
    /// Comes with standard input, output and error.
    Start(Box<Request>),
    /// The driver has changed the upper layer of the emulated overlay.
    RereadLayers,
    Stop,
    /// Stop the command and exit, leaving the scratch folders to the driver.
    Exit,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Request {
    /// With no program, the command only shows whether its confinement can be set up.
    pub invocation: Invocation,
    /// The process group to join, to share a terminal. Otherwise it gets its own session.
    pub group: Option<i32>,
    /// The user's limit on what each process allocates, in bytes.
    pub memory_limit: Option<u64>,
    /// The resident bytes past which the keeper ends a process.
    pub resident_limit: Option<u64>,
    pub execution_dir: OsString,
    pub table: OsString,
    pub traps: Option<Traps>,
    /// If this is set, the traps keep the command's writes private.
    pub emulation: Option<Emulation>,
    pub services: ServiceGuard,
    pub namespaces: Option<Namespaces>,
    /// If this is set, the traps serve the socket tap, and log the printed lines that start so.
    pub announcements: Option<Vec<String>>,
}

/// What the keeper does with the calls that it stops, besides guarding the network and the files.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Traps {
    /// It serves mutants and taps sockets.
    All,
    /// It reports whatever gets past the shim.
    BehindShim,
    /// It taps sockets, while the kernel's overlay serves the mutants.
    Network,
    /// Nothing: the shim does the rest.
    Guard,
}

/// An overlay on the whole file system, which the keeper emulates.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Emulation {
    /// The upper layer, and those between it and the machine's own files. The last has the kept files.
    pub layers: Vec<OsString>,
    /// The files and folders that the tests really change.
    pub shared: Vec<OsString>,
    /// The folders that listings leave out, so that a test which empties `/tmp` doesn't find them.
    pub unlisted: Vec<OsString>,
    /// The file in which the keeper marks what the tests change, if the shim is to have one.
    pub marks: Option<OsString>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Namespaces {
    pub private_loopback: bool,
    pub overlays: Option<KernelOverlays>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct KernelOverlays {
    /// A folder comes before those above it.
    pub mounts: Vec<Mount>,
    /// What stays writable. All else that no overlay covers becomes read-only.
    pub shared: Vec<OsString>,
    /// The folder that holds the upper layer.
    pub parent: OsString,
    pub xattrs: Xattrs,
    /// Whether the overlays are also what serves the mutants.
    pub serves: bool,
}

/// An overlay on one folder.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Mount {
    pub folder: OsString,
    /// The layers that lie over the folder's own files, the topmost first.
    pub lower: Vec<OsString>,
    pub upper: OsString,
    pub work: OsString,
    /// If the kernel refuses this overlay, the folder is read-only, and the tests run all the same.
    pub is_optional: bool,
}

/// The extended attributes in which an overlay keeps its notes.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Xattrs {
    /// Only root may set these. They also let tests rename the user's folders.
    Trusted,
    User,
}

impl Request {
    pub(super) fn serves_by_overlay(&self) -> bool {
        let overlays = self.namespaces.as_ref().and_then(|wanted| wanted.overlays.as_ref());
        overlays.is_some_and(|overlays| overlays.serves)
    }
}

#[derive(Serialize, Deserialize)]
pub(super) enum KeeperReport {
    /// The command is running.
    Started { pid: i32 },
    /// The command could not be started.
    NotStarted { why: String },
    /// Sent when nothing of the command is left.
    Ended(Ended),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Ended {
    /// As `wait` gives it.
    pub status: i32,
    pub escaped_calls: Vec<EscapedCall>,
    pub services: ServiceGuard,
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
