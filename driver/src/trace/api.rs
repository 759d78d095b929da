//! Tells the responses that an API returns to its tests from those that a client gets.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;

use super::locating::Address;
use super::{Trace, code_events};
use crate::model::{Call, Evidence, Lookup, MutantIndex, RunEvent, Subject, TargetNo};
use crate::recording::{Exchange, Origin, url};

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
        self.other_events.extend(remark_on_unsteady(index, &of_api));
        self.has_api = !of_api.is_empty();
    }

    fn exchanges_of_api(&self, index: &MutantIndex, subject: Subject) -> BTreeSet<Address> {
        let numbered = |target: TargetNo| {
            let exchanges = index.recording(target).exchanges().iter().zip(0..);
            exchanges.map(move |(exchange, number)| ((target, number), exchange))
        };
        let (asked, others): (Vec<_>, Vec<_>) =
            index.recordings().flat_map(numbered).partition(|(_, it)| it.asker().is_some());
        let of_client = self.exchanges_of_client(index);
        let (of_known_client, mut unexplained): (Vec<_>, Vec<_>) =
            others.into_iter().partition(|(address, _)| of_client.contains(address));
        let addresses =
            |all: &[(Address, &Exchange)]| BTreeSet::from_iter(all.iter().map(|it| it.0));
        match subject {
            Subject::Client => return BTreeSet::new(),
            Subject::Api if asked.is_empty() => {
                unexplained.extend(of_known_client);
                unexplained.retain(|(_, exchange)| exchange.origin() != Origin::Parser);
                return addresses(&unexplained);
            }
            Subject::Api | Subject::Auto => {}
        }

        // A test may also ask a mock server, to prepare it for a client. That client is either seen to use the
        // same host, or it is one that no tracer sees, and gets most of the responses.
        let hosts_of_client =
            BTreeSet::from_iter(of_known_client.iter().filter_map(|it| host(it.1)));
        let follows_redirect = |(target, number): Address| {
            let earlier = &index.recording(target).exchanges()[..number as usize];
            earlier.last().and_then(Exchange::status).is_some_and(|it| (300..400).contains(&it))
        };
        let has_unseen_client = subject == Subject::Auto
            && unexplained.iter().filter(|it| !follows_redirect(it.0)).count() >= asked.len();
        let is_of_api = |(address, exchange): &&(Address, &Exchange)| {
            let may_be_mock =
                has_unseen_client || host(exchange).is_some_and(|it| hosts_of_client.contains(it));
            // A test may fetch a response for a parser of the project's. After a request with a body,
            // what seems to be such a parser is more likely the server.
            let is_for_parser =
                of_client.contains(address) && exchange.request().starts_with("GET ");
            subject == Subject::Api
                || exchange.asker().is_some_and(|asker| asker.is_of_application)
                || !(may_be_mock || is_for_parser)
        };
        let of_api = Vec::from_iter(asked.iter().filter(is_of_api).copied());

        // The tests' HTTP library has followed a redirect to the rest, or is one that no agent knows.
        let hosts = BTreeSet::from_iter(of_api.iter().filter_map(|it| host(it.1)));
        unexplained.retain(|(address, exchange)| {
            exchange.origin() == Origin::Socket
                && host(exchange).is_some_and(|it| hosts.contains(it))
                && (!has_unseen_client || follows_redirect(*address))
        });
        &addresses(&of_api) | &addresses(&unexplained)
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

fn host(exchange: &Exchange) -> Option<&str> {
    Some(url::parts(&exchange.recorded_request()?.url).authority)
}

/// What the summary must say of the properties that only one of two runs had, and that so have no mutants.
fn remark_on_unsteady(index: &MutantIndex, of_api: &BTreeSet<Address>) -> Option<RunEvent> {
    let of_exchange = |&(target, number): &Address| {
        let exchange = &index.recording(target).exchanges()[number as usize];
        let paths = exchange.capture().into_iter().flat_map(|capture| &capture.unsteady);
        let is_property =
            |path: &&String| path.rsplit_once('/').is_some_and(|it| it.1.parse::<u32>().is_err());
        paths.filter(is_property).map(move |path| (exchange.endpoint(), path))
    };
    let all = BTreeSet::from_iter(of_api.iter().flat_map(of_exchange));
    let (endpoint, path) = all.first()?;
    Some(RunEvent::Remark(format!(
        "Values that a second run lacked, or had with another type, were not judged: {}, such as {path} of {endpoint}.",
        all.len()
    )))
}
