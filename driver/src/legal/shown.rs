//! Cuts a variant down to what the client reads, and writes it out for a report.

use std::collections::BTreeSet;

use super::{Variant, root_of};
use crate::mask;
use crate::model::ShownResponse;
use crate::mutation::{Change, Kind, Part, Placed, RecordingTarget};
use crate::recording::{Framing, splice};

/// A longer body is cut off. It is the whole of a response that could not be made smaller.
const LONGEST_BODY: usize = 20_000;

/// The variant's changes, and the removal of all that is not among the places that are `read`. Each list
/// keeps one element.
pub(crate) fn smallest(
    recording: &RecordingTarget,
    variant: &Variant,
    read: &BTreeSet<u32>,
) -> Vec<Placed> {
    let places = recording.places();
    let mut changes = variant.changes.clone();
    let is_json =
        recording.exchange_at(variant.place).body().is_some_and(|it| it.framing() == Framing::Json);
    let is_replaced = matches!(changes[0].1, Change::Reply(_));
    let mut waiting =
        Vec::from_iter(root_of(recording, variant.place).filter(|_| is_json && !is_replaced));
    let extent = |place: u32| place..places[place as usize].end;
    let has_change = |place: &u32| extent(*place).contains(&variant.place);
    while let Some(place) = waiting.pop() {
        let is_replaced =
            |(own, change): &Placed| *own == place && !matches!(change, Change::Append(_));
        // What the client takes as a whole, without looking inside, stays whole.
        let is_taken_whole =
            read.contains(&place) && !has_change(&place) && read.range(extent(place)).count() == 1;
        let is_list = places[place as usize].kind == Kind::Array;
        if variant.changes.iter().any(is_replaced) || (is_taken_whole && !is_list) {
            continue;
        }
        let element = recording.children(place).find(has_change).unwrap_or(place + 1);
        for child in recording.children(place) {
            let is_read = has_change(&child) || read.range(extent(child)).next().is_some();
            match if is_list { child == element } else { is_read } {
                true if is_taken_whole => {}
                true => waiting.push(child),
                false => changes.push((child, Change::Remove)),
            }
        }
    }
    changes
}

/// The response that `changes` make of the one with this `place`. It has its Content-Type, and the headers
/// that change or are `read`.
pub(crate) fn shown(
    recording: &RecordingTarget,
    place: u32,
    changes: &[Placed],
    read: &BTreeSet<u32>,
) -> ShownResponse {
    if let Some((_, Change::Reply(reply))) = changes.first() {
        let (headers, body) = (reply.headers.clone(), mask::message(&reply.body).into());
        return ShownResponse { status: Some(reply.status), headers, body };
    }
    let (exchange, number) =
        (recording.exchange_at(place), recording.places()[place as usize].exchange);
    let revision = recording.revision_by(number, changes.iter().cloned());
    let is_header =
        |(_, it): &(u32, &crate::mutation::Place)| it.exchange == number && it.part == Part::Header;
    let header = |(place, own): (u32, &crate::mutation::Place)| {
        let (position, recorded) = (own.item as usize, &exchange.headers()[own.item as usize]);
        let name = revision.header_names.iter().find(|it| it.0 == position).map(|it| &it.1);
        let value =
            revision.headers.iter().find(|it| it.0 == position).and_then(|it| it.1.as_ref());
        let json = serde_json::json!(value.unwrap_or(&recorded.value)).to_string();
        let masked = serde_json::from_str(&mask::value(recording, place, &json)).ok()?;
        let matters =
            name.or(value).is_some() || read.contains(&place) || recorded.is("content-type");
        matters.then(|| (name.unwrap_or(&recorded.name).clone(), masked))
    };
    let headers = (0..).zip(recording.places()).filter(is_header).filter_map(header).collect();

    let bytes =
        exchange.body().and_then(|it| splice(&it.bytes(), &revision.body.unwrap_or_default()).ok());
    let text = String::from_utf8_lossy(bytes.as_deref().unwrap_or_default());
    let pretty = root_of(recording, place).and_then(|root| {
        serde_json::from_str::<serde::de::IgnoredAny>(&text).ok()?;
        let masked: serde_json::Value =
            serde_json::from_str(&mask::value(recording, root, &text)).ok()?;
        Some(format!("{masked:#}"))
    });
    let body = pretty.unwrap_or_else(|| mask::message(&text).into_owned());
    let body = console::truncate_str(&body, LONGEST_BODY, "...").into_owned();
    ShownResponse { status: exchange.status(), headers, body }
}
