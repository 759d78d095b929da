//! The same body in other pieces. Only a tap can serve that.

use serde_json::json;

use super::{At, Variant};
use crate::model::{Ground, Variation};
use crate::mutation::{Change, Kind, Part, Placed};

/// Characters of two, three and four bytes.
const WIDE: &str = "é€🙂";
const KIND: (Variation, Ground) = (Variation::Cut, Ground::Network);
const WHY: &str = "A network may cut a body at any byte.";

/// At a status, the cuts of the whole body. A body of ASCII has no character that can be cut, so it also gets
/// some: in a new property or, at a string, in that string.
pub(super) fn variants(at: &At) -> Vec<Variant> {
    let (exchange, places) = (at.exchange(), at.recording.places());
    let Some(body) = exchange.own_json().filter(|_| exchange.capture().is_some()) else {
        return Vec::new();
    };
    let can_be_widened = || !body.framing().is_untyped() && body.text().is_ascii();
    match places[at.place as usize] {
        own if own.part == Part::Status => {
            let same_bytes = at.variant(
                KIND,
                vec![(at.place, Change::Cut)],
                "the same bytes arrive in other pieces",
                WHY,
            );
            let root = super::root_of(at.recording, at.place)
                .filter(|root| places[*root as usize].kind == Kind::Object && can_be_widened());
            let property = || Change::Append(format!(r#""new_field":"{WIDE}""#).into());
            let wide = root.map(|root| widened(at, (root, property())).with_detail("property"));
            [same_bytes].into_iter().chain(wide).collect()
        }
        own if own.kind == Kind::String && can_be_widened() => {
            let text =
                json!(format!("{WIDE}{}", at.recording.scalar_text(at.place).unwrap_or_default()));
            vec![
                widened(at, (at.place, Change::Replace(text.to_string().into())))
                    .with_detail("string"),
            ]
        }
        _ => Vec::new(),
    }
}

fn widened(at: &At, addition: Placed) -> Variant {
    let changes = vec![(at.place, Change::Cut), addition.clone()];
    Variant {
        contrast: Some(vec![addition]),
        ..at.variant(KIND, changes, "the body is cut inside a character", WHY)
    }
}
