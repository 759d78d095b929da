//! The files of Python's `responses`.

use super::{Format, entries, response_of};
use crate::draft::{Draft, Stored};
use crate::syntax::Value;

pub(super) const FORMAT: Format = Format {
    name: "responses",
    recognises: |root| {
        let first = entries(root.get("responses")).next().and_then(|first| first.get("response"));
        first.is_some_and(|first| {
            first.has("auto_calculate_content_length") || (first.has("url") && first.has("method"))
        })
    },
    read: |root, _, drafts| {
        for entry in entries(root.get("responses")) {
            let response = response_of(entry)?;
            let mut draft = Draft::answering(Some(response), "url", None);
            // Request and response are one object, and the headers are the response's.
            draft.request.iter_mut().for_each(|request| request.headers.clear());
            draft.set_status_from(response)?;
            draft.set_headers(response.get("headers"));
            // Where the two differ, `responses` serves this field and not the header.
            let served = response.get("content_type");
            if let Some(served) = served.and_then(Value::text) {
                draft.headers.retain(|header| !header.is("content-type") || header.value == served);
            }
            draft.content_type_from(served);
            draft.body = Stored::text(response.get("body"));
            drafts.push(draft);
        }
        Ok(())
    },
};
