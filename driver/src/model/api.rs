//! The tests of an API, as opposed to those of a client.

use serde::{Deserialize, Serialize};

use super::index::{MutantIndex, TargetNo};

/// Whose tests a run judges.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Subject {
    /// An API's where a test asks a server itself, and otherwise a client's
    Auto,
    /// A client's: count what it reads
    Client,
    /// An API's: count the fields that it returns
    Api,
}

/// The responses of one endpoint that have one status.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Route {
    pub endpoint: String,
    /// None for a recording that keeps no status.
    pub status: Option<u16>,
}

impl Route {
    pub(crate) fn of(index: &MutantIndex, target: TargetNo, exchange: u32) -> Self {
        let exchange = &index.recording(target).exchanges()[exchange as usize];
        Self { endpoint: exchange.endpoint().to_owned(), status: exchange.status() }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.status.is_some_and(|status| status >= 400)
    }
}

impl std::fmt::Display for Route {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.endpoint)?;
        self.status.map_or(Ok(()), |status| write!(formatter, " {status}"))
    }
}

/// An operation of the API's specification that no test calls, or a status of one that no test gets.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Untested {
    /// Such as `DELETE /users/{id}`.
    pub operation: String,
    pub status: Option<u16>,
    /// The specification's file, and the line in it that has the operation's path.
    pub file: String,
    pub line: u32,
}
