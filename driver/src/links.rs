//! Links: the values that pass from a response to a later request.

use rustc_hash::FxHashMap;

use crate::mutation::RecordingTarget;
use crate::recording::Spot;
use httpmut_carried::{CarriedValue, Origin, Usage, carried_values};

/// A value in a response that a later request of the same recording uses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Link {
    /// The index in [`RecordingTarget::places`] of the body value or the Location header.
    pub(crate) place: u32,
    /// Other places from which the client could have had the same value or URL. That a change at
    /// `place` goes unnoticed says nothing about the link if one at any of these is noticed.
    pub(crate) rivals: Vec<u32>,
    /// The exchange whose request uses it.
    pub(crate) exchange: u32,
    pub(crate) usage: Usage,
    pub(crate) value: String,
}

/// In the order of the requests that use them.
pub(crate) fn links(target: &RecordingTarget) -> Vec<Link> {
    let exchanges = target.exchanges();
    let carried = carried_values(exchanges);
    let origins = carried.iter().flat_map(|value| value.rivals.iter().chain([&value.origin]));
    let mut places: FxHashMap<Origin, Option<u32>> =
        origins.map(|origin| (*origin, None)).collect();
    for (place, index) in target.places().iter().zip(0..) {
        let exchange = place.exchange as usize;
        let value = match place.spot() {
            Spot::Value(value) => Some(value),
            Spot::Header(header) if exchanges[exchange].headers()[header].is("location") => None,
            _ => continue,
        };
        places.entry(Origin { exchange, value }).and_modify(|slot| *slot = Some(index));
    }
    let link = |carried: CarriedValue| {
        Some(Link {
            place: places[&carried.origin]?,
            rivals: carried.rivals.iter().filter_map(|rival| places[rival]).collect(),
            exchange: carried.exchange as u32,
            usage: carried.usage,
            value: carried.value,
        })
    };
    carried.into_iter().filter_map(link).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::tests::{of_files, scope};
    use crate::model::{Strategy, TargetNo};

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
        let index = of_files(&[("a.har", har.to_string())], scope(Strategy::Fields));
        let target = index.recording(TargetNo::new(0));
        let described = |link: &Link| {
            let rivals: Vec<_> =
                link.rivals.iter().map(|&place| target.place_path(place)).collect();
            format!(
                "{} {rivals:?} to {} {}",
                target.place_path(link.place),
                link.exchange,
                link.usage
            )
        };
        assert_eq!(
            links(target).iter().map(described).collect::<Vec<_>>(),
            [
                r#"/id ["location", "/self"] to 1 path /pets/{id}"#,
                "location [] to 2 path /queue/{id}"
            ]
        );
    }
}
