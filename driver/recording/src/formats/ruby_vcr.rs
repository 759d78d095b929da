//! Ruby VCR, in YAML or JSON.

use super::{Format, entries, response_of};
use crate::draft::{Draft, Stored};
use crate::layer::Layer;
use crate::measure::Measure;
use crate::syntax::{Kind, Value, strings};

pub(super) const FORMAT: Format = Format {
    name: "Ruby VCR",
    recognises: |root| root.get("http_interactions").is_some_and(|list| list.is(Kind::Array)),
    read: |root, _, drafts| {
        for entry in entries(root.get("http_interactions")) {
            let (request, response) = (entry.get("request"), response_of(entry)?);
            let (sent, sent_in_base64) = body(request);
            let mut draft = Draft::answering(request, "uri", sent);
            if let Some(request) = draft.request.as_mut().filter(|_| sent_in_base64) {
                let bytes = strings::from_base64(request.body.as_bytes()).unwrap_or_default();
                request.body = strings::lossy(bytes.into()).into_owned();
            }
            draft.set_status_from(response)?;
            draft.set_headers(response.get("headers"));
            let (stored, is_base64) = body(Some(response));
            draft.body = Stored::text(stored);
            if is_base64 {
                draft.packing = vec![Layer::Base64];
            } else {
                let label = response.at(&["body", "encoding"]).and_then(Value::bytes);
                let charset = label.and_then(|label| encoding_rs::Encoding::for_label(&label));
                draft.measure = charset.map(Measure::In);
            }
            drafts.push(draft);
        }
        Ok(())
    },
};

/// A message's body, and whether it is in base64.
fn body(message: Option<Value<'_>>) -> (Option<Value<'_>>, bool) {
    let body = message.and_then(|message| message.get("body"));
    let Some(fields) = body.filter(|body| body.is(Kind::Object)) else { return (body, false) };
    // An empty literal is two quotes.
    match fields.get("base64_string").filter(|text| text.is(Kind::String) && text.span().len() > 2)
    {
        Some(text) => (Some(text), true),
        None => (fields.get("string"), false),
    }
}
