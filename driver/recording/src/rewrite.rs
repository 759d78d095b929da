//! Makes the bytes that are served in place of a recording's files.

use std::ops::Range;

use anyhow::{Context, Result};

use super::edit::{Edit, splice};
use super::exchange::{Header, Wording, reason};
use super::{Recording, layer};

/// A format has at most this many bytes of syntax and indentation between a header's name and its value.
const WIDEST_GAP: usize = 64;

/// New contents for one of a recording's files.
#[derive(Clone, Debug, PartialEq)]
pub struct Served {
    /// The index in [`Recording::files`].
    pub file: usize,
    pub bytes: Vec<u8>,
}

/// What is to change in one exchange.
#[derive(Debug, Default)]
pub struct Revision {
    pub exchange: usize,
    pub status: Option<u16>,
    /// A header's index and its new value; none to drop it.
    pub headers: Vec<(usize, Option<String>)>,
    /// A header's index, and its name in another letter case.
    pub header_names: Vec<(usize, String)>,
    /// Sorted edits of the body's text.
    pub body: Option<Vec<Edit>>,
}

impl Recording {
    /// The files that the revisions change, with all that must follow a change.
    pub fn rewrite(&self, revisions: &[Revision]) -> Result<Vec<Served>> {
        self.serve(self.edits(revisions)?)
    }

    /// The edits of each file.
    pub(super) fn edits(&self, revisions: &[Revision]) -> Result<Vec<Vec<Edit>>> {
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
            for (index, name) in &revision.header_names {
                let span = self.name_span(&exchange.headers[*index]);
                files[0].extend(span.map(|span| Edit::new(span, name.as_bytes())));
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

    /// Where the name of `header` is written, if that is shortly before its value.
    fn name_span(&self, header: &Header) -> Option<Range<usize>> {
        let value = header.slots[0].span.start;
        let from = value.saturating_sub(header.name.len() + WIDEST_GAP);
        let start = from + memchr::memmem::rfind(&self.text[from..value], header.name.as_bytes())?;
        Some(start..start + header.name.len())
    }

    pub(super) fn serve(&self, files: Vec<Vec<Edit>>) -> Result<Vec<Served>> {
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
