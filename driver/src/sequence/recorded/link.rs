//! Links as the reports see them: from a place that has mutants, to a later request.

use std::fmt;

use rustc_hash::FxHashMap;

use super::trace::{Origin, Passage, passages};
use super::uses::At;
use crate::mutation::RecordingSubject;
use crate::recording::Spot;
use crate::recording::url::segments;
use crate::sequence::api::Slot;

/// A value in a response that a later request of the same recording uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    /// The index in [`RecordingSubject::places`] of the body value or the Location header.
    pub(crate) place: u32,
    /// Other places from which the client could have had the same value or URL. That a change at
    /// `place` goes unnoticed says nothing about the link if one at any of these is noticed.
    pub(crate) rivals: Vec<u32>,
    /// The exchange whose request uses it.
    pub(crate) exchange: u32,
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

/// In the order of the requests that use them.
pub(crate) fn links(subject: &RecordingSubject) -> Vec<Link> {
    let exchanges = subject.exchanges();
    let passages = passages(exchanges);
    let origins =
        passages.iter().flat_map(|passage| passage.rivals.iter().chain([&passage.from.origin]));
    let mut places: FxHashMap<Origin, Option<u32>> =
        origins.map(|origin| (*origin, None)).collect();
    for (place, index) in subject.places().iter().zip(0..) {
        let exchange = place.exchange as usize;
        let value = match place.spot() {
            Spot::Value(value) => Some(value),
            Spot::Header(header) if exchanges[exchange].headers()[header].is("location") => None,
            _ => continue,
        };
        places.entry(Origin { exchange, value }).and_modify(|slot| *slot = Some(index));
    }
    let link = |passage: Passage| {
        let url = exchanges[passage.to].recorded_request().map_or("", |request| &request.url);
        Some(Link {
            place: places[&passage.from.origin]?,
            rivals: passage.rivals.iter().filter_map(|rival| places[rival]).collect(),
            exchange: passage.to as u32,
            usage: usage(&passage, url),
            value: passage.used.text,
        })
    };
    passages.into_iter().filter_map(link).collect()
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::mutation::{Choices, Rules};

    #[test]
    fn a_link_names_its_place_and_those_that_could_stand_in_for_it() {
        let entry = |url: &str, location: &str, body: serde_json::Value| {
            let headers = [json!({"name": "Location", "value": location})];
            let content = json!({"mimeType": "application/json", "text": body.to_string()});
            let response = json!({"status": 201, "headers": headers, "content": content});
            json!({"request": {"method": "GET", "url": url}, "response": response})
        };
        let har = json!({"log": {"entries": [
            entry("http://a/pets", "/pets/4711", json!({"age": 3, "id": 4711, "self": "http://a/pets/4711"})),
            entry("http://a/pets/4711/toys?age=3", "/queue/next", json!({"id": 4711})),
            entry("http://a/queue/next", "/", json!({})),
        ]}});
        let recording =
            crate::recording::read("a.har".as_ref(), &|_| Ok(har.to_string().into())).unwrap();
        let subject =
            RecordingSubject::new(recording, &Rules::new(Choices::default(), &[]).unwrap());
        let described = |link: &Link| {
            let rivals: Vec<_> =
                link.rivals.iter().map(|&place| subject.place_path(place)).collect();
            format!(
                "{} {rivals:?} to {} {}",
                subject.place_path(link.place),
                link.exchange,
                link.usage
            )
        };
        assert_eq!(
            links(&subject).iter().map(described).collect::<Vec<_>>(),
            [
                r#"/id ["location", "/self"] to 1 path /pets/{id}"#,
                "location [] to 2 path /queue/{id}"
            ]
        );
    }
}
