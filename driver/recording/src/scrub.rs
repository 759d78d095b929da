//! Changes a recording's files wherever they have some text, also inside encoded bodies.

use anyhow::Result;

use super::edit::{Edit, splice};
use super::rewrite::Revision;
use super::slot::Style;
use super::{Recording, layer};

impl Recording {
    /// Whether `is_wanted` holds for any part of a request or a response, as the readers decode it.
    pub fn has_text(&self, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        self.exchanges.iter().any(|exchange| {
            let sent = exchange.recorded_request().into_iter().flat_map(|request| {
                request.headers.iter().map(|header| &header.1).chain([&request.url, &request.body])
            });
            let mut texts = sent.chain(exchange.headers().iter().map(|header| &header.value));
            texts.any(|text| is_wanted(text.as_bytes()))
                || exchange.body().is_some_and(|body| is_wanted(&body.bytes()))
        })
    }

    /// The contents of each file, with the sorted edits that `edits_of` gives for each text in it.
    /// None if there is no edit.
    pub fn scrubbed(&self, edits_of: impl Fn(&[u8]) -> Vec<Edit>) -> Result<Option<Vec<Vec<u8>>>> {
        let mut revisions = Vec::new();
        for (position, exchange) in self.exchanges.iter().enumerate() {
            let encoded = exchange
                .body()
                .filter(|body| !body.layers.is_empty() || body.slot.style == Style::YamlBinary);
            let body = encoded.map(|body| edits_of(body.text())).filter(|edits| !edits.is_empty());
            if body.is_some() {
                revisions.push(Revision { exchange: position, body, ..Revision::default() });
            }
        }
        let (mut files, mut is_changed) = (Vec::new(), !revisions.is_empty());
        for (number, mut edits) in self.edits(&revisions)?.into_iter().enumerate() {
            // The main file's own bytes keep its aliases, and with them its line numbers.
            let is_unpacked = number == 0 && !(edits.is_empty() && self.layers.is_empty());
            let text = if is_unpacked { &self.text } else { &self.files[number].bytes };
            Edit::sort(&mut edits);
            edits.dedup_by(|later, first| later.span == first.span);
            let text = splice(text, &edits)?;
            let edits = edits_of(&text);
            is_changed |= !edits.is_empty();
            let text = splice(&text, &edits)?;
            files.push(if is_unpacked { layer::pack(text, &self.layers)? } else { text });
        }
        Ok(is_changed.then_some(files))
    }
}
