//! Describes one start of the tests, and the ways in which a waiting process may stand in for a new one.

use std::time::Duration;

use super::overrides::Overrides;
use super::system::{Event, FileIndex, Invocation, TriggerOn};
pub(super) use crate::language::Reuse;

/// Where the shim may fork a command.
#[derive(Clone, Copy)]
pub(super) struct ForkPoint<'a> {
    /// Tells the fork points of one runner apart.
    pub key: (usize, Option<FileIndex>),
    pub triggers: &'a [FileIndex],
    pub on: TriggerOn,
    /// Whether the verdict is the exit code, so that a fork runs the program to its end.
    pub to_exit: bool,
    /// How long it may take to get there.
    pub timeout: Duration,
}

pub(super) struct Launch<'a> {
    pub invocation: &'a Invocation,
    pub overrides: &'a Overrides,
    pub timeout: Option<Duration>,
    /// The request to a plugin, which finds it in the file `tests.json` beside its log.
    pub request: Option<&'a [u8]>,
    pub fork: Option<ForkPoint<'a>>,
    /// A command whose plugin can take the request as one of many steps, and how it runs those.
    pub server: Option<(Reuse, &'a Invocation)>,
}

impl<'a> Launch<'a> {
    pub(super) fn fresh(
        invocation: &'a Invocation,
        overrides: &'a Overrides,
        timeout: Option<Duration>,
    ) -> Self {
        Self { invocation, overrides, timeout, request: None, fork: None, server: None }
    }
}

/// A file that a waiting process has read, as the `events` of its start-up show, can't be changed in it.
pub(super) fn has_read(events: &[Event], overrides: &Overrides) -> bool {
    let changed = |opened: &FileIndex| overrides.files.iter().any(|(file, _)| file == opened);
    events.iter().any(|event| matches!(event, Event::Opened { file, .. } if changed(file)))
}
