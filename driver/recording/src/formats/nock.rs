//! nock's recorder and nock.back.

use super::{Format, entries};
use crate::draft::{Draft, Stored};
use crate::headers;
use crate::layer::Layer;
use crate::measure::Measure;
use crate::syntax::render::Dialect;
use crate::syntax::{Kind, Value};

pub(super) const FORMAT: Format = Format {
    name: "nock",
    recognises: |root| {
        entries(Some(root)).next().is_some_and(|first| {
            ["scope", "path"].iter().all(|key| first.has(key))
                && ["response", "status", "reply"].iter().any(|key| first.has(key))
        })
    },
    read: |root, _, drafts| {
        for entry in entries(Some(root)).filter(|entry| entry.has("scope")) {
            let mut draft = Draft::answering(Some(entry), "path", entry.get("body"));
            if let Some(request) = &mut draft.request {
                request
                    .url
                    .insert_str(0, &entry.get("scope").and_then(Value::text).unwrap_or_default());
                request.headers = headers::pairs(entry.get("reqheaders"));
            }
            let reply = entry.get("reply").filter(|reply| reply.number::<u16>().is_some());
            draft.set_status_or_200(entry, reply.or_else(|| entry.get("status")))?;
            // nock serves nothing from `headers`, although old recordings have them.
            draft.set_headers(entry.get("rawHeaders"));
            let is_binary = entry.get("responseIsBinary").is_some_and(Value::is_true);
            let body = entry.get("response");
            draft.body = body
                .filter(|body| body.kind().is_container())
                .map_or(Stored::text(body), Stored::Tree);
            if is_binary {
                draft.packing = vec![Layer::Hex];
            } else if draft.header("content-encoding").is_some()
                && body.is_some_and(|b| b.is(Kind::Array))
            {
                draft.packing = vec![Layer::Chunks(&Layer::Hex)];
                // No chunks is no body, and not the JSON `[]`.
                if entries(body).next().is_none() {
                    draft.body = Stored::Nowhere;
                }
            } else {
                draft.measure = Some(Measure::Rendered(Dialect::JavaScript));
            }
            drafts.push(draft);
        }
        Ok(())
    },
};
