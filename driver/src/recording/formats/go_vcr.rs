//! go-vcr, cassette versions 1 and 2.

use super::{Format, entries, response_of};
use crate::recording::draft::{Draft, Stored};

pub(super) const FORMAT: Format = Format {
    name: "go-vcr",
    recognises: |root| {
        entries(root.get("interactions")).next().is_some_and(|first| {
            let has_code = first.at(&["response", "code"]).is_some();
            first.at(&["request", "url"]).is_some() && (has_code || root.has("version"))
        })
    },
    read: |root, _, drafts| {
        for entry in entries(root.get("interactions")) {
            let response = response_of(entry)?;
            let mut draft =
                Draft::answering(entry.get("request"), "url", entry.at(&["request", "body"]));
            draft.set_status(response, response.get("code"))?;
            draft.repeat_status(response.get("status"));
            draft.set_headers(response.get("headers"));
            draft.body = Stored::text(response.get("body"));
            draft.lengths.extend(response.get("content_length"));
            drafts.push(draft);
        }
        Ok(())
    },
};
