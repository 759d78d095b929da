//! What is run, and what came of it.

use std::time::Duration;

use httpmut_protocol::event::Line;

/// A watched file's position in the list that the environment was given.
pub(crate) type FileIndex = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Code(i32),
    Signal(i32),
    TimedOut,
    Cancelled,
}

impl Default for Ending {
    fn default() -> Self {
        Self::Code(0)
    }
}

impl Ending {
    pub(super) fn of_wait_status(status: i32) -> Self {
        match libc::WIFSIGNALED(status) {
            true => Self::Signal(libc::WTERMSIG(status)),
            false => Self::Code(libc::WEXITSTATUS(status)),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    /// `served` is the proof that this execution folder's bytes were handed over.
    Opened { file: FileIndex, served: bool },
    /// A write, rename or deletion was kept off the disk.
    Wrote { file: FileIndex },
    /// The network guard refused an address or a host name.
    Refused { address: String },
    /// So many connections to a local service were attempted, with no other event between them.
    Connected { times: u32 },
    /// A tap has passed a captured response to the client.
    Delivered(Delivered),
    /// A process printed a line that may say which test is running. Only the taps need that.
    Printed,
    /// Interception is live in a process.
    Entered,
    /// A line from a runner's plugin.
    Note(String),
    /// Interception failed, so the execution proves nothing.
    Error(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Delivered {
    /// The recording's position among the run's targets.
    pub recording: usize,
    pub exchange: u32,
    /// The proof that this [piece](crate::mutation::LiveChange::piece) of the response was changed.
    pub changed: Option<u32>,
}

impl Event {
    pub(super) fn parse(line: &str) -> Self {
        match Line::parse(line) {
            Some(Line::Entered) => Self::Entered,
            Some(Line::Opened { file, served }) => Self::Opened { file: file as usize, served },
            Some(Line::Wrote { file }) => Self::Wrote { file: file as usize },
            Some(Line::Refused(address)) => Self::Refused { address: address.into() },
            Some(Line::Connected) => Self::Connected { times: 1 },
            Some(Line::Delivered { recording, exchange, changed }) => {
                Self::Delivered(Delivered { recording: recording as usize, exchange, changed })
            }
            Some(Line::Printed { .. }) => Self::Printed,
            Some(Line::Note(text)) => Self::Note(text.into()),
            Some(Line::Fault(text)) => Self::Error(text.into()),
            None => Self::Error(format!("the event log has an unknown line: {line:?}")),
        }
    }
}

/// The default is an execution that passed and did nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Execution {
    pub ending: Ending,
    /// Standard output and error together. The middle of a long one is left out.
    pub output: Vec<u8>,
    /// In order of time, across processes.
    pub events: Vec<Event>,
    pub wall: Duration,
    /// The fixed ports and abstract sockets that a new process tried to bind, if the overlay is emulated.
    pub bound: Vec<String>,
    /// This is set if the taps were recording.
    pub collection: Option<crate::capture::Collection>,
}

impl Execution {
    pub(crate) fn opened(&self) -> impl Iterator<Item = FileIndex> {
        self.events.iter().filter_map(|event| match event {
            Event::Opened { file, .. } => Some(*file),
            _ => None,
        })
    }
}
