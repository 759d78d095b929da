//! Finds the values of responses that later requests of the same recording use.
//!
//! The requests are indexed first, so each value of each response costs one look-up.

use std::cmp::Reverse;

use httpmut_recording::url::segments;
use httpmut_recording::{Exchange, Kind, Value};
use rustc_hash::FxHashMap;

use super::coincidence::judge;
use super::uses::{At, Use, relative, uses};
use crate::names;
use crate::route::{Route, Turn};

/// The holders of one value that are weighed against each other, and the most rivals listed.
const MOST_HOLDERS: usize = 64;

/// A place in a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Origin {
    pub exchange: usize,
    /// The value's index in the body; without one, the Location header.
    pub value: Option<u32>,
}

/// A place that holds a value which some later request has too.
#[derive(Clone)]
pub struct Holder {
    pub origin: Origin,
    /// Empty for a Location.
    pub route: Route,
    /// The keys of what the value belongs to.
    pub things: Vec<String>,
}

impl Holder {
    /// Its property's name. A Location ends in an id.
    pub fn name(&self) -> &str {
        self.route.keys().next_back().unwrap_or("id")
    }

    pub(crate) fn is_listed(&self) -> bool {
        self.route.0.contains(&Turn::Element)
    }
}

/// A value on its way from a response to a request.
pub struct Passage {
    pub from: Holder,
    /// The exchange whose request uses it.
    pub to: usize,
    pub used: Use,
    /// Other places from which the client could have had the same.
    pub rivals: Vec<Origin>,
}

/// A text that some request has.
pub(crate) struct Wanted {
    /// Only the responses before this exchange may hold it.
    pub before: usize,
    pub holders: Vec<Holder>,
}

pub fn passages(exchanges: &[Exchange]) -> Vec<Passage> {
    if exchanges.len() < 2 {
        return Vec::new();
    }
    let requests = exchanges.iter().map(Exchange::recorded_request);
    let requests: Vec<_> =
        requests.map(|r| r.map(|r| (uses(r), segments(&r.url))).unwrap_or_default()).collect();
    let mut wanted: FxHashMap<Vec<u8>, Wanted> = FxHashMap::default();
    for (first_sent, (uses, path)) in requests.iter().enumerate() {
        for text in uses.iter().map(|used| used.text.clone()).chain(prefixes(path)) {
            // From then on the client knows the text, so a response that has it is only an echo.
            let new = Wanted { before: first_sent, holders: Vec::new() };
            wanted.entry(text.into_bytes()).or_insert(new);
        }
    }
    for (index, exchange) in exchanges.iter().enumerate().take(exchanges.len() - 1) {
        add_holders(&mut wanted, index, exchange.path(), exchange);
    }
    for Wanted { holders, .. } in wanted.values_mut() {
        holders.sort_by_cached_key(|holder| {
            let Origin { exchange, value } = holder.origin;
            (
                !names::identifies(holder.name()),
                Reverse(exchange),
                value.is_none(),
                holder.route.0.len(),
            )
        });
        holders.truncate(MOST_HOLDERS);
    }
    let holders =
        |text: &str| wanted.get(text.as_bytes()).map_or(&[][..], |wanted| &wanted.holders);
    let of_request =
        |(to, (uses, path)): (usize, &(Vec<Use>, Vec<String>))| into(to, uses, path, &holders);
    requests.iter().enumerate().flat_map(of_request).collect()
}

/// The passages into one request.
fn into<'a>(
    to: usize,
    uses: &[Use],
    path: &[String],
    holders: &impl Fn(&str) -> &'a [Holder],
) -> Vec<Passage> {
    let in_url = |used: &&Use| !matches!(&used.at, At::Slot(slot, _) if slot.part() != "query");
    let mut passages: Vec<Passage> = Vec::new();
    for used in uses {
        let judged = holders(&used.text)
            .iter()
            .filter_map(|holder| Some((judge(holder, used, path)?, holder)));
        let Some((_, from)) = judged.min_by_key(|(agreement, _)| Reverse(*agreement)) else {
            continue;
        };
        if used.at == At::Url && passages.iter().any(|known| known.from.origin == from.origin) {
            continue;
        }
        // A client may follow a URL that it was given, or build the same from an id.
        let mut others = vec![used.text.clone()];
        if used.at == At::Url {
            others.extend(uses.iter().filter(in_url).map(|other| other.text.clone()));
        }
        if in_url(&used) {
            let skipped = if let At::Segment(index) = used.at { index } else { 0 };
            others.extend(
                prefixes(path).skip(skipped).chain(uses.last().map(|url| url.text.clone())),
            );
        }
        let mut rivals = Vec::new();
        for rival in others.iter().flat_map(|text| holders(text)).map(|holder| holder.origin) {
            if rival != from.origin && rivals.len() < MOST_HOLDERS && !rivals.contains(&rival) {
                rivals.push(rival);
            }
        }
        passages.push(Passage { from: from.clone(), to, used: used.clone(), rivals });
    }
    passages
}

/// `/a`, `/a/b` and so on.
fn prefixes(path: &[String]) -> impl Iterator<Item = String> {
    (1..=path.len()).map(|length| format!("/{}", path[..length].join("/")))
}

/// Adds to each `wanted` text its places in the response of `exchange`, which has this `index` and `path`.
pub(crate) fn add_holders(
    wanted: &mut FxHashMap<Vec<u8>, Wanted>,
    index: usize,
    path: &str,
    exchange: &Exchange,
) {
    let things = names::collection(path).map(names::things).unwrap_or_default();
    Scan { wanted, exchange: index, things, ancestors: Vec::new() }.response(exchange);
}

/// A walk through one response.
struct Scan<'a> {
    wanted: &'a mut FxHashMap<Vec<u8>, Wanted>,
    exchange: usize,
    /// What the request's path is about.
    things: Vec<String>,
    /// From the root to the value in hand.
    ancestors: Vec<Value<'a>>,
}

impl<'a> Scan<'a> {
    fn response(&mut self, exchange: &'a Exchange) {
        if let Some(location) = exchange.header("location") {
            let path = segments(location);
            let collection = path.iter().nth_back(1).map(|name| names::things(name));
            let own = std::mem::replace(&mut self.things, collection.unwrap_or_default());
            self.offer(relative(location).as_bytes(), None);
            // Where a redirect leads is no id.
            if let Some(last) =
                path.last().filter(|_| exchange.status().is_none_or(|status| status < 300))
            {
                self.offer(last.as_bytes(), None);
            }
            self.things = own;
        }
        exchange.body().into_iter().flat_map(|body| body.roots()).for_each(|root| self.value(root));
    }

    fn value(&mut self, value: Value<'a>) {
        self.ancestors.push(value);
        if value.kind().is_container() {
            value.children().for_each(|child| self.value(child));
        } else if let Some(bytes) = value.bytes().filter(|_| !value.is(Kind::Bool)) {
            self.offer(&bytes, Some(value.index()));
            if [&b"http://"[..], b"https://", b"/"].iter().any(|start| bytes.starts_with(start)) {
                // A URI template is a URL up to its first brace.
                let url = String::from_utf8_lossy(&bytes);
                let url = relative(url.split('{').next().unwrap_or_default());
                if url.as_bytes() != &*bytes {
                    self.offer(url.as_bytes(), Some(value.index()));
                }
            }
        }
        self.ancestors.pop();
    }

    fn offer(&mut self, text: &[u8], value: Option<u32>) {
        let Some(wanted) = self.wanted.get_mut(text).filter(|wanted| self.exchange < wanted.before)
        else {
            return;
        };
        let turn = |pair: &[Value]| match pair[0].kind() {
            Kind::Array => Turn::Element,
            _ => Turn::Key(pair[1].key().into_owned()),
        };
        let route = Route(self.ancestors.windows(2).map(turn).collect());
        let parent = route.keys().rev().skip(1).find(|key| !names::is_envelope(&names::key(key)));
        let things = parent.map_or_else(|| self.things.clone(), names::things);
        wanted.holders.push(Holder {
            origin: Origin { exchange: self.exchange, value },
            route,
            things,
        });
    }
}
