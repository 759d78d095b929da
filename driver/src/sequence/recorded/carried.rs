//! The values that later requests carry, in the few terms that `crate::links` needs.

use std::fmt;

use super::trace::{Origin, Passage, passages};
use super::uses::At;
use crate::recording::Exchange;
use crate::recording::url::segments;
use crate::sequence::api::Slot;

/// A value in a response that a later request uses.
pub(crate) struct CarriedValue {
    pub(crate) origin: Origin,
    /// Other places from which the client could have had the same value or URL.
    pub(crate) rivals: Vec<Origin>,
    /// The exchange whose request uses the value.
    pub(crate) exchange: usize,
    pub(crate) usage: Usage,
    pub(crate) value: String,
}

/// Where a request uses a value.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Usage {
    /// `url` for the whole of it, or `path`, `query`, `header`, `cookie` or `body`.
    pub(crate) part: &'static str,
    /// The path up to the value, as in `/pets/{id}`; a name; or a pointer with `*` for an index.
    /// Empty for a whole URL or body.
    pub(crate) name: String,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", self.part, self.name).trim_end())
    }
}

/// The values that pass between `exchanges`, in the order of the requests that use them.
pub(crate) fn carried_values(exchanges: &[Exchange]) -> Vec<CarriedValue> {
    let carried = |passage: Passage| {
        let url = exchanges[passage.to].recorded_request().map_or("", |request| &request.url);
        CarriedValue {
            usage: usage(&passage, url),
            origin: passage.from.origin,
            rivals: passage.rivals,
            exchange: passage.to,
            value: passage.used.text,
        }
    };
    passages(exchanges).into_iter().map(carried).collect()
}

fn usage(passage: &Passage, url: &str) -> Usage {
    let (part, name) = match &passage.used.at {
        At::Url => ("url", String::new()),
        At::Segment(index) => {
            let before: String =
                segments(url)[..*index].iter().map(|part| format!("/{part}")).collect();
            ("path", format!("{before}/{{{}}}", passage.from.name()))
        }
        At::Slot(Slot::Body(route), _) => ("body", route.to_string()),
        At::Slot(slot, _) => (slot.part(), slot.leaf().to_owned()),
    };
    Usage { part, name }
}
