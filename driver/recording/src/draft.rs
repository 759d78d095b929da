//! What a format's reader says of one response: which of the document's values are what.

use std::ops::Range;
use std::path::PathBuf;

use super::captured::Capture;
use super::exchange::{Header, Wording};
use super::headers::{header, headers, pairs};
use super::layer::Layer;
use super::measure::Measure;
use super::request::Request;
use super::slot::{Slot, Style};
use super::syntax::render::compact;
use super::syntax::{Flaw, Form, Kind, Value};

/// Where a body is kept.
#[derive(Default)]
pub(super) enum Stored<'a> {
    #[default]
    Nowhere,
    /// In a string.
    Text(Value<'a>),
    /// As values of the document itself.
    Tree(Value<'a>),
    /// As bytes of the file.
    Span(Range<usize>),
    /// In the file that `name` gives, under a folder relative to the recording's.
    File { folder: PathBuf, name: Value<'a> },
}

impl<'a> Stored<'a> {
    pub(super) fn text(value: Option<Value<'a>>) -> Self {
        value.filter(|value| value.is(Kind::String)).map_or(Self::Nowhere, Self::Text)
    }
}

#[derive(Default)]
pub(super) struct Draft<'a> {
    pub(super) request: Option<Request>,
    pub(super) label: Option<String>,
    pub(super) matched_by: Vec<(Slot, String)>,
    pub(super) status: Option<u16>,
    pub(super) status_slots: Vec<(Slot, Wording)>,
    pub(super) headers: Vec<Header>,
    pub(super) body: Stored<'a>,
    /// The encodings that the recorder says it put on the body, outermost first.
    pub(super) packing: Vec<Layer>,
    /// Fields beside Content-Length that hold a length of the body.
    pub(super) lengths: Vec<Value<'a>>,
    /// What this recorder's lengths count, if not the stored bytes.
    pub(super) measure: Option<Measure>,
    /// The recorder finds its records by counting braces.
    pub(super) counts_braces: bool,
    /// The recorder may expand `{{…}}` in the response.
    pub(super) has_templates: bool,
    pub(super) capture: Option<Capture>,
}

impl<'a> Draft<'a> {
    /// Starts from an object that has `method`, `headers` and, under `url_key`, the URL.
    pub(super) fn answering(request: Option<Value>, url_key: &str, body: Option<Value>) -> Self {
        let Some(request) = request else { return Self::default() };
        let mut draft = Self::requested(request.get("method"), request.get(url_key), body);
        draft.request.iter_mut().for_each(|own| own.headers = pairs(request.get("headers")));
        draft
    }

    /// Starts from the parts of a request.
    pub(super) fn requested(
        method: Option<Value>,
        url: Option<Value>,
        body: Option<Value>,
    ) -> Self {
        let mut draft = Self::default();
        let [method, url] = [method, url].map(|value| {
            let value = value.filter(|value| value.is(Kind::String))?;
            Some((Slot::of(value), value.text()?.into_owned()))
        });

        draft.request = Some(Request {
            method: method
                .as_ref()
                .map_or("GET".into(), |(_, method)| method.trim().to_uppercase()),
            url: url.as_ref().map(|(_, url)| url.clone()).unwrap_or_default(),
            headers: Vec::new(),
            body: body.map(body_text).unwrap_or_default(),
        });
        draft.matched_by.extend(method.map(|(slot, method)| {
            let is_lower = method.starts_with(|first: char| first.is_lowercase());
            (slot, if is_lower { "trace" } else { "TRACE" }.to_owned())
        }));
        draft.matched_by.extend(url.map(|(slot, url)| {
            let origin = if url.contains("://") { "http://unplayed.invalid" } else { "" };
            (slot, format!("{origin}/httpmut-unplayed"))
        }));
        draft
    }

    /// Takes the status from `code`, which `response` must have.
    pub(super) fn set_status(&mut self, response: Value, code: Option<Value>) -> Result<(), Flaw> {
        let Some(code) = code else {
            let cause = "a response has no status; the file may be truncated";
            return Err(Flaw::at(response.span().start, cause));
        };
        let number =
            code.number::<f64>().filter(|n| n.fract() == 0.0 && (100.0..1000.0).contains(n));
        let flaw = || Flaw::at(code.span().start, "the status is not a number from 100 to 999");
        self.status = Some(number.ok_or_else(flaw)? as u16);
        self.status_slots.push((Slot::of(code), Wording::Code));
        Ok(())
    }

    /// Takes the status of a JSON format in which none, or 0, means 200.
    pub(super) fn set_status_or_200(
        &mut self,
        response: Value,
        code: Option<Value>,
    ) -> Result<(), Flaw> {
        let inside = response.span().start + 1;
        let slot = match code {
            Some(code) if code.is(Kind::Null) || code.number() == Some(0) => {
                Slot { span: code.span(), style: Style::Number }
            }
            None if response.form() == Form::Json && response.children().next().is_some() => {
                Slot { span: inside..inside, style: Style::NewProperty("status") }
            }
            None => return Ok(()),
            code => return self.set_status(response, code),
        };
        self.status = Some(200);
        self.status_slots.push((slot, Wording::Code));
        Ok(())
    }

    /// Takes a `status` that is a code, or an object with `code` and `message`.
    pub(super) fn set_status_from(&mut self, response: Value) -> Result<(), Flaw> {
        let status = response.get("status").or_else(|| response.get("status_code"));
        let code = status.and_then(|status| match status.kind() {
            Kind::Object => status.get("code"),
            _ => Some(status),
        });
        self.set_status(response, code)?;
        self.repeat_status(status.and_then(|status| status.get("message")));
        Ok(())
    }

    /// Notes a field that follows the status: a reason phrase, the code again, or both.
    pub(super) fn repeat_status(&mut self, field: Option<Value>) {
        if let Some((field, text)) = field.and_then(|field| Some((field, field.text()?))) {
            self.repeat_status_at(Slot::of(field), &text);
        }
    }

    pub(super) fn repeat_status_at(&mut self, slot: Slot, text: &str) {
        let Some(status) = self.status else { return };
        let wording = match text.strip_prefix(&status.to_string()).map(str::trim) {
            Some("") => Wording::Code,
            Some(_) => Wording::CodeAndReason,
            None if text.starts_with(char::is_alphabetic) => Wording::Reason,
            None => return,
        };
        self.status_slots.push((slot, wording));
    }

    pub(super) fn set_headers(&mut self, list: Option<Value>) {
        self.headers = list.map(headers).unwrap_or_default();
    }

    pub(super) fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.is(name)).map(|header| &*header.value)
    }

    /// Notes a field of the recorder's own that must follow a header, if they agree now.
    pub(super) fn repeat_header(&mut self, name: &str, field: Option<Value>) {
        if let (Some(header), Some(field)) = (self.headers.iter_mut().find(|h| h.is(name)), field)
            && field.text().is_some_and(|text| text == header.value)
        {
            header.slots.push(Slot::of(field));
        }
    }

    /// Notes a field from which the recorder makes the Content-Type, unless there is that header.
    pub(super) fn content_type_from(&mut self, field: Option<Value>) {
        match self.header("content-type") {
            Some(_) => self.repeat_header("content-type", field),
            None => self.headers.extend(field.and_then(|field| header("Content-Type", field))),
        }
    }

    /// Takes a body that is kept as JSON values, except that a string may be the text of another.
    pub(super) fn set_tree_or_text(&mut self, body: Option<Value<'a>>) {
        let says_json = self.header("content-type").is_some_and(|name| name.contains("json"));
        let is_text = |body: Value| {
            let text = body.bytes().unwrap_or_default();
            !says_json || text.is_empty() || super::framing::starts_container(&text)
        };
        self.body = match body {
            Some(body) if body.is(Kind::String) && is_text(body) => Stored::Text(body),
            Some(body) if !body.is(Kind::Null) => Stored::Tree(body),
            _ => Stored::Nowhere,
        };
    }
}

/// A request's body, which some recorders keep as JSON values.
fn body_text(body: Value) -> String {
    match body.kind().is_container() {
        true => compact(body),
        false => body.text().unwrap_or_default().into_owned(),
    }
}
