//! Changes to spans of a text, which leave the rest of it as it is.

use std::ops::Range;

use anyhow::{Result, ensure};

/// New bytes for a span of some text.
#[derive(Clone, Debug)]
pub struct Edit {
    pub span: Range<usize>,
    pub text: Vec<u8>,
}

impl Edit {
    pub fn new(span: Range<usize>, text: impl Into<Vec<u8>>) -> Self {
        Self { span, text: text.into() }
    }

    pub fn sort(edits: &mut [Self]) {
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    }
}

/// `source` with sorted edits made.
pub fn splice(source: &[u8], edits: &[Edit]) -> Result<Vec<u8>> {
    let added: usize = edits.iter().map(|edit| edit.text.len()).sum();
    let mut out = Vec::with_capacity(source.len() + added);
    let mut copied = 0;
    for edit in edits {
        ensure!(copied <= edit.span.start, "two changes overlap at byte {}", edit.span.start);
        out.extend_from_slice(&source[copied..edit.span.start]);
        out.extend_from_slice(&edit.text);
        copied = edit.span.end;
    }
    out.extend_from_slice(&source[copied..]);
    Ok(out)
}

/// The `part` of `source`, with sorted edits that start in it made. An edit may run past its end.
pub fn splice_part(source: &[u8], part: Range<usize>, edits: &[Edit]) -> Result<Vec<u8>> {
    let within = |Edit { span, text }: &Edit| {
        Edit::new(span.start - part.start..span.end.min(part.end) - part.start, &**text)
    };
    splice(&source[part.clone()], &edits.iter().map(within).collect::<Vec<_>>())
}
