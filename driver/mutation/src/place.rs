//! The places of a recording at which something can change.

use httpmut_recording::{Exchange, Kind, Recording, Spot, Value};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// A part of a response.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Part {
    /// The status code.
    Status,
    /// A header's value.
    Header,
    /// A JSON value in the body.
    Body,
    /// The code in a source file, for a mutant that changes no response.
    Source,
}

/// A status, a header, a JSON value, or a site in source code. A place need not have mutants.
#[derive(Clone, Copy, Debug)]
pub struct Place {
    pub exchange: u32,
    pub part: Part,
    pub kind: Kind,
    pub parent: Option<u32>,
    /// The index after that of the place's last descendant. Descendants directly follow a place.
    pub end: u32,
    /// The number of ancestors, which is 0 for a status, a header and a body's root.
    pub depth: u16,
    /// A hash of the endpoint, the part and the path with indices folded.
    pub field: u64,
    /// A hash of the exchange, the part and the path. An exchange is known by its file's path and its
    /// number or, if it was captured, by its owner and its request.
    pub(super) identity: u64,
    /// The index of the header, of the value in the body's tree, or of the site in the source file.
    pub item: u32,
    /// The index in an array, or of a line or event in a stream.
    pub(super) position: Option<u32>,
}

/// The index of `place` among `places`, and then those of its ancestors, from its parent to its root.
pub fn upwards(places: &[Place], place: u32) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(place), |inner| places[*inner as usize].parent)
}

impl Place {
    /// The index in an array, or of a line or event in a stream.
    pub fn position(&self) -> Option<u32> {
        self.position
    }

    pub fn spot(&self) -> Spot {
        match self.part {
            Part::Status => Spot::Status,
            Part::Header => Spot::Header(self.item as usize),
            Part::Body | Part::Source => Spot::Value(self.item),
        }
    }

    /// The child of this place at `position` or, if there is no position, with the key `key`.
    fn below(&self, key: &[u8], position: Option<u32>) -> Self {
        let (identity, field) = match position {
            // The seeds are inverted so that an element's hash differs from that of a property
            // whose key happens to have the same bytes.
            Some(position) => (
                xxh3_64_with_seed(&position.to_le_bytes(), !self.identity),
                xxh3_64_with_seed(b"*", !self.field),
            ),
            None => (xxh3_64_with_seed(key, self.identity), xxh3_64_with_seed(key, self.field)),
        };
        Self { identity, field, position, ..*self }
    }
}

/// Lists the recording's places in preorder. A header is a place if its name is `wanted` and no
/// earlier header has that name. For the ids, the exchanges are numbered from `first`.
pub(super) fn places(
    recording: &Recording,
    first: u32,
    wanted: impl Fn(&str) -> bool,
) -> Vec<Place> {
    let file = xxh3_64(recording.path().as_os_str().as_encoded_bytes());
    let bodies = recording.exchanges().iter().filter_map(Exchange::own_json);
    let values: usize = bodies.map(|body| body.value_count()).sum();
    let mut places = Vec::with_capacity(values + 3 * recording.exchanges().len());
    for (exchange, index) in recording.exchanges().iter().zip(0..) {
        let identity = match exchange.capture() {
            Some(capture) => capture.identity(),
            None => xxh3_64_with_seed(&u32::to_le_bytes(first + index), file),
        };
        let field = xxh3_64(exchange.endpoint().as_bytes());
        let top = |part: Part, kind: Kind| Place {
            exchange: index,
            part,
            kind,
            parent: None,
            end: 0,
            depth: 0,
            field: xxh3_64_with_seed(&[part as u8], field),
            identity: xxh3_64_with_seed(&[part as u8], identity),
            item: 0,
            position: None,
        };
        if exchange.status().is_some() {
            places.push(Place { end: places.len() as u32 + 1, ..top(Part::Status, Kind::Number) });
        }
        let mut seen = rustc_hash::FxHashSet::default();
        for (header, item) in exchange.headers().iter().zip(0..) {
            let name = header.name.to_ascii_lowercase();
            let place = top(Part::Header, Kind::String).below(name.as_bytes(), None);
            if wanted(&name) && seen.insert(name) {
                places.push(Place { end: places.len() as u32 + 1, item, ..place });
            }
        }
        let Some(body) = exchange.own_json() else { continue };
        for (root, position) in body.roots().zip(0..) {
            let place = top(Part::Body, root.kind());
            let is_stream = body.framing().is_stream();
            add(
                &mut places,
                if is_stream { place.below(b"", Some(position)) } else { place },
                root,
            );
        }
    }
    places
}

/// Appends `place`, which holds `value`, and then all of its descendants.
fn add(places: &mut Vec<Place>, place: Place, value: Value) {
    let index = places.len();
    places.push(Place { kind: value.kind(), item: value.index(), ..place });
    let inside = Place { parent: Some(index as u32), depth: place.depth + 1, ..place };
    if value.is(Kind::Object) {
        for property in value.properties() {
            add(places, inside.below(&property.exact_key(), None), property);
        }
    } else {
        for (element, position) in value.children().zip(0..) {
            add(places, inside.below(b"", Some(position)), element);
        }
    }
    places[index].end = places.len() as u32;
}
