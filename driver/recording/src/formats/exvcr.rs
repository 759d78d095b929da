//! Elixir's ExVCR.

use super::{Format, entries, response_of};
use crate::draft::{Draft, Stored};
use crate::layer::Layer;
use crate::syntax::{Kind, Value};

pub(super) const FORMAT: Format = Format {
    name: "ExVCR",
    recognises: |root| {
        entries(Some(root)).next().is_some_and(|first| {
            [["request", "url"], ["response", "type"], ["response", "status_code"]]
                .iter()
                .all(|keys| first.at(keys).is_some())
        })
    },
    read: |root, _, drafts| {
        for entry in entries(Some(root)) {
            let response = response_of(entry)?;
            if response.get("type").and_then(Value::text).is_some_and(|kind| kind == "error") {
                continue;
            }
            let mut sent =
                ["request_body", "body"].into_iter().filter_map(|key| entry.at(&["request", key]));
            let sent = sent.find(|body| body.bytes().is_some_and(|text| !text.is_empty()));
            let mut draft = Draft::answering(entry.get("request"), "url", sent);
            match response.get("status_code") {
                // httpc gives the version, the code and the reason.
                Some(line) if line.is(Kind::Array) => {
                    draft.set_status(response, line.children().nth(1))?;
                    draft.repeat_status(line.children().nth(2));
                }
                code => draft.set_status(response, code)?,
            }
            draft.set_headers(response.get("headers"));
            draft.body = Stored::text(response.get("body"));
            if response.get("binary").is_some_and(Value::is_true) {
                draft.packing = vec![Layer::Base64, Layer::ErlangTerm];
            }
            drafts.push(draft);
        }
        Ok(())
    },
};
