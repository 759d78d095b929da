//! Finds the JSON in a body: all of it, a value a line, or a value an event.

use std::ops::Range;

use super::syntax::json::{self, Syntax};
use super::syntax::{Flaw, Tree};

/// How a body holds its JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Framing {
    Json,
    JsonLines,
    /// Server-sent events with JSON after `data:`.
    Events,
    /// Text of no known format, in which some whole lines are JSON.
    SomeLines,
    /// No JSON.
    Opaque,
}

/// The spans of the lines that are not blank, without the white space around them.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = json::after_bom(text);
    memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]).filter_map(move |end| {
        let line = text[std::mem::replace(&mut start, end + 1)..end].trim_ascii_start();
        let first = end - line.len();
        (!line.is_empty()).then(|| first..first + line.trim_ascii_end().len())
    })
}

/// Fails only past a limit: a body need not be JSON.
pub(super) fn frame(text: &[u8], syntax: Syntax) -> Result<(Framing, Tree), Flaw> {
    match json::parse(text, syntax) {
        Ok(tree) => return Ok((Framing::Json, tree)),
        Err(flaw) if flaw.past_limit => return Err(flaw),
        Err(_) => {}
    }
    let is_field = |line: Range<usize>| {
        ["data:", "event:", "id:", "retry:", ":"]
            .iter()
            .any(|name| text[line.clone()].starts_with(name.as_bytes()))
    };
    if lines(text).next().is_some_and(is_field) {
        let tree = events(text)?;
        return Ok((if tree.is_empty() { Framing::Opaque } else { Framing::Events }, tree));
    }
    if lines(text).all(|line| starts_container(&text[line])) {
        let tree = containers(text, lines(text))?;
        if tree.roots(text).count() == lines(text).count() {
            return Ok((Framing::JsonLines, tree));
        }
    }
    Ok((Framing::Opaque, Tree::default()))
}

fn events(text: &[u8]) -> Result<Tree, Flaw> {
    let data = lines(text).filter(|line| text[line.clone()].starts_with(b"data:"));
    containers(text, data.map(|line| line.start + "data:".len()..line.end))
}

impl Framing {
    /// The complete JSON values in `text`, which may be only the start of a body with this framing.
    pub(super) fn values(self, text: &[u8]) -> Tree {
        let tree = match self {
            Self::Json => json::parse(text, Syntax::Strict),
            Self::JsonLines | Self::SomeLines => containers(text, lines(text)),
            Self::Events => events(text),
            Self::Opaque => Ok(Tree::default()),
        };
        tree.unwrap_or_default()
    }
}

pub(super) fn starts_container(text: &[u8]) -> bool {
    matches!(text.trim_ascii_start(), [b'{' | b'[', ..])
}

/// A root for each of the spans that is a JSON object or array.
pub(super) fn containers(
    text: &[u8],
    spans: impl Iterator<Item = Range<usize>>,
) -> Result<Tree, Flaw> {
    let mut tree = Tree::default();
    for span in spans.filter(|span| starts_container(&text[span.clone()])) {
        match json::add_root(&mut tree, text, span, Syntax::Strict) {
            Err(flaw) if flaw.past_limit => return Err(flaw),
            _ => {}
        }
    }
    Ok(tree)
}
