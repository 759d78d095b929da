//! php-vcr, in YAML or JSON.

use super::{Format, entries, response_of};
use crate::draft::{Draft, Stored};
use crate::layer::Layer;
use crate::syntax::Form;

pub(super) const FORMAT: Format = Format {
    name: "php-vcr",
    recognises: |root| {
        entries(Some(root)).next().is_some_and(|first| {
            [["request", "method"], ["request", "url"], ["response", "status"]]
                .iter()
                .all(|keys| first.at(keys).is_some())
        })
    },
    read: |root, _, drafts| {
        for entry in entries(Some(root)) {
            let response = response_of(entry)?;
            let mut draft =
                Draft::answering(entry.get("request"), "url", entry.at(&["request", "body"]));
            draft.set_status_from(response)?;
            draft.set_headers(response.get("headers"));
            draft.body = Stored::text(response.get("body"));
            draft.counts_braces = root.form() == Form::Json;
            if draft.header("content-type").is_some_and(|name| name.contains("application/x-gzip"))
                || draft.header("content-transfer-encoding") == Some("binary")
            {
                draft.packing = vec![Layer::Base64];
            }
            let curl = |key: &str| response.at(&["curl_info", key]);
            draft.repeat_status(curl("http_code"));
            draft.repeat_header("content-type", curl("content_type"));
            draft.repeat_header("location", curl("redirect_url"));
            draft
                .lengths
                .extend(["size_download", "download_content_length"].into_iter().filter_map(curl));
            drafts.push(draft);
        }
        Ok(())
    },
};
