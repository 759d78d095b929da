//! What the driver and the shim share: names, stored formats, and what a call does to a fixture.
//!
//! The shim runs this inside hooks, before constructors and in signal handlers. So, but for
//! [`table::encode`] and [`processes`], nothing here allocates, locks, panics or changes `errno`.

pub mod event;
pub mod fork;
pub mod kernel;
pub mod marks;
pub mod network;
pub mod processes;
pub mod socket;
pub mod table;
pub mod tap;
pub mod text;
pub mod view;

/// Environment variables.
pub mod variable {
    /// What is being served, for people to read.
    pub const MUTANT: &str = "HTTPMUT_MUTANT";
    /// One execution's private folder.
    pub const SLOT: &str = "HTTPMUT_SLOT";
    /// The event log in that folder.
    pub const LOG: &str = "HTTPMUT_LOG";
    /// The table of watched files.
    pub const TABLE: &str = "HTTPMUT_TABLE";
    /// A path that doesn't exist, at whose `stat` the process becomes a fork server.
    pub const FORK_POINT: &str = "HTTPMUT_FORK_POINT";
    /// This is set if responses are captured, so that plugins say which test or fixture is running.
    pub const TAPS: &str = "HTTPMUT_TAPS";
    /// What tells one of several test programs from the others. It goes before their tests' names.
    pub const LABEL: &str = "HTTPMUT_LABEL";
    /// The lists of folders by which agents are loaded, as words of the form `NAME=interpreter,interpreter`.
    /// `HTTPMUT_NAME` has httpmut's part of each, which is put back first if a script replaces the list.
    pub const KEPT_PATHS: &str = "HTTPMUT_KEPT_PATHS";
    /// The same for variables of options, in which httpmut's part comes last.
    pub const KEPT_OPTIONS: &str = "HTTPMUT_KEPT_OPTIONS";
}

/// The event log's name in a slot.
pub const LOG: &str = "log";
/// Followed by a row's entry number, the name in a slot of the bytes to serve for it.
pub const SERVED: &str = "served-";
/// Followed by a row's entry number, the name in a slot of what the test wrote in its place.
pub const WRITTEN: &str = "written-";
