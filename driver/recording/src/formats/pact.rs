//! Pact contracts, versions 1 to 4.

use super::{Format, entries, response_of};
use crate::draft::{Draft, Stored};
use crate::layer::Layer;
use crate::syntax::{Kind, Value};

pub(super) const FORMAT: Format = Format {
    name: "Pact",
    recognises: |root| {
        root.has("consumer")
            && root.has("provider")
            && (root.has("interactions") || root.has("messages"))
    },
    read: |root, _, drafts| {
        for entry in entries(root.get("interactions")) {
            // Only version 4 gives a type, and wraps its bodies.
            let kind = entry.get("type").and_then(Value::text);
            if kind.as_ref().is_some_and(|kind| kind != "Synchronous/HTTP") {
                continue;
            }
            let response = response_of(entry)?;
            let content = |part: &str| match kind {
                Some(_) => entry.at(&[part, "body", "content"]),
                None => entry.at(&[part, "body"]),
            };
            let mut draft = Draft::answering(entry.get("request"), "path", content("request"));
            draft.set_status_or_200(response, response.get("status"))?;
            draft.set_headers(response.get("headers"));
            let wrapper = |key: &str| response.at(&["body", key]).filter(|_| kind.is_some());
            draft.content_type_from(wrapper("contentType"));
            match wrapper("encoded").filter(|how| how.is(Kind::String) || how.is_true()) {
                Some(how) => {
                    draft.body = Stored::text(content("response"));
                    let is_json = how.text().is_some_and(|how| how.eq_ignore_ascii_case("json"));
                    draft.packing.extend((!is_json).then_some(Layer::Base64));
                }
                None => draft.set_tree_or_text(content("response")),
            }
            drafts.push(draft);
        }
        Ok(())
    },
};
