//! The same response, with its headers as another server would write them.

use super::{At, Variant};
use crate::model::{Ground, Variation};
use crate::mutation::{Change, Part, with_charset_toggled};

pub(super) fn variants(at: &At) -> Vec<Variant> {
    [charset(at), header_case(at)].into_iter().flatten().collect()
}

/// The places of the headers that follow the status at `at`.
pub(super) fn header_places(at: &At) -> impl Iterator<Item = u32> {
    let places = at.recording.places();
    let is_header =
        |place: &u32| places.get(*place as usize).is_some_and(|it| it.part == Part::Header);
    (at.place + 1..).take_while(is_header).filter(|place| !at.recording.is_left_alone(*place))
}

fn charset(at: &At) -> Option<Variant> {
    let place = header_places(at).find(|place| at.recording.key(*place) == "content-type")?;
    let old = at
        .recording
        .scalar_text(place)
        .filter(|it| it.contains("json") || it.contains("event-stream"))?;
    let new = with_charset_toggled(&old)?;
    let (what, changes) =
        (format!("Content-Type is {new}"), vec![(place, Change::Header(Some(new)))]);
    let why = "The charset is optional, and servers differ in sending it.";
    Some(at.variant((Variation::Charset, Ground::Standard), changes, what, why))
}

fn header_case(at: &At) -> Option<Variant> {
    let change = |place: u32| {
        let name =
            &at.exchange().headers()[at.recording.places()[place as usize].item as usize].name;
        (place, Change::HeaderName(in_other_case(name)))
    };
    let changes = Vec::from_iter(header_places(at).map(change));
    let why = "The case of a header's name means nothing, and HTTP/2 has only lower case.";
    let kind = (Variation::HeaderCase, Ground::Standard);
    (!changes.is_empty())
        .then(|| at.variant(kind, changes, "the names of the headers are in another case", why))
}

fn in_other_case(name: &str) -> String {
    if name.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return name.to_ascii_lowercase();
    }
    regex::regex!(r"\b[a-z]")
        .replace_all(name, |first: &regex::Captures| first[0].to_uppercase())
        .into()
}
