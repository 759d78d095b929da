//! What an operator sees of a place.

use std::borrow::Cow;

use httpmut_recording::syntax::pointer;
use httpmut_recording::syntax::render::compact;
use httpmut_recording::{Exchange, Header, Recording, Value};
use rand::SeedableRng;

use super::place::{Part, Place};
use super::{Kind, MutantId, Ranges};

pub(super) type Random = rand_xoshiro::Xoshiro256PlusPlus;

/// A status, a header or a JSON value, as an [`Operator`](super::Operator) sees it.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub(super) recording: &'a Recording,
    pub(super) places: &'a [Place],
    pub(super) place: &'a Place,
    pub(super) ranges: &'a Ranges,
    pub(super) seed: u64,
}

impl<'a> Site<'a> {
    /// Which part of the response this is.
    pub fn part(&self) -> Part {
        self.place.part
    }

    /// Such as `GET api.github.com/users/{id}`; for a bare body, its file.
    pub fn endpoint(&self) -> &'a str {
        self.exchange().endpoint()
    }

    /// A property's name, a header's in lower case, `*` for an element, and otherwise nothing.
    pub fn key(&self) -> Cow<'a, str> {
        match self.place.part {
            Part::Status | Part::Source => "".into(),
            Part::Header => self.header().name.to_ascii_lowercase().into(),
            Part::Body if self.place.parent.is_some() && self.place.position.is_some() => {
                "*".into()
            }
            Part::Body => self.json().key(),
        }
    }

    /// A JSON pointer, a header's name in lower case, or nothing for the status.
    pub fn path(&self) -> String {
        self.pointer(false)
    }

    /// The recorded value. The status is a number, and a header a string.
    pub fn value(&self) -> serde_json::Value {
        match self.place.part {
            Part::Status => self.status().into(),
            Part::Header => self.header().value.clone().into(),
            Part::Body => self.json().into(),
            Part::Source => serde_json::Value::Null,
        }
    }

    /// A number to make any random choice from. It depends only on the place and on `--seed`.
    pub fn seed(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64_with_seed(&self.place.identity.to_le_bytes(), self.seed)
    }

    /// Like [`path`](Self::path), with `*` for each array index.
    pub(super) fn folded_path(&self) -> String {
        self.pointer(true)
    }

    fn pointer(&self, folded: bool) -> String {
        if self.place.part != Part::Body {
            return self.key().into_owned();
        }
        let mut pointer = self.parent().map(|parent| parent.pointer(folded)).unwrap_or_default();
        let segment = match self.place.position {
            Some(_) if folded => "*".into(),
            Some(position) => position.to_string().into(),
            None if self.place.parent.is_none() => return pointer,
            None => self.key(),
        };
        pointer::push(&mut pointer, &segment);
        pointer
    }

    pub(super) fn id(&self, code: &str) -> MutantId {
        MutantId(xxhash_rust::xxh3::xxh3_64_with_seed(code.as_bytes(), self.place.identity))
    }

    pub(super) fn random(&self, code: &str) -> Random {
        let id = self.id(code).0.to_le_bytes();
        Random::seed_from_u64(xxhash_rust::xxh3::xxh3_64_with_seed(&id, self.seed))
    }

    pub(super) fn parent(&self) -> Option<Self> {
        Some(Self { place: &self.places[self.place.parent? as usize], ..*self })
    }

    pub(super) fn exchange(&self) -> &'a Exchange {
        &self.recording.exchanges()[self.place.exchange as usize]
    }

    pub(super) fn status(&self) -> u16 {
        self.exchange().status().unwrap_or_default()
    }

    pub(super) fn header(&self) -> &'a Header {
        &self.exchange().headers()[self.place.item as usize]
    }

    pub(super) fn json(&self) -> Value<'a> {
        self.exchange().body().expect("a place in a body has a body").value(self.place.item)
    }

    /// The unescaped text of the string at this place in the body.
    pub(super) fn text(&self) -> Cow<'a, str> {
        self.json().text().unwrap_or_default()
    }

    /// The string at this place, parted after its last template. A mutant that keeps the first part
    /// as it is breaks no template. That part is empty if there is none.
    pub(super) fn around_templates(&self) -> (String, String) {
        let mut text = self.text().into_owned();
        let end =
            text.rfind("}}").filter(|_| self.exchange().has_templates() && text.contains("{{"));
        let rest = text.split_off(end.map_or(0, |end| end + 2));
        (text, rest)
    }

    /// Whether the place is in a body of XML or a form.
    pub(super) fn is_untyped(&self) -> bool {
        self.part() == Part::Body
            && self.exchange().body().is_some_and(|body| body.framing().is_untyped())
    }

    pub(super) fn is(&self, kind: Kind) -> bool {
        self.place.kind == kind
    }

    /// Whether the value in the body is null, or an empty string, array or object.
    pub(super) fn is_blank(&self) -> bool {
        match self.place.kind {
            _ if self.place.part != Part::Body => false,
            Kind::Null => true,
            Kind::String => self.text().is_empty(),
            Kind::Array | Kind::Object => self.json().children().next().is_none(),
            Kind::Bool | Kind::Number => false,
        }
    }

    /// Whether a captured response had this place in only one of two runs.
    pub(super) fn is_unsteady(&self) -> bool {
        self.exchange().capture().is_some_and(|capture| self.is_among(&capture.unsteady))
    }

    /// Whether a captured response had other values here in two runs.
    pub(super) fn is_volatile(&self) -> bool {
        self.exchange().capture().is_some_and(|capture| self.is_among(&capture.volatile))
    }

    fn is_among(&self, sorted_paths: &[String]) -> bool {
        !sorted_paths.is_empty()
            && self.part() != Part::Status
            && sorted_paths.binary_search(&self.path()).is_ok()
    }

    pub(super) fn is_property(&self) -> bool {
        self.place.parent.is_some() && self.place.position.is_none()
    }

    pub(super) fn is_root_container(&self) -> bool {
        self.place.parent.is_none() && self.place.kind.is_container()
    }

    /// The recorded value as compact JSON.
    pub(super) fn compact(&self) -> String {
        match self.place.part {
            Part::Body => compact(self.json()),
            _ => self.value().to_string(),
        }
    }
}
