//! Tells the responses that an API returns to its tests from those that a client gets.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::locating::Address;
use super::{Trace, code_events};
use crate::model::{Call, Evidence, Lookup, MutantIndex, RunEvent, Subject, TargetNo};
use crate::recording::{Exchange, Origin};

impl Trace {
    /// Notes which exchanges are an API's. What the project seems to read of those is taken back, since
    /// that is the server reading a request, or a test that decodes into the server's models.
    pub(crate) fn find_api(&mut self, index: &MutantIndex, subject: Subject) {
        let of_api = self.exchanges_of_api(index, subject);
        self.leave_out(index, &of_api);
        if subject == Subject::Api {
            self.lookups.values_mut().for_each(Vec::clear);
            (self.unread, self.calls, self.untapped) = Default::default();
        }
        let lines = of_api.iter().filter_map(|&(target, exchange)| {
            index.recording(target).exchanges()[exchange as usize].asker()?.line.as_ref()
        });
        self.other_events.extend(code_events(lines.map(|(file, _)| Arc::from(&**file)).collect()));
        for (target, exchanges) in &of_api.iter().chunk_by(|(target, _)| *target) {
            let exchanges = exchanges.map(|(_, exchange)| *exchange).collect();
            self.other_events.push(RunEvent::Evidence(target, Evidence::OfApi(exchanges)));
        }
        self.has_api = !of_api.is_empty();
    }

    fn exchanges_of_api(&self, index: &MutantIndex, subject: Subject) -> BTreeSet<Address> {
        let numbered = |target: TargetNo| {
            let exchanges = index.recording(target).exchanges().iter().zip(0..);
            exchanges.map(move |(exchange, number)| ((target, number), exchange))
        };
        let all = || index.recordings().flat_map(numbered);
        let has_asker = all().any(|(_, exchange)| exchange.asker().is_some());
        let (was_traced, of_client) = (!self.lookups.is_empty(), self.exchanges_of_client(index));
        let is_of_api = |(address, exchange): &(Address, &Exchange)| match exchange.asker() {
            _ if subject == Subject::Client => false,
            None if subject == Subject::Api && !has_asker => exchange.origin() != Origin::Parser,
            // The tests' HTTP library has followed a redirect, or is one that no agent knows.
            None => {
                (has_asker && exchange.origin() == Origin::Socket)
                    && (was_traced || subject == Subject::Api)
                    && !of_client.contains(address)
            }
            // A test may fetch a response for a parser of the project's. After a request with a body,
            // what seems to be such a parser is more likely the server.
            Some(asker) => {
                let is_fetch = exchange.capture().is_some_and(|capture| capture.method == "GET");
                subject == Subject::Api
                    || asker.is_of_application
                    || !(is_fetch && of_client.contains(address))
            }
        };
        all().filter(is_of_api).map(|(address, _)| address).collect()
    }

    /// The exchanges that the project's code has asked for, or has read anything of.
    fn exchanges_of_client(&self, index: &MutantIndex) -> BTreeSet<Address> {
        let read = self.lookups().flat_map(|(target, lookup)| {
            let places = index.target(target).places();
            lookup.places.iter().map(move |place| (target, places[*place as usize].exchange))
        });
        let called = self.calls.iter().flat_map(|(target, calls)| {
            let is_clients = |call: &&Call| call.request.is_some() || call.body_read().is_some();
            calls.iter().filter(is_clients).map(|call| (*target, call.exchange))
        });
        read.chain(called).collect()
    }

    /// Forgets all that the tracer saw of `exchanges`.
    pub(super) fn leave_out(&mut self, index: &MutantIndex, exchanges: &BTreeSet<Address>) {
        for target in exchanges.iter().map(|(target, _)| *target).dedup() {
            let recording = index.recording(target);
            let is_kept = |exchange: u32| !exchanges.contains(&(target, exchange));
            let has_other = (0..recording.exchanges().len() as u32).any(is_kept);
            // A key that is missing has no place, and so may have been missing from any exchange.
            let is_left = |lookup: &mut Lookup| {
                let was_missing = lookup.places.is_empty();
                lookup.places.retain(|place| is_kept(recording.places()[*place as usize].exchange));
                !lookup.places.is_empty() || (was_missing && has_other)
            };
            self.lookups.entry(target).and_modify(|lookups| lookups.retain_mut(is_left));
            self.calls.entry(target).and_modify(|calls| calls.retain(|it| is_kept(it.exchange)));
            self.unread.entry(target).and_modify(|unread| unread.retain(|it| is_kept(*it)));
        }
    }
}
