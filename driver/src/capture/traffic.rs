//! What the taps have seen of the tests' dealings with services, in all executions so far.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use super::session::lock;
use crate::recording::Request;

/// The methods that change nothing. An empty one is that of a request which the tap didn't see.
const SAFE_METHODS: [&str; 5] = ["", "GET", "HEAD", "OPTIONS", "TRACE"];

#[derive(Default)]
pub(crate) struct Traffic {
    has_writes: AtomicBool,
    foreign_ports: Mutex<BTreeSet<u16>>,
}

impl Traffic {
    pub(super) fn note_request(&self, request: &Request) {
        self.has_writes.fetch_or(!SAFE_METHODS.contains(&&*request.method), Ordering::Relaxed);
    }

    pub(super) fn note_foreign_ports(&self, ports: &[u16]) {
        lock(&self.foreign_ports).extend(ports);
    }

    /// Whether any request may have changed its server.
    pub(crate) fn has_writes(&self) -> bool {
        self.has_writes.load(Ordering::Relaxed)
    }

    /// The loopback ports of services that the tests have used, and that were not tapped.
    pub(crate) fn foreign_ports(&self) -> BTreeSet<u16> {
        lock(&self.foreign_ports).clone()
    }
}
