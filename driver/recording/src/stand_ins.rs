//! Contents that are served to check the tests and are not mutants: a control, a corrupt file,
//! and a recording with broken requests.

use anyhow::Result;

use super::edit::Edit;
use super::syntax::json;
use super::{Body, Framing, Recording, Revision, Served, Shape};

impl Recording {
    /// Every file with the same meaning and, where it holds JSON or is a recorder's, another
    /// length. Bodies are encoded anew, as for a mutant, so that a test which minds that fails.
    pub fn control(&self) -> Result<Vec<Served>> {
        let mut padding = 1;
        loop {
            let served = self.padded(padding)?;
            // Compression can make up for the padding.
            let is_as_long = |one: &Served| one.bytes.len() == self.files[one.file].bytes.len();
            if padding > 64 || !served.iter().any(is_as_long) {
                let is_left = |file: &usize| !served.iter().any(|one| one.file == *file);
                let as_it_is =
                    |file: usize| Served { file, bytes: self.files[file].bytes.to_vec() };
                let others: Vec<_> = (0..self.files.len()).filter(is_left).map(as_it_is).collect();
                return Ok(served.into_iter().chain(others).collect());
            }
            padding += 1;
        }
    }

    fn padded(&self, padding: usize) -> Result<Vec<Served>> {
        let spaces = |at: usize| Edit::new(at..at, " ".repeat(padding));
        let revise = |(exchange, body): (usize, &Body)| {
            // A space at the end of a form would be part of its last value.
            let is_own_file =
                (body.file > 0 || self.shape == Shape::Bare) && body.framing != Framing::Form;
            let edits = is_own_file.then(|| spaces(body.value(0).span().end)).into_iter().collect();
            Revision { exchange, body: Some(edits), ..Revision::default() }
        };
        let bodies = self.exchanges.iter().enumerate();
        let bodies = bodies.filter_map(|(index, exchange)| Some((index, exchange.own_json()?)));
        let mut files = self.edits(&bodies.map(revise).collect::<Vec<_>>())?;
        let start = json::after_bom(&self.text);
        let first = &self.exchanges[0];
        files[0].extend(match self.shape {
            Shape::Bare => None,
            // Not at the end, where it could become part of a block scalar.
            Shape::Yaml => Some(Edit::new(start..start, "\n".repeat(padding))),
            // Not at either end, where php-vcr seeks to append a record.
            Shape::Json => memchr::memchr(b'{', &self.text).map(|brace| spaces(brace + 1)),
            Shape::Lines => Some(spaces(match first.headers.first() {
                // Where requests are kept, a header's value is in quotes and the status has its own line.
                Some(header) if first.request.is_none() => header.slots[0].span.start,
                Some(header) => header.slots[0].span.start - 1,
                None => first.status_slots[0].0.span.start,
            })),
        });
        self.serve(files)
    }

    /// Contents that no reader can make sense of, for every file.
    pub fn corrupt(&self) -> Vec<Served> {
        let bytes = b"\0\xFF}]\"' httpmut made this file unreadable on purpose: {[\n";
        (0..self.files.len()).map(|file| Served { file, bytes: bytes.to_vec() }).collect()
    }

    /// Whether its exchanges have requests that [`break_requests`](Self::break_requests) can break.
    pub fn can_break_requests(&self) -> bool {
        self.exchanges.first().is_some_and(|first| !first.matched_by.is_empty())
    }

    /// Files that still load, but in which no request matches these exchanges, and their responses
    /// are useless. None if one of them has no request to break.
    pub fn break_requests(&self, exchanges: &[u32]) -> Result<Option<Vec<Served>>> {
        let mut revisions = Vec::new();
        let mut unmatched = Vec::new();
        for &index in exchanges {
            let exchange = &self.exchanges[index as usize];
            if exchange.matched_by.is_empty() {
                return Ok(None);
            }
            for (slot, value) in &exchange.matched_by {
                unmatched.push(slot.write(&self.text, value.as_bytes())?);
            }
            let emptied =
                |body: &Body| vec![Edit::new(0..body.text().len(), r#"{"httpmut":"wrecked"}"#)];
            revisions.push(Revision {
                exchange: index as usize,
                status: Some(if exchange.status == Some(500) { 503 } else { 500 }),
                body: exchange.own_json().map(emptied),
                ..Revision::default()
            });
        }
        let mut files = self.edits(&revisions)?;
        files[0].append(&mut unmatched);
        self.serve(files).map(Some)
    }
}
