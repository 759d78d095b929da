//! One recorded response, with the request that it answered.

use std::ops::Range;

use super::body::Body;
use super::captured::{Asker, Capture, Origin};
use super::edit::Edit;
use super::endpoint::Endpoint;
use super::request::Request;
use super::slot::Slot;

/// The first value of a header, whatever the case of its name.
pub fn header<'a, T: AsRef<str>>(headers: &'a [(T, T)], name: &str) -> Option<&'a str> {
    let found = headers.iter().find(|(known, _)| known.as_ref().eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.as_ref())
}

/// One value of a response header.
#[derive(Debug)]
pub struct Header {
    /// As it was recorded, in any case.
    pub name: String,
    pub value: String,
    /// The value, then any field of the recorder's own that repeats it.
    pub(super) slots: Vec<Slot>,
    /// What takes the header out of the file.
    pub(super) removal: Option<Edit>,
}

impl Header {
    /// A header whose value is written as it is, at `span`.
    pub(super) fn raw(name: &[u8], text: &[u8], span: Range<usize>) -> Self {
        let [name, value] = [name, &text[span.clone()]].map(String::from_utf8_lossy);
        Self { name: name.into(), value: value.into(), slots: vec![Slot::raw(span)], removal: None }
    }

    pub fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub fn is_removable(&self) -> bool {
        self.removal.is_some()
    }

    /// Whether the file has the value as a number, without quotes.
    pub fn is_number(&self) -> bool {
        self.slots[0].style == super::slot::Style::Number
    }
}

/// What of a status one field states.
#[derive(Clone, Copy, Debug)]
pub(super) enum Wording {
    Code,
    Reason,
    CodeAndReason,
}

/// The reason phrase that goes with a status.
pub fn reason(status: u16) -> &'static str {
    let status = http::StatusCode::from_u16(status).ok();
    status.and_then(|status| status.canonical_reason()).unwrap_or("Unknown")
}

#[derive(Debug, Default)]
pub struct Exchange {
    pub(super) request_line: String,
    pub(super) request: Option<Request>,
    pub(super) endpoint: Endpoint,
    pub(super) label: Option<String>,
    pub(super) capture: Option<Box<Capture>>,
    /// The fields by which the recorder matches a request, each with a value that none has.
    pub(super) matched_by: Vec<(Slot, String)>,
    pub(super) status: Option<u16>,
    /// The code first.
    pub(super) status_slots: Vec<(Slot, Wording)>,
    pub(super) headers: Vec<Header>,
    pub(super) body: Option<Body>,
    /// Whether the body has no places here, as when an earlier exchange has the same body file.
    pub(super) borrows_body: bool,
    pub(super) has_templates: bool,
}

impl Exchange {
    /// Method and URL; empty where the format keeps no request.
    pub fn request(&self) -> &str {
        &self.request_line
    }

    pub fn recorded_request(&self) -> Option<&Request> {
        self.request.as_ref()
    }

    /// Such as `GET api.github.com/users/{id}`. Without a request, the file.
    pub fn endpoint(&self) -> &str {
        &self.endpoint.name
    }

    /// The endpoint's path, such as `/users/{id}`; empty without a request.
    pub fn path(&self) -> &str {
        &self.endpoint.path
    }

    /// The name that the file gives the response.
    pub fn label(&self) -> Option<&str> {
        self.label.as_deref()
    }

    /// What the exchange is known by, if a tap captured it.
    pub fn capture(&self) -> Option<&Capture> {
        self.capture.as_deref()
    }

    /// The test that made the request itself, if one did.
    pub fn asker(&self) -> Option<&Asker> {
        self.capture()?.asker.as_ref()
    }

    /// Whether the recorder may expand `{{…}}` in the response.
    pub fn has_templates(&self) -> bool {
        self.has_templates
    }

    pub fn origin(&self) -> Origin {
        self.capture().map_or(Origin::File, |capture| capture.origin)
    }

    pub fn status(&self) -> Option<u16> {
        self.status
    }

    pub fn headers(&self) -> &[Header] {
        &self.headers
    }

    /// The first value of a response header.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|header| header.is(name)).map(|header| &*header.value)
    }

    pub fn body(&self) -> Option<&Body> {
        self.body.as_ref()
    }

    /// The body, if it has values whose mutants belong to this exchange.
    pub fn own_json(&self) -> Option<&Body> {
        self.body().filter(|body| !self.borrows_body && !body.tree.is_empty())
    }

    /// Every span of the main file that a rewrite may replace.
    pub(super) fn slots(&self) -> impl Iterator<Item = &Slot> {
        let body = self.body.iter().flat_map(|body| {
            let lengths = body.lengths.iter().map(|(slot, _)| slot);
            lengths
                .chain(body.checksums.iter().map(|checksums| &checksums.slot))
                .chain((body.file == 0).then_some(&body.slot))
        });
        (self.matched_by.iter().map(|(slot, _)| slot))
            .chain(self.status_slots.iter().map(|(slot, _)| slot))
            .chain(self.headers.iter().flat_map(|header| &header.slots))
            .chain(body)
    }
}
