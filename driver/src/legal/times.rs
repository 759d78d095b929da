//! The other forms that RFC 3339 has for a time.

use regex::regex;
use serde_json::json;

use super::{At, Variant};
use crate::mask;
use crate::model::{Ground, Variation};
use crate::mutation::{Change, Kind};

pub(super) fn variants(at: &At) -> Vec<Variant> {
    let value = at.recording.json(at.place);
    let text =
        Some(value).filter(|it| it.is(Kind::String)).and_then(|it| it.text()).unwrap_or_default();
    let time = regex!(r"^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+|)(Z|[+-]\d\d:\d\d|)$");
    let Some((_, [seconds, fraction, offset])) = time.captures(&text).map(|found| found.extract())
    else {
        return Vec::new();
    };
    let variant = |variation, new: [&str; 3], why: &str| {
        let json = json!(new.concat()).to_string();
        let what = format!("{} is {}", at.name(), mask::value(at.recording, at.place, &json));
        at.variant(
            (variation, Ground::Standard),
            vec![(at.place, Change::Replace(json.into()))],
            what,
            why,
        )
    };
    let other_fraction = match (fraction, offset) {
        // Without an offset, the time follows no standard that would allow more than the API has shown.
        ("", "") => None,
        ("", _) => Some((".123", "RFC 3339 allows a fraction of a second.")),
        _ => Some(("", "Many servers leave out a fraction that is zero.")),
    };
    let other_fraction = other_fraction
        .map(|(new, why)| variant(Variation::TimeFraction, [seconds, new, offset], why));
    let other_offset =
        [("Z", "+00:00"), ("+00:00", "Z")].into_iter().find(|(old, _)| *old == offset);
    let other_offset = other_offset.map(|(_, new)| {
        variant(
            Variation::TimeOffset,
            [seconds, fraction, new],
            "In RFC 3339, Z and +00:00 mean the same.",
        )
    });
    other_fraction.into_iter().chain(other_offset).collect()
}
