//! Finds the values in a body: JSON as a whole, on each line or in each event, or else XML or a form.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::syntax::json::{self, Syntax};
use super::syntax::{Flaw, Tree, form, xml};

/// How a body holds its values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Framing {
    Json,
    JsonLines,
    /// Server-sent events with JSON after `data:`.
    Events,
    /// Text of no known format, in which some whole lines are JSON.
    SomeLines,
    /// JSON after a prefix that keeps other sites from running it as a script.
    Prefixed,
    Xml,
    /// A URL-encoded form.
    Form,
    /// No values.
    #[default]
    Opaque,
}

/// The prefixes of [`Framing::Prefixed`]. Of two that start alike, the longer one comes first.
const PREFIXES: [&str; 6] = [")]}',", ")]}'", "while(1);", "for(;;);", "for (;;);", "{}&&"];

/// The spans of the lines that are not blank, without the white space around them.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut start = json::after_bom(text);
    memchr::memchr2_iter(b'\n', b'\r', text).chain([text.len()]).filter_map(move |end| {
        let line = text[std::mem::replace(&mut start, end + 1)..end].trim_ascii_start();
        let first = end - line.len();
        (!line.is_empty()).then(|| first..first + line.trim_ascii_end().len())
    })
}

/// `media` is the Content-Type. Fails only past a limit: a body need not hold any values.
pub(super) fn frame(text: &[u8], syntax: Syntax, media: &str) -> Result<(Framing, Tree), Flaw> {
    let (media, content) =
        (media.to_ascii_lowercase(), text[json::after_bom(text)..].trim_ascii_start());
    let is_xml =
        content.starts_with(b"<?xml") || (media.contains("xml") && content.starts_with(b"<"));
    let (framing, tree) = match frame_json(text, syntax)? {
        (Framing::Opaque, _) if starts_event(text) => (Framing::Events, events(text)),
        (Framing::Opaque, _)
            if is_xml && !media.contains("html") && !media.starts_with("image/") =>
        {
            (Framing::Xml, xml::parse(text))
        }
        (Framing::Opaque, _) if media.contains("urlencoded") => {
            (Framing::Form, Ok(form::parse(text).unwrap_or_default()))
        }
        (Framing::Opaque, _) => (Framing::Prefixed, after_prefix(text)),
        found => return Ok(found),
    };
    match tree {
        Ok(tree) if !tree.is_empty() => Ok((framing, tree)),
        Err(flaw) if flaw.past_limit => Err(flaw),
        _ => Ok((Framing::Opaque, Tree::default())),
    }
}

fn after_prefix(text: &[u8]) -> Result<Tree, Flaw> {
    let start = json::after_bom(text);
    let prefix = PREFIXES.iter().find(|prefix| text[start..].starts_with(prefix.as_bytes()));
    containers(text, prefix.map(|prefix| start + prefix.len()..text.len()).into_iter())
}

fn starts_event(text: &[u8]) -> bool {
    let names = ["data:", "event:", "id:", "retry:", ":"];
    lines(text).next().is_some_and(|line| {
        names.iter().any(|name| text[line.clone()].starts_with(name.as_bytes()))
    })
}

/// Finds one JSON value, or one on each line.
fn frame_json(text: &[u8], syntax: Syntax) -> Result<(Framing, Tree), Flaw> {
    match json::parse(text, syntax) {
        Ok(tree) => return Ok((Framing::Json, tree)),
        Err(flaw) if flaw.past_limit => return Err(flaw),
        Err(_) => {}
    }
    if lines(text).all(|line| starts_container(&text[line])) {
        let tree = containers(text, lines(text))?;
        if tree.roots(text).count() == lines(text).count() {
            return Ok((Framing::JsonLines, tree));
        }
    }
    Ok((Framing::Opaque, Tree::default()))
}

/// A value may run on over the `data:` lines that directly follow.
fn events(text: &[u8]) -> Result<Tree, Flaw> {
    let data = lines(text).filter(|line| text[line.clone()].starts_with(b"data:"));
    let data: Vec<_> = data.map(|line| line.start + "data:".len()..line.end).collect();
    let follows = |one: &Range<usize>, next: &Range<usize>| {
        memchr::memchr_iter(b'\n', &text[one.end..next.start]).count() == 1
    };
    let mut tree = Tree::default();
    for event in data.chunk_by(follows) {
        let whole = event[0].start..event[event.len() - 1].end;
        let is_one_value = event.len() > 1
            && starts_container(&text[whole.clone()])
            && json::add_root(&mut tree, text, whole, Syntax::Event).is_ok();
        if !is_one_value {
            add_containers(&mut tree, text, event.iter().cloned())?;
        }
    }
    Ok(tree)
}

impl Framing {
    /// Whether the body has a value for each line or event, and not just one.
    pub fn is_stream(self) -> bool {
        matches!(self, Self::JsonLines | Self::Events | Self::SomeLines)
    }

    /// Whether every value is text, so that there is no other type for one to have.
    pub fn is_untyped(self) -> bool {
        matches!(self, Self::Xml | Self::Form)
    }

    /// Whether the body's faults count towards the score, which began without the later kinds of body.
    pub fn is_scored(self) -> bool {
        !self.is_untyped() && self != Self::Prefixed
    }

    /// The complete values in `text`, which may be only the start of a body with this framing.
    pub(super) fn values(self, text: &[u8]) -> Tree {
        let tree = match self {
            Self::Json => json::parse(text, Syntax::Strict),
            Self::JsonLines | Self::SomeLines => containers(text, lines(text)),
            Self::Events => events(text),
            Self::Prefixed => after_prefix(text),
            Self::Xml => xml::parse(text),
            Self::Form => Ok(form::parse(text).unwrap_or_default()),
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
    add_containers(&mut tree, text, spans)?;
    Ok(tree)
}

fn add_containers(
    tree: &mut Tree,
    text: &[u8],
    spans: impl Iterator<Item = Range<usize>>,
) -> Result<(), Flaw> {
    for span in spans.filter(|span| starts_container(&text[span.clone()])) {
        match json::add_root(tree, text, span, Syntax::Strict) {
            Err(flaw) if flaw.past_limit => return Err(flaw),
            _ => {}
        }
    }
    Ok(())
}

/// The lines of a text in no known format, without those that are the body of a request. Such a line
/// comes after a method, and before a status or another line of JSON.
pub(super) fn lines_of_responses(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    static METHOD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)"));
    static STATUS: LazyLock<Regex> = LazyLock::new(|| pattern(r"(HTTP/\S+ )?[1-5]\d\d"));
    fn pattern(start: &str) -> Regex {
        Regex::new(&format!(r"^(?:[<>]+ *|\w+: *)?{start}(\s|$)")).expect("the pattern is valid")
    }
    let all: Vec<_> = lines(text).collect();
    let mut kept = Vec::new();
    for exchange in all.chunk_by(|_, next| !METHOD.is_match(&text[next.clone()])) {
        let status = exchange.iter().position(|line| STATUS.is_match(&text[line.clone()]));
        let last_json = exchange.iter().rposition(|line| starts_container(&text[line.clone()]));
        let has_request = METHOD.is_match(&text[exchange[0].clone()]);
        kept.extend_from_slice(
            &exchange[status.or(last_json).filter(|_| has_request).unwrap_or(0)..],
        );
    }
    kept.into_iter()
}
