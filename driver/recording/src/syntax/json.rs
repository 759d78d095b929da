//! JSON into a tree of spans.
//!
//! The parsers on crates.io either give no spans or refuse what recorded bodies hold: lone
//! surrogate escapes, and strings that are not UTF-8.

use std::ops::Range;

use super::number::number_length;
use super::tree::{Form, Kind, Node, Tree};
use super::{Flaw, MAX_DEPTH};

/// Which syntax is accepted.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Strict,
    /// Also comments, single quotes, bare keys and a last comma, as WireMock and JSON5 have them.
    Loose,
    /// Strict, but each further line of a server-sent event starts with `data:`.
    Event,
}

/// Where the text starts, after any byte-order mark.
pub(crate) fn after_bom(source: &[u8]) -> usize {
    if source.starts_with(b"\xEF\xBB\xBF") { 3 } else { 0 }
}

pub fn parse(source: &[u8], syntax: Syntax) -> Result<Tree, Flaw> {
    let mut tree = Tree::default();
    add_root(&mut tree, source, after_bom(source)..source.len(), syntax)?;
    tree.nodes.shrink_to_fit();
    Ok(tree)
}

/// Reads the one value that fills `span` as a further root. On failure the tree is as it was.
pub(crate) fn add_root(
    tree: &mut Tree,
    source: &[u8],
    span: Range<usize>,
    syntax: Syntax,
) -> Result<(), Flaw> {
    let before = tree.nodes.len();
    let mut parser =
        Parser { source: &source[..span.end], at: span.start, syntax, nodes: &mut tree.nodes };
    let result = parser.value(None, 0).and_then(|()| match parser.peek() {
        None => Ok(()),
        Some(_) => Err(parser.expected("nothing after the JSON value")),
    });
    if result.is_err() {
        tree.nodes.truncate(before);
    }
    result
}

struct Parser<'a> {
    source: &'a [u8],
    at: usize,
    syntax: Syntax,
    nodes: &'a mut Vec<Node>,
}

impl Parser<'_> {
    /// Skips to the next token, and gives its first byte.
    fn peek(&mut self) -> Option<u8> {
        loop {
            let comment_end: &[u8] = match &self.source[self.at..] {
                [b'\n' | b'\r', b'd', b'a', b't', b'a', b':', ..]
                    if self.syntax == Syntax::Event =>
                {
                    self.at += "\ndata:".len();
                    continue;
                }
                [b' ' | b'\n' | b'\r' | b'\t', ..] => {
                    self.at += 1;
                    continue;
                }
                [b'/', b'/', ..] if self.syntax == Syntax::Loose => b"\n",
                [b'/', b'*', ..] if self.syntax == Syntax::Loose => b"*/",
                rest => return rest.first().copied(),
            };
            self.at = memchr::memmem::find(&self.source[self.at + 2..], comment_end)
                .map_or(self.source.len(), |found| self.at + 2 + found + comment_end.len());
        }
    }

    fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == Some(byte);
        self.at += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> Flaw {
        let rest = &self.source[self.at..self.source.len().min(self.at + 4)];
        let cause = match String::from_utf8_lossy(rest).chars().next() {
            Some(found) => format!("expected {what}, found {found:?}"),
            None => format!("expected {what}, but the text ends; it may be truncated"),
        };
        Flaw::at(self.at, cause)
    }

    fn is_quote(&self, byte: Option<u8>) -> bool {
        byte == Some(b'"') || (byte == Some(b'\'') && self.syntax == Syntax::Loose)
    }

    fn value(&mut self, key: Option<Range<usize>>, depth: usize) -> Result<(), Flaw> {
        let first = self.peek();
        let start = self.at;
        let key = key.unwrap_or(start..start);
        let index = self.nodes.len();
        self.nodes.push(Node {
            start: start as u32,
            end: 0,
            key_start: key.start as u32,
            key_end: key.end as u32,
            next: 0,
            kind: Kind::Null,
            form: Form::Json,
        });
        let kind = match first {
            Some(b'[' | b'{') if depth == MAX_DEPTH => return Err(Flaw::too_deep(start)),
            Some(b'[') => self.items(Kind::Array, depth)?,
            Some(b'{') => self.items(Kind::Object, depth)?,
            _ if self.is_quote(first) => self.string().map(|()| Kind::String)?,
            _ => self.word()?,
        };
        let next = self.nodes.len() as u32;
        let node = &mut self.nodes[index];
        (node.kind, node.end, node.next) = (kind, self.at as u32, next);
        Ok(())
    }

    fn items(&mut self, kind: Kind, depth: usize) -> Result<Kind, Flaw> {
        let (close, wanted) =
            if kind == Kind::Array { (b']', "',' or ']'") } else { (b'}', "',' or '}'") };
        self.at += 1;
        if self.eat(close) {
            return Ok(kind);
        }
        loop {
            let key = if kind == Kind::Object { Some(self.key()?) } else { None };
            self.value(key, depth + 1)?;
            if self.eat(close) {
                return Ok(kind);
            }
            if !self.eat(b',') {
                return Err(self.expected(wanted));
            }
            if self.syntax == Syntax::Loose && self.eat(close) {
                return Ok(kind);
            }
        }
    }

    fn key(&mut self) -> Result<Range<usize>, Flaw> {
        let first = self.peek();
        let start = self.at;
        if self.is_quote(first) {
            self.string()?;
        } else if self.syntax == Syntax::Loose {
            let is_in_name =
                |byte: &&u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..);
            self.at += self.source[start..].iter().take_while(is_in_name).count();
        }
        if self.at == start {
            return Err(self.expected("a key in double quotes"));
        }
        let key = start..self.at;
        if self.eat(b':') { Ok(key) } else { Err(self.expected("':'")) }
    }

    fn string(&mut self) -> Result<(), Flaw> {
        let quote = self.source[self.at];
        self.at += 1;
        loop {
            let rest = &self.source[self.at..];
            let run = &rest[..memchr::memchr2(quote, b'\\', rest).unwrap_or(rest.len())];
            self.at += run.iter().position(|&byte| byte < b' ').unwrap_or(run.len());
            self.at += match &self.source[self.at..] {
                [end, ..] if *end == quote => break,
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'\'', ..] if self.syntax == Syntax::Loose => 2,
                [b'\\', b'u', a, b, c, d, ..]
                    if [a, b, c, d].iter().all(|x| x.is_ascii_hexdigit()) =>
                {
                    6
                }
                [b'\\', ..] => return Err(Flaw::at(self.at, "a string has an invalid escape")),
                _ => return Err(self.expected("the string's closing quote")),
            };
        }
        self.at += 1;
        Ok(())
    }

    fn word(&mut self) -> Result<Kind, Flaw> {
        let (kind, length) = match &self.source[self.at..] {
            [b'n', b'u', b'l', b'l', ..] => (Kind::Null, 4),
            [b't', b'r', b'u', b'e', ..] => (Kind::Bool, 4),
            [b'f', b'a', b'l', b's', b'e', ..] => (Kind::Bool, 5),
            rest => (Kind::Number, number_length(rest).ok_or_else(|| self.expected("a value"))?),
        };
        self.at += length;
        Ok(kind)
    }
}
