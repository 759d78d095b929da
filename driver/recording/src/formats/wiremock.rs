//! WireMock's stub mappings.

use std::path::{Path, PathBuf};

use super::{Format, entries, response_of};
use crate::draft::{Draft, Stored};
use crate::layer::Layer;
use crate::measure::Measure;
use crate::syntax::render::Dialect;
use crate::syntax::{Kind, Value};

const URL_KEYS: [&str; 5] = ["url", "urlPath", "urlPattern", "urlPathPattern", "urlPathTemplate"];
const RESPONSE_KEYS: [&str; 8] = [
    "status",
    "headers",
    "body",
    "jsonBody",
    "base64Body",
    "bodyFileName",
    "fault",
    "proxyBaseUrl",
];

pub(super) const FORMAT: Format = Format {
    name: "WireMock",
    recognises: |root| {
        let first = entries(root.get("mappings")).next().unwrap_or(root);
        let has_any =
            |part: &str, keys: &[&str]| keys.iter().any(|key| first.at(&[part, key]).is_some());
        // In an API's own log of a request, `status` may be a word.
        let status = first.at(&["response", "status"]);
        (has_any("request", &URL_KEYS) || has_any("request", &["method"]))
            && has_any("response", &RESPONSE_KEYS)
            && status.is_none_or(|status| status.number::<f64>().is_some())
    },
    read: |root, path, drafts| {
        for stub in entries(root.get("mappings")).chain(root.has("request").then_some(root)) {
            let (request, response) = (stub.get("request"), response_of(stub)?);
            if response.has("fault") || response.has("proxyBaseUrl") {
                continue;
            }
            let url_key = URL_KEYS.into_iter().find(|key| stub.at(&["request", key]).is_some());
            let mut patterns = entries(stub.at(&["request", "bodyPatterns"]));
            let sent =
                patterns.find_map(|pattern| pattern.get("equalToJson").or(pattern.get("equalTo")));
            let mut draft = Draft::answering(request, url_key.unwrap_or("url"), sent);
            draft.set_status_or_200(response, response.get("status"))?;
            draft.repeat_status(response.get("statusMessage"));
            draft.set_headers(response.get("headers"));
            let field = |key: &str| response.get(key).filter(|value: &Value| !value.is(Kind::Null));
            if let Some(name) = field("bodyFileName") {
                draft.body = Stored::File { folder: body_folder(path), name };
            } else if let Some(text) = field("body") {
                draft.body = Stored::text(Some(text));
            } else if let Some(tree) = field("jsonBody") {
                draft.body = Stored::Tree(tree);
                draft.measure = Some(Measure::Rendered(Dialect::Compact));
            } else if let Some(text) = field("base64Body") {
                draft.body = Stored::text(Some(text));
                draft.packing = vec![Layer::Base64];
            }
            // Templating may be switched on for the whole server, which no stub shows.
            draft.has_templates = true;
            drafts.push(draft);
        }
        Ok(())
    },
};

/// Whether a stub has keys that other mock servers use, and that WireMock would refuse.
pub(super) fn is_another_servers(root: Value) -> bool {
    let first = entries(root.get("mappings")).next().unwrap_or(root);
    [["request", "path"], ["response", "statusCode"], ["response", "status_code"]]
        .iter()
        .any(|keys| first.at(keys).is_some())
}

/// `__files` is beside `mappings`, which may have folders of its own.
fn body_folder(stub: &Path) -> PathBuf {
    let depth = stub.ancestors().skip(1).position(|folder| folder.ends_with("mappings"));
    std::iter::repeat_n("..", depth.unwrap_or(0) + 1).chain(["__files"]).collect()
}
