//! Makes the bytes that are served in place of a recording's files.

use anyhow::{Context, Result};

use super::exchange::{Wording, reason};
use super::slot::{Edit, splice};
use super::syntax::json;
use super::{Body, Recording, Shape, layer};

/// New contents for one of a recording's files.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Served {
    /// The index in [`Recording::files`].
    pub(crate) file: usize,
    pub(crate) bytes: Vec<u8>,
}

/// What is to change in one exchange.
#[derive(Debug, Default)]
pub(crate) struct Revision {
    pub(crate) exchange: usize,
    pub(crate) status: Option<u16>,
    /// A header's index and its new value; none to drop it.
    pub(crate) headers: Vec<(usize, Option<String>)>,
    /// Sorted edits of the body's text.
    pub(crate) body: Option<Vec<Edit>>,
}

impl Recording {
    /// The files that the revisions change, with all that must follow a change.
    pub(crate) fn rewrite(&self, revisions: &[Revision]) -> Result<Vec<Served>> {
        self.serve(self.edits(revisions)?)
    }

    /// Every file with the same meaning and, where it holds JSON or is a recorder's, another
    /// length. Bodies are encoded anew, as for a mutant, so that a test which minds that fails.
    pub(crate) fn control(&self) -> Result<Vec<Served>> {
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
            let is_own_file = body.file > 0 || self.shape == Shape::Bare;
            let edits = is_own_file.then(|| spaces(body.value(0).span().end)).into_iter().collect();
            Revision { exchange, body: Some(edits), ..Revision::default() }
        };
        let bodies = self.exchanges.iter().enumerate();
        let bodies = bodies.filter_map(|(index, exchange)| Some((index, exchange.own_json()?)));
        let mut files = self.edits(&bodies.map(revise).collect::<Vec<_>>())?;
        let start = json::after_bom(&self.text);
        let first = &self.exchanges[0];
        files[0].extend(match self.shape {
            Shape::Bare | Shape::Opaque => None,
            // Not at the end, where it could become part of a block scalar.
            Shape::Yaml => Some(Edit::new(start..start, "\n".repeat(padding))),
            // Not at either end, where php-vcr seeks to append a record.
            Shape::Json => memchr::memchr(b'{', &self.text).map(|brace| spaces(brace + 1)),
            Shape::RawHttp => Some(spaces(match first.headers.first() {
                Some(header) => header.slots[0].span.start,
                None => first.status_slots[0].0.span.start,
            })),
        });
        self.serve(files)
    }

    /// Contents that no reader can make sense of, for every file.
    pub(crate) fn canary(&self) -> Vec<Served> {
        let bytes = b"\0\xFF}]\"' httpmut made this file unreadable on purpose: {[\n";
        (0..self.files.len()).map(|file| Served { file, bytes: bytes.to_vec() }).collect()
    }

    /// Files that still load, but in which no request matches these exchanges, and their responses
    /// are useless. None if one of them has no request to spoil.
    pub(crate) fn wreck(&self, exchanges: &[u32]) -> Result<Option<Vec<Served>>> {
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
                headers: Vec::new(),
                body: exchange.own_json().map(emptied),
            });
        }
        let mut files = self.edits(&revisions)?;
        files[0].append(&mut unmatched);
        self.serve(files).map(Some)
    }

    /// The edits of each file.
    fn edits(&self, revisions: &[Revision]) -> Result<Vec<Vec<Edit>>> {
        let mut files = vec![Vec::new(); self.files.len()];
        for revision in revisions {
            let exchange = &self.exchanges[revision.exchange];
            for (index, value) in &revision.headers {
                let header = &exchange.headers[*index];
                let kept = usize::from(value.is_none());
                files[0].extend(header.removal.clone().filter(|_| value.is_none()));
                for slot in &header.slots[kept..] {
                    files[0]
                        .push(slot.write(&self.text, value.as_deref().unwrap_or("").as_bytes())?);
                }
            }
            if let Some(status) = revision.status {
                for (slot, wording) in &exchange.status_slots {
                    let text = match wording {
                        Wording::Code => status.to_string(),
                        Wording::Reason => reason(status).to_owned(),
                        Wording::CodeAndReason => format!("{status} {}", reason(status)),
                    };
                    files[0].push(slot.write(&self.text, text.as_bytes())?);
                }
            }
            if let (Some(body), Some(edits)) = (&exchange.body, &revision.body) {
                body.rewrite(edits, &self.text, &mut files)?;
            }
        }
        Ok(files)
    }

    fn serve(&self, files: Vec<Vec<Edit>>) -> Result<Vec<Served>> {
        let changed = files.into_iter().enumerate().filter(|(_, edits)| !edits.is_empty());
        let serve = |(file, mut edits): (usize, Vec<Edit>)| {
            Edit::sort(&mut edits);
            // A header that is changed on purpose comes first, and wins over keeping it consistent.
            edits.dedup_by(|later, first| later.span == first.span && !later.span.is_empty());
            let bytes = match file {
                0 => layer::pack(splice(&self.text, &edits)?, &self.layers)?,
                _ => splice(&self.files[file].bytes, &edits)?,
            };
            anyhow::Ok(Served { file, bytes })
        };
        let served: Result<_> = changed.map(serve).collect();
        served.with_context(|| format!("cannot rewrite {}", self.path().display()))
    }
}
