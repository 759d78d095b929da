//! Which test is making a request.

use httpmut_protocol::event::Line;

use crate::recording::Owner;

/// One run of a test, or of a fixture or group.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Running {
    pub owner: Owner,
    /// This tells the run from every other in the execution. Ordinals start again with each.
    pub instance: u64,
    /// Whether it is the runner that asks, for its own ends. Its responses are left alone.
    pub is_runner: bool,
}

/// Follows an execution's log to know which test each process is running.
pub(crate) trait Owners: Send {
    fn take_line(&mut self, line: Line);

    /// What `process` is running now. None if it is running several tests at once.
    fn running_in(&mut self, process: i32) -> Option<Running>;
}
