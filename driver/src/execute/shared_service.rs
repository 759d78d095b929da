//! Finds out whether all executions of the tests share a service that has state.

use std::path::Path;

use super::system::Service;
use super::test_bed::TestBed;
use crate::databases::Database;
use crate::plan::Leftovers;

impl TestBed {
    /// Why executions must take turns, as a clause, if they must.
    pub(super) fn why_service_is_shared(&self) -> Option<String> {
        let (options, taps) = (self.environment.options(), self.watched.taps.as_ref());
        if options.reset.is_some() {
            return Some("--reset puts a service back before each".to_owned());
        }
        if !options.servers.is_empty() && taps.is_some_and(|taps| taps.traffic.has_writes()) {
            return Some("the tests write to a server that they didn't start".to_owned());
        }
        // With `--allow-network` no guard notes the services, and only the taps see them.
        let tapped = taps.into_iter().flat_map(|taps| taps.traffic.foreign_ports());
        let mut used =
            self.environment.used_services().into_iter().chain(tapped.map(Service::Port));
        let (database, place) = used.find_map(|service| match service {
            Service::Port(port) => Some((Database::at_port(port)?, format!("on port {port}"))),
            Service::Socket(path) => {
                Some((Database::at_socket(Path::new(&path))?, format!("at {}", path.display())))
            }
        })?;
        Some(format!("the tests use {} {place}, which they didn't start", database.name))
    }

    pub(super) fn leftovers(&self) -> Leftovers {
        if self.environment.has_reset() {
            Leftovers::UntilReset
        } else if self.why_service_is_shared().is_some() {
            Leftovers::InService
        } else if self.environment.may_reach_outside() {
            Leftovers::Conceivable
        } else {
            Leftovers::None
        }
    }
}
