//! The HAR files in which httpmut keeps captured responses.

use super::{Format, entries, har};
use crate::captured::{CAPTURE_FORMAT, CAPTURE_KEY, Capture, Origin};
use crate::syntax::{Flaw, Value};

pub(super) const FORMAT: Format = Format {
    name: "captured",
    recognises: |root| root.at(&["log", CAPTURE_KEY]).is_some(),
    read: |root, path, drafts| {
        let format = root.at(&["log", CAPTURE_KEY, "format"]).and_then(Value::number::<u32>);
        if format.is_none_or(|format| format > CAPTURE_FORMAT) {
            return Err(Flaw::at(0, "a later httpmut captured these responses; upgrade httpmut"));
        }
        let first = drafts.len();
        (har::FORMAT.read)(root, path, drafts)?;
        let stored = entries(root.at(&["log", "entries"])).zip(&mut drafts[first..]);
        for (position, (entry, draft)) in stored.enumerate() {
            let stored = entry.get(CAPTURE_KEY).map_or(&[][..], Value::raw);
            let mut capture: Capture = serde_json::from_slice(stored).map_err(|error| {
                Flaw::at(entry.span().start, format!("{CAPTURE_KEY} is damaged: {error}"))
            })?;
            // A stand-in for a secret key may have upset the order.
            capture.volatile.sort();
            capture.unsteady.sort();
            // A tap says itself which exchanges are played, so no request ever has to be broken.
            draft.matched_by.clear();
            if capture.method.is_empty() {
                draft.request = None;
                draft.label = (capture.ordinal > 0).then(|| capture.ordinal.to_string());
            }
            // A HAR entry must have a status, but text that was only parsed has none.
            if capture.origin == Origin::Parser {
                (draft.status, draft.status_slots) = (None, Vec::new());
                draft.label = Some(format!("text-{position}"));
            }
            draft.capture = Some(capture);
        }
        Ok(())
    },
};
