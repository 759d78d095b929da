//! HAR 1.2, from browsers, Polly.js and Playwright.

use std::path::PathBuf;

use super::{Format, entries, response_of};
use crate::allowance::Allowance;
use crate::draft::{Draft, Stored};
use crate::layer::{self, Layer};
use crate::slot::Slot;
use crate::syntax::{Kind, Value};

pub(super) const FORMAT: Format = Format {
    name: "HAR",
    recognises: |root| match entries(root.at(&["log", "entries"])).next() {
        Some(first) => first.has("request") && first.has("response"),
        None => root.at(&["log", "entries"]).is_some() && root.at(&["log", "creator"]).is_some(),
    },
    read: |root, _, drafts| {
        for entry in entries(root.at(&["log", "entries"])) {
            let response = response_of(entry)?;
            // A request that failed has 0, and one that hangs has -1.
            if response.get("status").and_then(Value::number::<i32>).is_some_and(|code| code <= 0) {
                continue;
            }
            let sent = entry.at(&["request", "postData", "text"]);
            let mut draft = Draft::answering(entry.get("request"), "url", sent);
            // Polly.js finds a request by this hash of it.
            let id = entry.get("_id").filter(|id| id.is(Kind::String));
            draft.matched_by.extend(id.map(|id| (Slot::of(id), "httpmut-unplayed".to_owned())));
            draft.set_status(response, response.get("status"))?;
            draft.repeat_status(response.get("statusText"));
            draft.set_headers(response.get("headers"));
            draft.repeat_header("location", response.get("redirectURL"));
            if let Some(content) = response.get("content") {
                draft.repeat_header("content-type", content.get("mimeType"));
                draft
                    .lengths
                    .extend(content.get("size").into_iter().chain(response.get("bodySize")));
                match content.get("_file") {
                    Some(name) => draft.body = Stored::File { folder: PathBuf::new(), name },
                    None => {
                        draft.body = Stored::text(content.get("text"));
                        draft.packing.extend(packing(content, draft.header("content-encoding")));
                    }
                }
            }
            drafts.push(draft);
        }
        Ok(())
    },
};

fn packing(content: Value, coding: Option<&str>) -> Option<Layer> {
    let text = content.get("text")?;
    if let Some(coding) = coding.filter(|_| text.raw().starts_with(b"\"[")) {
        // Polly.js keeps a compressed body as a list of chunks, but the body may be a list too.
        let (text, left) = (text.bytes()?, Allowance::new());
        let holds_compressed = |chunks: &Layer| {
            let bytes = chunks.decode(&text, &left).ok().flatten();
            bytes.is_some_and(|bytes| {
                !matches!(layer::unpack(&bytes, coding, &left, &mut Vec::new()), Ok(None))
            })
        };
        return [Layer::Chunks(&Layer::Hex), Layer::Chunks(&Layer::Base64)]
            .into_iter()
            .find(holds_compressed);
    }
    match content.get("encoding").and_then(Value::text) {
        Some(encoding) if encoding.eq_ignore_ascii_case("base64") => Some(Layer::Base64),
        Some(encoding) if encoding == "hex" => Some(Layer::Hex),
        _ => content.get("_isBinary").is_some_and(Value::is_true).then_some(Layer::Hex),
    }
}
