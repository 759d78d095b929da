//! A flat tree of byte spans, and a cursor over it.

use std::borrow::Cow;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::strings;

/// A JSON type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Null,
    #[strum(serialize = "boolean")]
    #[serde(rename = "boolean")]
    Bool,
    Number,
    String,
    Array,
    Object,
}

impl Kind {
    pub fn is_container(self) -> bool {
        matches!(self, Self::Array | Self::Object)
    }
}

/// How a value is written, which decides how to write another in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Json,
    /// A YAML scalar without quotes.
    Plain,
    /// A YAML scalar in quotes or as a block.
    Quoted,
    /// A YAML scalar tagged as base64.
    Binary,
    /// A YAML collection laid out by indentation.
    Block,
    /// A YAML collection in brackets.
    Flow,
    /// A YAML reference to an earlier node.
    Alias,
    Xml,
    /// A URL-encoded form, or one of its fields.
    UrlEncoded,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) start: u32,
    pub(super) end: u32,
    /// The key's span; empty at `start` for an element or a root.
    pub(super) key_start: u32,
    pub(super) key_end: u32,
    /// One past the last descendant.
    pub(super) next: u32,
    pub(super) kind: Kind,
    pub(super) form: Form,
}

/// What a node that is not JSON means, which its span alone doesn't tell.
#[derive(Debug, Default)]
pub(super) struct Decoded {
    pub(super) key: String,
    pub(super) text: String,
    pub(super) tag: Option<String>,
    pub(super) target: u32,
}

/// Nodes in preorder. There may be several roots, as in JSON Lines.
#[derive(Debug, Default)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    /// One for each node, except that it is empty for JSON.
    pub(super) decoded: Vec<Decoded>,
}

impl Tree {
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn value<'a>(&'a self, source: &'a [u8], entry: u32) -> Value<'a> {
        let index = match self.nodes[entry as usize].form {
            Form::Alias => self.decoded[entry as usize].target,
            _ => entry,
        };
        Value { source, tree: self, index, entry }
    }

    pub fn roots<'a>(&'a self, source: &'a [u8]) -> impl Iterator<Item = Value<'a>> {
        self.siblings(source, 0..self.nodes.len() as u32)
    }

    /// Adds a node under a key, which is written at a span. Its members follow, up to [`Self::close`].
    pub(super) fn open(
        &mut self,
        form: Form,
        kind: Kind,
        key: (&str, Range<usize>),
        span: Range<usize>,
    ) -> usize {
        let [start, end, key_start, key_end] =
            [span.start, span.end, key.1.start, key.1.end].map(|at| at as u32);
        let next = self.nodes.len() as u32 + 1;
        self.nodes.push(Node { start, end, key_start, key_end, next, kind, form });
        self.decoded.push(Decoded { key: key.0.to_owned(), ..Decoded::default() });
        self.nodes.len() - 1
    }

    pub(super) fn close(&mut self, node: usize) {
        self.nodes[node].next = self.nodes.len() as u32;
    }

    /// Adds text that has no type of its own. What is spelt like a number or a boolean counts as one,
    /// so that its mutants still parse.
    pub(super) fn add_text(
        &mut self,
        form: Form,
        key: (&str, Range<usize>),
        (text, span): (String, Range<usize>),
    ) {
        let kind = match text.as_str() {
            _ if text.len() != span.len() => Kind::String,
            "true" | "false" => Kind::Bool,
            // A hash such as 12e45 is no number.
            _ if text.contains(['e', 'E']) => Kind::String,
            _ if super::number::number_length(text.as_bytes()) == Some(text.len()) => Kind::Number,
            _ => Kind::String,
        };
        let node = self.open(form, kind, key, span);
        self.decoded[node].text = text;
    }

    fn siblings<'a>(
        &'a self,
        source: &'a [u8],
        run: Range<u32>,
    ) -> impl Iterator<Item = Value<'a>> {
        let within = move |entry: u32| (entry < run.end).then_some(entry);
        std::iter::successors(within(run.start), move |&at| within(self.nodes[at as usize].next))
            .map(move |entry| self.value(source, entry))
    }
}

/// One value of a tree, with the text it was read from.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    source: &'a [u8],
    tree: &'a Tree,
    index: u32,
    /// The node that stands in the parent: `index`, or an alias of it.
    entry: u32,
}

impl<'a> Value<'a> {
    fn node(self) -> &'a Node {
        &self.tree.nodes[self.index as usize]
    }

    fn entry(self) -> &'a Node {
        &self.tree.nodes[self.entry as usize]
    }

    /// The value's number in preorder.
    pub fn index(self) -> u32 {
        self.index
    }

    pub fn kind(self) -> Kind {
        self.node().kind
    }

    pub fn form(self) -> Form {
        self.node().form
    }

    pub fn is_xml(self) -> bool {
        self.form() == Form::Xml
    }

    pub fn is_url_encoded(self) -> bool {
        self.form() == Form::UrlEncoded
    }

    pub(super) fn tag(self) -> Option<&'a str> {
        self.tree.decoded.get(self.index as usize)?.tag.as_deref()
    }

    pub fn span(self) -> Range<usize> {
        self.node().start as usize..self.node().end as usize
    }

    pub fn key_span(self) -> Range<usize> {
        self.entry().key_start as usize..self.entry().key_end as usize
    }

    /// The key and the value together.
    pub fn entry_span(self) -> Range<usize> {
        self.entry().key_start as usize..self.entry().end as usize
    }

    /// The value as it is written.
    pub fn raw(self) -> &'a [u8] {
        &self.source[self.span()]
    }

    pub(super) fn raw_key(self) -> &'a [u8] {
        &self.source[self.key_span()]
    }

    /// The name under which the parent holds this value; empty for an element or a root.
    pub fn key(self) -> Cow<'a, str> {
        match self.tree.decoded.get(self.entry as usize) {
            Some(decoded) => Cow::Borrowed(&decoded.key),
            None => strings::lossy(strings::unquote(self.raw_key())),
        }
    }

    /// A string's contents, or the spelling of a number or a boolean.
    pub fn bytes(self) -> Option<Cow<'a, [u8]>> {
        if matches!(self.kind(), Kind::Null | Kind::Array | Kind::Object) {
            return None;
        }
        let Some(decoded) = self.tree.decoded.get(self.index as usize) else {
            return Some(strings::unquote(self.raw()));
        };
        match self.form() {
            Form::Binary => strings::from_base64(decoded.text.as_bytes()).map(Cow::Owned),
            _ => Some(Cow::Borrowed(decoded.text.as_bytes())),
        }
    }

    /// [`Self::bytes`] as text.
    pub fn text(self) -> Option<Cow<'a, str>> {
        self.bytes().map(strings::lossy)
    }

    pub fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.text()?.trim().parse().ok()
    }

    pub fn is(self, kind: Kind) -> bool {
        self.kind() == kind
    }

    pub fn is_true(self) -> bool {
        self.is(Kind::Bool) && self.raw().eq_ignore_ascii_case(b"true")
    }

    pub fn is_integer(self) -> bool {
        self.is(Kind::Number) && !self.raw().iter().any(|byte| b".eE".contains(byte))
    }

    /// An array's elements, or an object's properties with any duplicates.
    pub fn children(self) -> impl Iterator<Item = Value<'a>> {
        self.tree.siblings(self.source, self.index + 1..self.node().next)
    }

    /// An object's properties as a parser keeps them: of several with one key, the last.
    pub fn properties(self) -> Vec<Value<'a>> {
        let mut properties: Vec<_> = self.children().collect();
        let mut seen = rustc_hash::FxHashSet::default();
        seen.reserve(properties.len());
        properties.reverse();
        properties.retain(|property| seen.insert(property.exact_key()));
        properties.reverse();
        properties
    }

    /// The key, keeping apart those that differ only in what is not Unicode.
    pub fn exact_key(self) -> Cow<'a, [u8]> {
        match self.tree.decoded.get(self.entry as usize) {
            Some(decoded) => Cow::Borrowed(decoded.key.as_bytes()),
            None => strings::unquote(self.raw_key()),
        }
    }

    /// An object's property, also one that YAML's `<<` merges in.
    pub fn get(self, key: &str) -> Option<Value<'a>> {
        let named = |key: &str| {
            let children = self.children().filter(|_| self.is(Kind::Object));
            children.filter(|child| *child.exact_key() == *key.as_bytes()).last()
        };
        named(key).or_else(|| {
            let merged = named("<<").filter(|_| self.form() != Form::Json)?;
            match merged.kind() {
                Kind::Array => merged.children().find_map(|object| object.get(key)),
                _ => merged.get(key),
            }
        })
    }

    /// The value under a series of keys.
    pub fn at(self, keys: &[&str]) -> Option<Value<'a>> {
        keys.iter().try_fold(self, |value, key| value.get(key))
    }

    pub fn has(self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// A hash that is equal for values that parse alike, however they are spelt.
    pub fn meaning(self) -> u64 {
        let seed = self.kind() as u64;
        match self.kind() {
            Kind::Number => {
                // Adding zero turns -0 into 0.
                let number = self.number::<f64>().unwrap_or_default() + 0.0;
                xxh3_64_with_seed(&number.to_le_bytes(), seed)
            }
            Kind::Array => self
                .children()
                .fold(seed, |hash, child| xxh3_64_with_seed(&child.meaning().to_le_bytes(), hash)),
            Kind::Object => self.properties().into_iter().fold(seed, |hash, child| {
                hash.wrapping_add(xxh3_64_with_seed(&child.exact_key(), child.meaning()))
            }),
            _ => xxh3_64_with_seed(&self.bytes().unwrap_or_default(), seed),
        }
    }
}
