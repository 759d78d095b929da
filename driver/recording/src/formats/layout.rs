//! A format that is described as data: a `[[format]]` table of the settings, or of `built_in.toml`.

use serde::{Deserialize, Serialize};

use super::paths::{all_hold, each, find, find_all, is_well_formed};
use crate::draft::{Draft, Stored};
use crate::headers::{headers, pairs};
use crate::layer::Layer;
use crate::measure::Measure;
use crate::syntax::render::Dialect;
use crate::syntax::{Flaw, Kind, Value};

/// `docs/formats.md` describes the keys. The paths after `exchanges` start at one exchange.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Layout {
    pub(super) name: String,
    requires: Vec<String>,
    exchanges: String,
    only: Vec<String>,
    label: Option<String>,
    method: Option<String>,
    host: Option<String>,
    url: Option<String>,
    request_headers: Option<String>,
    request_body: Option<String>,
    status: Option<String>,
    optional_status: bool,
    reason: Option<String>,
    headers: Option<String>,
    length: Option<String>,
    body: Option<String>,
    body_if: Vec<String>,
    stored: Storage,
    /// If there are conditions here and one of them fails, the body is taken as [`Storage::Json`].
    stored_if: Vec<String>,
    templates: bool,
}

/// How a layout keeps a body.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Storage {
    /// As values of the document, or in a string.
    #[default]
    Json,
    Text,
    Base64,
    Hex,
    /// In the file that the value names, from the recording's folder.
    File,
}

impl Layout {
    pub const KEYS: [&str; 20] = [
        "name",
        "requires",
        "exchanges",
        "only",
        "label",
        "method",
        "host",
        "url",
        "request-headers",
        "request-body",
        "status",
        "optional-status",
        "reason",
        "headers",
        "length",
        "body",
        "body-if",
        "stored",
        "stored-if",
        "templates",
    ];

    /// An error is a message for the user.
    pub fn check(&self) -> Result<(), String> {
        let Self { name, label, method, host, url, request_headers, request_body, .. } = self;
        let Self { status, reason, headers, length, body, .. } = self;
        if name.is_empty() || (status.is_none() && body.is_none()) {
            return Err("a [[format]] needs a `name`, and `status` or `body`".into());
        }
        let paths = [
            label,
            method,
            host,
            url,
            request_headers,
            request_body,
            status,
            reason,
            headers,
            length,
            body,
        ];
        let conditions = [&self.requires, &self.only, &self.body_if, &self.stored_if];
        let mut all = paths
            .into_iter()
            .flatten()
            .chain(conditions.into_iter().flatten())
            .chain([&self.exchanges]);
        match all.find(|path| !is_well_formed(path)) {
            Some(path) => {
                Err(format!("in the format {name}, the path {path:?} must start with `/` or `..`"))
            }
            None => Ok(()),
        }
    }

    /// Without `requires`, a document fits if its first exchange has all that is named of a request
    /// and a response.
    pub(super) fn recognises(&self, root: Value) -> bool {
        if !self.requires.is_empty() {
            return all_hold(&[root], &self.requires);
        }
        let mut exchanges = find_all(&[root], &self.exchanges).into_iter();
        exchanges.find(|trail| all_hold(trail, &self.only)).is_some_and(|first| {
            let response = if self.status.is_some() && !self.optional_status {
                &self.status
            } else {
                &self.body
            };
            [&self.url, response].iter().all(|path| path.is_none() || find(&first, path).is_some())
        })
    }

    pub(super) fn read<'a>(
        &self,
        root: Value<'a>,
        drafts: &mut Vec<Draft<'a>>,
    ) -> Result<(), Flaw> {
        for trail in find_all(&[root], &self.exchanges) {
            if all_hold(&trail, &self.only) {
                drafts.push(self.draft(&trail)?);
            }
        }
        // Requests can be broken only if each exchange has its own.
        if drafts.iter().any(|draft| draft.matched_by.is_empty()) {
            drafts.iter_mut().for_each(|draft| draft.matched_by.clear());
        }
        Ok(())
    }

    fn draft<'a>(&self, trail: &[Value<'a>]) -> Result<Draft<'a>, Flaw> {
        let exchange = trail[trail.len() - 1];
        let mut draft = self.request(trail);
        draft.label = find(trail, &self.label).and_then(Value::text).map(String::from);
        draft.has_templates = self.templates;
        let code = find(trail, &self.status);
        if code.is_some() || (self.status.is_some() && !self.optional_status) {
            draft.set_status(exchange, code)?;
        }
        draft.repeat_status(find(trail, &self.reason));
        draft.headers = each(trail, &self.headers).flat_map(headers).collect();
        draft.lengths.extend(find(trail, &self.length));

        let body = find(trail, &self.body).filter(|_| all_hold(trail, &self.body_if));
        let stored = if all_hold(trail, &self.stored_if) { self.stored } else { Storage::Json };
        draft.body = Stored::text(body);
        match stored {
            Storage::Json => {
                draft.set_tree_or_text(body);
                let is_tree = matches!(draft.body, Stored::Tree(_));
                draft.measure = is_tree.then_some(Measure::Rendered(Dialect::Compact));
            }
            Storage::Text => {}
            Storage::Base64 => draft.packing.push(Layer::Base64),
            Storage::Hex => draft.packing.push(Layer::Hex),
            Storage::File => {
                draft.body =
                    body.map_or(Stored::Nowhere, |name| Stored::File { folder: "".into(), name });
            }
        }
        Ok(draft)
    }

    fn request<'a>(&self, trail: &[Value<'a>]) -> Draft<'a> {
        let string = |path| each(trail, path).find(|value| value.is(Kind::String));
        let (method, url) = (string(&self.method), string(&self.url));
        if method.is_none() && url.is_none() {
            return Draft::default();
        }
        let mut draft = Draft::requested(method, url, find(trail, &self.request_body));
        if let Some(request) = &mut draft.request {
            request.headers = pairs(find(trail, &self.request_headers));
            if let Some(host) = string(&self.host).and_then(Value::text) {
                let scheme = if host.contains("://") { "" } else { "http://" };
                request.url.insert_str(0, &format!("{scheme}{host}"));
            }
        }
        // A request outside the exchange is that of other responses too.
        let own = trail[trail.len() - 1].span();
        draft.matched_by.retain(|(slot, _)| own.contains(&slot.span.start));
        draft
    }
}
