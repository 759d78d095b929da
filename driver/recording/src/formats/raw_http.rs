//! A response as `curl -i` prints it.

use std::ops::Range;

use crate::draft::{Draft, Stored};
use crate::edit::Edit;
use crate::exchange::{Header, Wording};
use crate::layer::Layer;
use crate::slot::Slot;
use crate::syntax::Flaw;
use crate::syntax::strings::trimmed;

/// Reads the last response. Before it curl prints the heads of interim responses and redirects.
pub fn read(text: &[u8]) -> Result<Draft<'static>, Flaw> {
    let mut start = memchr::memmem::find(text, b"HTTP/").unwrap_or(0);
    loop {
        let mut draft = Draft::default();
        let (line, mut next) = line_at(text, start);
        status_line(&mut draft, text, line)?;
        loop {
            let line;
            (line, next) = line_at(text, next);
            if text[line.clone()].trim_ascii().is_empty() {
                break;
            }
            draft.headers.extend(header(text, line, next)?);
        }
        let may_go_on = matches!(draft.status, Some(..200 | 300..=399 | 401 | 407))
            || (draft.header("content-type").is_none() && opens_tunnel(&text[start..next]));
        if may_go_on && text[next..].starts_with(b"HTTP/") {
            start = next;
            continue;
        }
        draft.packing.extend(draft.header("transfer-encoding").map(|_| Layer::Chunked));
        draft.body = Stored::Span(next..text.len());
        return Ok(draft);
    }
}

/// Whether a head is a proxy's answer to CONNECT.
fn opens_tunnel(head: &[u8]) -> bool {
    memchr::memmem::find(&head.to_ascii_lowercase(), b"connection established").is_some()
}

/// The line without its ending, and where the next one starts.
fn line_at(text: &[u8], start: usize) -> (Range<usize>, usize) {
    let end = memchr::memchr2(b'\n', b'\r', &text[start..]).map_or(text.len(), |at| start + at);
    let ending = if text[end..].starts_with(b"\r\n") { 2 } else { 1 };
    (start..end, text.len().min(end + ending))
}

/// The first word of a trimmed span, and the trimmed rest.
fn first_word(text: &[u8], span: Range<usize>) -> (Range<usize>, Range<usize>) {
    let length = text[span.clone()].iter().take_while(|byte| !byte.is_ascii_whitespace()).count();
    (span.start..span.start + length, trimmed(text, span.start + length..span.end))
}

fn status_line(draft: &mut Draft, text: &[u8], line: Range<usize>) -> Result<(), Flaw> {
    let (code, reason) = first_word(text, first_word(text, line.clone()).1);
    let status = http::StatusCode::from_bytes(&text[code.clone()])
        .map_err(|_| Flaw::at(line.start, "the status line has no code from 100 to 999"))?;
    draft.status = Some(status.as_u16());
    draft.status_slots.push((Slot::raw(code), Wording::Code));
    if !reason.is_empty() {
        draft.status_slots.push((Slot::raw(reason), Wording::Reason));
    }
    Ok(())
}

/// None for a line that continues the header before it.
fn header(text: &[u8], line: Range<usize>, next: usize) -> Result<Option<Header>, Flaw> {
    if matches!(text[line.start], b' ' | b'\t') {
        return Ok(None);
    }
    let colon = memchr::memchr(b':', &text[line.clone()]).map(|at| line.start + at);
    let colon = colon.filter(|_| !matches!(text[line.start], b'{' | b'[')).ok_or_else(|| {
        Flaw::at(line.start, "expected a header, or a blank line before the body")
    })?;
    let value = trimmed(text, colon + 1..line.end);
    let header = Header::raw(text[line.start..colon].trim_ascii(), text, value);
    Ok(Some(Header { removal: Some(Edit::new(line.start..next, "")), ..header }))
}
