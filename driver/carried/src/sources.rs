//! Finds every place from which a later request may have a value.
//!
//! A passage is the likeliest way of a value, and needs evidence. Here a doubt is enough, since the
//! caller wants to know what it must not change.

use std::collections::BTreeSet;

use httpmut_recording::url::segments;
use httpmut_recording::{Exchange, Header, Request};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::coincidence::{fits_as_identifier, judge};
use crate::names;
use crate::passages::{Holder, Wanted, add_holders};
use crate::uses::{At, uses};

/// A header's value that is shorter than this may be in a request by chance.
const SHORTEST_HEADER: usize = 6;

/// For each of the `exchanges`, which are in the order of their requests: the JSON pointers, with `*` for
/// each index, and the lower-case names of the headers.
pub fn sources(exchanges: &[(&Request, &Exchange)]) -> Vec<Vec<String>> {
    let requests = Vec::from_iter(exchanges.iter().map(|(it, _)| (uses(it), segments(&it.url))));
    let (mut wanted, mut first_sent) = (FxHashMap::default(), FxHashMap::default());
    for (index, (uses, _)) in requests.iter().enumerate() {
        for used in uses {
            first_sent.entry(used.text.as_str()).or_insert(index);
            wanted.insert(used.text.clone().into(), Wanted { before: index, holders: Vec::new() });
        }
    }

    let mut sources = vec![BTreeSet::new(); exchanges.len()];
    for (index, ((_, exchange), (_, path))) in exchanges.iter().zip(&requests).enumerate() {
        add_holders(&mut wanted, index, &collection_path(path), exchange);
        let is_sent_later = |text: &str| {
            text.len() >= SHORTEST_HEADER && first_sent.get(text).is_some_and(|at| *at > index)
        };
        let headers = exchange.headers().iter().filter(|header| is_sent_later(sent_back(header)));
        sources[index].extend(headers.map(|header| header.name.to_ascii_lowercase()));
    }

    // The last of several like uses can have its value from all the places that the others can.
    let mut seen = FxHashSet::default();
    for (index, (uses, path)) in requests.iter().enumerate().rev() {
        for used in uses {
            let before = if let At::Segment(at) = used.at { &path[..at] } else { &[] };
            if !seen.insert((&used.text, &used.at, before)) {
                continue;
            }
            // A server may hand out an id again. Any other value that was sent before is an echo.
            let is_source = |holder: &&Holder| {
                let is_new = holder.origin.exchange < first_sent[used.text.as_str()];
                holder.origin.exchange < index
                    && (is_new || names::identifies(holder.name()))
                    && (fits_as_identifier(holder, used, path)
                        || judge(holder, used, path).is_some())
            };
            for holder in wanted[used.text.as_bytes()].holders.iter().filter(is_source) {
                let at = holder.origin.exchange;
                sources[at].insert(path_of(holder, exchanges[at].1));
            }
        }
    }
    sources.into_iter().map(Vec::from_iter).collect()
}

/// The path without the segments that may be ids, so that it ends in what the request is about.
fn collection_path(path: &[String]) -> String {
    let fixed = path.iter().filter(|it| !it.contains(|letter: char| letter.is_ascii_digit()));
    fixed.map(|segment| format!("/{segment}")).collect()
}

/// The part of a header's value that a client sends back.
fn sent_back(header: &Header) -> &str {
    let cookie = header.value.split(';').next().and_then(|pair| pair.split_once('='));
    cookie.filter(|_| header.is("set-cookie")).map_or(&header.value, |(_, value)| value)
}

fn path_of(holder: &Holder, exchange: &Exchange) -> String {
    match exchange.body().filter(|_| holder.origin.value.is_some()) {
        None => "location".to_owned(),
        Some(body) if body.framing().is_stream() => format!("/*{}", holder.route),
        Some(_) => holder.route.to_string(),
    }
}
