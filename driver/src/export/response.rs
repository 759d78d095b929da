//! One recorded response, and each of its mutants as a difference from it.

use std::borrow::Cow;

use anyhow::Result;

use crate::mutation::{Change, Mutant, Part, RecordingTarget, edits};
use crate::recording::syntax::Tree;
use crate::recording::syntax::json::{self, Syntax};
use crate::recording::syntax::render::{Dialect, rendered};
use crate::recording::syntax::strings::{Escapes, push_quoted};
use crate::recording::{Edit, Exchange, Framing, Header};

pub(super) struct Recorded<'a> {
    pub(super) target: &'a RecordingTarget,
    pub(super) exchange: &'a Exchange,
    pub(super) mutants: &'a [Mutant],
    /// The response's own id, or else its file and number.
    pub(super) id: String,
}

/// The body as it is exported: decoded, and perhaps without white space.
pub(super) struct Text<'a> {
    pub(super) bytes: Cow<'a, [u8]>,
    /// Its nodes are numbered as in the recorded body. None if `bytes` is as recorded.
    compact: Option<Tree>,
    /// The index of a Content-Length that is right for `bytes`.
    pub(super) length_header: Option<usize>,
}

pub(super) struct Mutated {
    /// 200 for a bare body.
    pub(super) status: u16,
    /// A header's index and new value; none if it is dropped.
    header: Option<(usize, Option<String>)>,
    /// Sorted edits of the [`Text`].
    pub(super) edits: Vec<Edit>,
    /// The length of the edited text.
    pub(super) length: usize,
    pub(super) is_truncated: bool,
    pub(super) part: Part,
}

impl Text<'_> {
    pub(super) fn is_compact(&self) -> bool {
        self.compact.is_some()
    }
}

impl<'a> Recorded<'a> {
    pub(super) fn text(&self, compact: bool) -> Text<'a> {
        let body = self.exchange.body();
        // Inside a recorder's own JSON, the layout is not the server's.
        let json =
            body.filter(|body| body.framing() == Framing::Json && (compact || !body.can_be_text()));
        let (bytes, compact) = match json.map(|body| rendered(body.value(0), Dialect::Compact)) {
            Some(bytes) => {
                let tree = json::parse(&bytes, Syntax::Strict).expect("compact JSON is strict");
                (Cow::Owned(bytes), Some(tree))
            }
            None => (body.map(|body| body.bytes()).unwrap_or_default(), None),
        };
        let is_length = |header: &Header| {
            header.is("content-length") && header.value.trim().parse() == Ok(bytes.len())
        };
        Text { length_header: self.exchange.headers().iter().position(is_length), bytes, compact }
    }

    pub(super) fn mutate(&self, mutant: Mutant, text: &Text) -> Result<Mutated> {
        let places = self.target.places();
        let place = &places[mutant.place as usize];
        let mut mutated = Mutated {
            status: self.exchange.status().unwrap_or(200),
            header: None,
            edits: Vec::new(),
            length: text.bytes.len(),
            is_truncated: false,
            part: place.part,
        };
        match (self.target.change(mutant)?, self.exchange.body()) {
            (Change::Status(status), _) => mutated.status = status,
            (Change::Header(value), _) => mutated.header = Some((place.item as usize, value)),
            (change, Some(body)) => {
                let value = |item: u32| match &text.compact {
                    Some(tree) => tree.value(&text.bytes, item),
                    None => body.value(item),
                };
                let parent = place.parent.map(|parent| value(places[parent as usize].item));
                mutated.is_truncated = matches!(change, Change::Truncate);
                mutated.edits = edits(&text.bytes, [(value(place.item), parent, change)]);
                let grown = |length: usize, edit: &Edit| length + edit.text.len() - edit.span.len();
                mutated.length = mutated.edits.iter().fold(mutated.length, grown);
                mutated.header =
                    text.length_header.map(|index| (index, Some(mutated.length.to_string())));
            }
            (_, None) => {}
        }
        Ok(mutated)
    }

    /// Each header of the mutant, with its value there.
    pub(super) fn headers<'m>(
        &'m self,
        mutated: &'m Mutated,
    ) -> impl Iterator<Item = (&'m Header, &'m str)> {
        self.exchange.headers().iter().enumerate().filter_map(|(index, header)| {
            match &mutated.header {
                Some((changed, value)) if *changed == index => Some((header, value.as_deref()?)),
                _ => Some((header, header.value.as_str())),
            }
        })
    }

    /// Appends the properties that say where a mutant came from, each after a comma.
    pub(super) fn push_meta(&self, mutant: Mutant, out: &mut Vec<u8>) {
        let code = self.target.rules().code(mutant.operator);
        let path = self.target.place_path(mutant.place);
        let piece = self.target.rules().header_piece(mutant.operator);
        let path = match (self.target.places()[mutant.place as usize].part, piece) {
            (Part::Status, _) => "Status Code".to_owned(),
            (Part::Header, Some(piece)) => format!("Headers/{path}/{piece}"),
            (Part::Header, None) => format!("Headers/{path}"),
            _ => format!("Body{path}"),
        };
        let id = self.target.id(mutant).to_string();
        let meta = [
            ("_hm_original_id", &*self.id),
            ("_hm_original_json_path", &path),
            ("_hm_operator", code),
            ("_httpmut_id", &id),
        ];
        for (key, value) in meta {
            out.extend_from_slice(format!(",\"{key}\":").as_bytes());
            push_quoted(value.as_bytes(), Escapes::Few, out);
        }
    }
}
