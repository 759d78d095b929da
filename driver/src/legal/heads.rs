//! The same response, as another server or network would hand it over.

use super::{At, Variant};
use crate::model::{Ground, Variation};
use crate::mutation::{Change, Kind, Part, with_charset_toggled};

/// A property with characters of two, three and four bytes. Only a tap serves it, so it needn't be ASCII.
const WIDE_PROPERTY: &str = r#""new_field":"é€🙂""#;

pub(super) fn variants(at: &At) -> Vec<Variant> {
    [charset(at), header_case(at)].into_iter().flatten().chain(cuts(at)).collect()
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

/// A body of ASCII also gets characters that can be cut.
fn cuts(at: &At) -> Vec<Variant> {
    let exchange = at.exchange();
    let Some(body) = exchange.own_json().filter(|_| exchange.capture().is_some()) else {
        return Vec::new();
    };
    let (kind, why) = ((Variation::Cut, Ground::Network), "A network may cut a body at any byte.");
    let cut = (at.place, Change::Cut);
    let same_bytes =
        at.variant(kind, vec![cut.clone()], "the same bytes arrive in other pieces", why);

    let mut later = (at.place..).zip(&at.recording.places()[at.place as usize..]);
    let root = later.find(|(_, place)| place.part == Part::Body);
    let root = root.filter(|(_, it)| {
        it.kind == Kind::Object && body.text().is_ascii() && !body.framing().is_untyped()
    });
    let wide = root.map(|(root, _)| {
        let addition = (root, Change::Append(WIDE_PROPERTY.into()));
        let variant = at.variant(
            kind,
            vec![cut, addition.clone()],
            "the body is cut inside a character",
            why,
        );
        Variant { contrast: Some(vec![addition]), ..variant.with_detail("wide") }
    });
    [same_bytes].into_iter().chain(wide).collect()
}
