//! A recording's own text, if every place can be pointed at in it and it has nothing to hide.

use std::ops::Range;

use super::Listing;
use crate::mask;
use crate::recording::{Spot, Value};
use crate::report::outline::Outline;

pub(super) fn listing(outline: &Outline) -> Option<Listing> {
    let (target, recording) = (outline.target, outline.target.recording());
    let [file] = recording.files() else { return None };
    let text = std::str::from_utf8(&file.bytes).ok()?;
    // The file also has what no reader of ours looks at, and the rest perhaps encoded.
    if may_hold_a_secret(text)
        || recording.has_text(|part| may_hold_a_secret(&String::from_utf8_lossy(part)))
    {
        return None;
    }
    let span = |(place, at): (&crate::mutation::Place, u32)| {
        let exchange = &recording.exchanges()[place.exchange as usize];
        let start = target.position(at).offset as usize;
        let rest = text.get(start..)?;
        let span = match place.spot() {
            Spot::Status => near_start(rest, &exchange.status()?.to_string()),
            Spot::Header(at) => near_start(rest, &exchange.headers()[at].value),
            Spot::Value(at) => length(rest, exchange.body()?.value(at)).map(|length| 0..length),
        }?;
        let is_masked = !place.kind.is_container() && outline.leaf(at).1;
        (!is_masked).then_some((at, start + span.start..start + span.end))
    };
    let spans = target.places().iter().zip(0..).map(span).collect::<Option<_>>()?;
    let is_json = text.trim_start_matches('\u{FEFF}').trim_start().starts_with(['{', '[']);
    Some(Listing { language: if is_json { "json" } else { "yaml" }, text: text.to_owned(), spans })
}

fn may_hold_a_secret(text: &str) -> bool {
    let mut words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"-_".contains(it));
    mask::message(text) != text || words.any(mask::is_secret)
}

/// Where `rest` has `value`, at once or after a quote.
fn near_start(rest: &str, value: &str) -> Option<Range<usize>> {
    let start = usize::from(!rest.starts_with(value) && rest.starts_with(['"', '\'']));
    rest[start..].starts_with(value).then_some(start..start + value.len())
}

/// How much of `rest` is `value`, which may be escaped and folded there. That leaves JSON's
/// punctuation alone, so the end is found by counting it.
fn length(rest: &str, value: Value) -> Option<usize> {
    let raw = value.raw();
    if rest.as_bytes().starts_with(raw) {
        return Some(raw.len());
    }
    if rest.trim_start_matches('\\').as_bytes().first() != raw.first()
        || value.index() == 0 && !value.kind().is_container()
    {
        return None;
    }
    let is_mark = |byte: &u8| b"{}[],:".contains(byte);
    let mut marks = rest.bytes().enumerate().filter(|it| is_mark(&it.1)).map(|it| it.0);
    let inside = raw.iter().filter(|byte| is_mark(byte)).count();
    if value.kind().is_container() {
        return Some(marks.nth(inside.checked_sub(1)?)? + 1);
    }
    let mut literal = &rest[..marks.nth(inside)?];
    let blanks = [" ", "\t", "\r", "\n", "\\n", "\\r", "\\t", "\\"];
    while let Some(shorter) = blanks.iter().find_map(|blank| literal.strip_suffix(blank)) {
        literal = shorter;
    }
    Some(literal.len())
}
