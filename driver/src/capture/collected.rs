//! What the taps saw in an unmutated run.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use indicatif::HumanCount;

use super::askers::Askers;
use super::running::Running;
use super::session::lock;
use crate::databases::Database;
use crate::recording::{Asker, Origin, Request};

/// One response, as the client got it.
#[derive(Clone)]
pub(crate) struct Response {
    pub origin: Origin,
    /// Its position among the responses of its execution.
    pub(super) position: u64,
    pub(super) asked_at: SystemTime,
    pub(super) running: Running,
    /// The method is empty if the tap didn't see the request.
    pub request: Request,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    /// The body is decoded, and may be only as much as the client read.
    pub body: Vec<u8>,
    /// The test that made the request itself, and the route that served it.
    pub asker: Option<Asker>,
    pub route: Option<String>,
    /// What [`Capture::carried`](crate::recording::Capture::carried) gets from this run.
    pub(super) carried: Vec<String>,
    /// Whether the body can be changed. It can't if it is too large, or shorter than its head says.
    pub(super) has_usable_body: bool,
    /// Whether the body would have had mutants, but is too large.
    pub(super) has_unjudged_values: bool,
}

/// Why a connection passed through the socket tap untouched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Protocol {
    Tls,
    Http2,
    /// The connection began as HTTP/1, as a WebSocket or a tunnel does.
    Upgraded,
    Other,
}

#[derive(Default)]
pub(crate) struct Collected {
    pub(super) began: Option<SystemTime>,
    pub responses: Vec<Response>,
    /// None if the run takes all tests for a client's.
    pub(super) askers: Option<Askers>,
    pub(super) untouched: BTreeMap<Protocol, u64>,
    /// The loopback ports of services that the tests used but didn't start.
    pub(super) foreign_ports: BTreeSet<u16>,
    /// Those of them from which a library tap has seen a response come.
    pub(super) http_ports: BTreeSet<u16>,
    /// The libraries, with their versions, that a library tap doesn't know.
    pub(super) unknown_libraries: BTreeSet<String>,
    /// How many responses came while several tests were running in one process.
    pub ambiguous: u64,
}

/// What the taps of one execution are recording. It is complete once the execution's folder has gone.
#[derive(Clone)]
pub(crate) struct Collection(pub(super) Arc<Mutex<Collected>>);

impl std::fmt::Debug for Collection {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Collection")
    }
}

impl Collected {
    /// Empties the `collections` of the processes of one run of the tests.
    pub(crate) fn take(collections: &[Collection]) -> Self {
        let mut all = Self::default();
        for mut own in collections.iter().map(|it| std::mem::take(&mut *lock(&it.0))) {
            own.askers.into_iter().for_each(|askers| askers.apply_to(&mut own.responses));
            all.began = all.began.or(own.began);
            all.responses.extend(own.responses);
            for (protocol, count) in own.untouched {
                *all.untouched.entry(protocol).or_default() += count;
            }
            all.foreign_ports.extend(own.foreign_ports);
            all.http_ports.extend(own.http_ports);
            all.unknown_libraries.extend(own.unknown_libraries);
            all.ambiguous += own.ambiguous;
        }
        all
    }

    /// What the user should know of the traffic that could not be captured.
    pub(crate) fn remarks(&self) -> Vec<String> {
        let mut remarks = Vec::new();
        let count_of = |(protocol, count): (&Protocol, &u64)| {
            let name = match protocol {
                Protocol::Tls => "TLS",
                Protocol::Http2 => "HTTP/2",
                Protocol::Upgraded => "WebSocket or a tunnel",
                Protocol::Other => "another protocol",
            };
            format!("{} with {name}", HumanCount(*count))
        };
        if !self.untouched.is_empty() {
            let total: u64 = self.untouched.values().sum();
            remarks.push(format!(
                "{} passed the socket tap untouched, as not plain HTTP/1: {}.",
                if total == 1 { "1 connection".into() } else { format!("{total} connections") },
                Vec::from_iter(self.untouched.iter().map(count_of)).join(", ")
            ));
        }
        remarks.extend(self.foreign_ports.iter().filter_map(|port| self.remark_on_service(*port)));
        remarks.extend(self.unknown_libraries.iter().map(|library| {
            format!("httpmut has no tap for {library}, so it saw no response of a mock under it.")
        }));
        if self.ambiguous > 0 {
            remarks.push(format!(
                "Responses that came while several tests ran at once in one process were left out: \
                 {}. Turn the tests' concurrency off to include them.",
                HumanCount(self.ambiguous)
            ));
        }
        remarks
    }

    /// Proposes `--server` for the service on `port`, unless that is a database.
    fn remark_on_service(&self, port: u16) -> Option<String> {
        let is_http = self.http_ports.contains(&port);
        // A mock may have been given a database's usual port.
        if Database::at_port(port).is_some_and(|database| database.speaks_http || !is_http) {
            return None;
        }
        let condition = if is_http { "To judge them" } else { "If it speaks HTTP" };
        Some(format!(
            "The tests use a service on port {port} that they didn't start, so its responses were \
             left alone. {condition}, give --server localhost:{port}."
        ))
    }
}
