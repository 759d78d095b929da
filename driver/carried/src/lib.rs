//! The values that pass from a response to a later request of the same recording.
//!
//! Mutation testing needs [`carried_values`] for its links, and [`sources`] to know what it must leave alone.
//! Sequences also infer an API from the [`passages`].

mod coincidence;
pub mod names;
mod passages;
mod route;
mod sent;
mod sources;
mod uses;

use std::fmt;

use httpmut_recording::Exchange;
use httpmut_recording::url::segments;
pub use passages::{Origin, Passage, passages};
pub use route::{Route, Turn};
pub use sent::{Sent, Slot, text};
pub use sources::sources;
pub use uses::{At, sent};

/// A value in a response that a later request uses.
pub struct CarriedValue {
    pub origin: Origin,
    /// Other places from which the client could have had the same value or URL.
    pub rivals: Vec<Origin>,
    /// The exchange whose request uses the value.
    pub exchange: usize,
    pub usage: Usage,
    pub value: String,
}

/// Where a request uses a value.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Usage {
    /// `url` for the whole of it, or `path`, `query`, `header`, `cookie` or `body`.
    pub part: &'static str,
    /// The path up to the value, as in `/pets/{id}`; a name; or a pointer with `*` for an index.
    /// Empty for a whole URL or body.
    pub name: String,
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", self.part, self.name).trim_end())
    }
}

/// The values that pass between `exchanges`, in the order of the requests that use them.
pub fn carried_values(exchanges: &[Exchange]) -> Vec<CarriedValue> {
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
