//! vcrpy and pytest-recording, with the older httpx layout and `parsed_body`.

use super::{Format, entries, response_of};
use crate::draft::{Draft, Stored};
use crate::measure::Measure;
use crate::syntax::render::Dialect;
use crate::syntax::{Kind, Value};

pub(super) const FORMAT: Format = Format {
    name: "vcrpy",
    recognises: |root| match entries(root.get("interactions")).next() {
        Some(first) => first.at(&["request", "uri"]).is_some(),
        None => root.has("interactions") && root.has("version") && root.children().count() == 2,
    },
    read: |root, _, drafts| {
        for entry in entries(root.get("interactions")) {
            let (request, response) = (entry.get("request"), response_of(entry)?);
            let sent =
                request.and_then(|request| request.get("parsed_body").or_else(|| text(request)));
            let mut draft = Draft::answering(request, "uri", sent);
            draft.set_status_from(response)?;
            draft.set_headers(response.get("headers"));
            match response.get("parsed_body").filter(|body| body.kind().is_container()) {
                Some(tree) => {
                    draft.body = Stored::Tree(tree);
                    draft.measure = Some(Measure::Rendered(Dialect::Python));
                }
                None => {
                    draft.body = Stored::text(text(response).or_else(|| response.get("content")))
                }
            }
            drafts.push(draft);
        }
        Ok(())
    },
};

fn text(message: Value<'_>) -> Option<Value<'_>> {
    let body = message.get("body")?;
    if body.is(Kind::Object) { body.get("string") } else { Some(body) }
}
