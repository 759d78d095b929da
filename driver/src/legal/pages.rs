//! An empty page of a list that goes on.

use super::{At, Variant};
use crate::lists::{self, Role};
use crate::model::{Ground, Variation, leads_to_next_page};
use crate::mutation::{Change, Kind, Part, RecordingTarget};

pub(super) fn variants(at: &At) -> Vec<Variant> {
    let At { recording, place, .. } = *at;
    let is_full_list =
        |place: &u32| recording.json(*place).is(Kind::Array) && !recording.is_blank(*place);
    let is_page = is_full_list(&place)
        && match (lists::role(recording, place), recording.places()[place as usize].parent) {
            (Some(Role::Beside), Some(body)) => {
                recording.children(body).filter(is_full_list).count() == 1
            }
            (role, _) => role.is_some(),
        };
    let variant = || {
        at.variant(
            (Variation::EmptyPage, Ground::Standard),
            vec![(place, Change::Replace("[]".into()))],
            "a page is empty and has a next one",
            "An API that filters each page can leave one empty.",
        )
    };
    Vec::from_iter((is_page && has_cursor(recording, place)).then(variant))
}

/// Whether the response with the list at `place` says where its next page is.
fn has_cursor(recording: &RecordingTarget, list: u32) -> bool {
    let places = recording.places();
    let own = places[list as usize];
    let start = places.partition_point(|place| place.exchange < own.exchange) as u32;
    let in_response =
        (start..).zip(&places[start as usize..]).take_while(|(_, it)| it.exchange == own.exchange);
    in_response.filter(|(number, _)| !(list..own.end).contains(number)).any(|(number, place)| {
        let (key, text) =
            (recording.key(number), recording.scalar_text(number).unwrap_or_default());
        let leads_on = place.part != Part::Header || key != "link" || text.contains("next");
        matches!(place.kind, Kind::String | Kind::Number)
            && leads_to_next_page(place.part, &key)
            && leads_on
            && !["", "0"].contains(&text.as_str())
    })
}

/// The place of the status of the response that follows the page with the list at `place`.
pub(crate) fn next_page(recording: &RecordingTarget, list: u32) -> Option<u32> {
    let statuses =
        (0..).zip(recording.places()).skip(list as usize).filter(|(_, it)| it.part == Part::Status);
    let mut later = statuses.map(|(number, _)| number);
    let endpoint = recording.exchange_at(list).endpoint();
    later
        .clone()
        .find(|it| recording.exchange_at(*it).endpoint() == endpoint)
        .or_else(|| later.next())
}
