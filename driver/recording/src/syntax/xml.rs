//! XML into a tree of spans, with the shape that it would have as JSON.
//!
//! An element that has only text is that text, and any other is an object of its attributes (`@name`),
//! its elements and its text (`#text`). Elements of one name in one parent are an array. A node's key
//! span covers its whole element or attribute. Entities that a document declares are never expanded.

use std::ops::Range;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use rustc_hash::FxHashMap;

use super::strings::trimmed;
use super::tree::{Form, Kind, Tree};
use super::{Flaw, MAX_DEPTH};

/// An element or an attribute.
#[derive(Default)]
struct Item {
    name: String,
    whole: Range<usize>,
    /// Where the text is, unless there is no end tag or there are elements inside.
    text: Option<Range<usize>>,
    members: Vec<Item>,
    has_elements: bool,
}

pub fn parse(source: &[u8]) -> Result<Tree, Flaw> {
    let text = std::str::from_utf8(source)
        .map_err(|error| Flaw::at(error.valid_up_to(), "it is not UTF-8"))?;
    let start = super::json::after_bom(source);
    let mut reader = Reader::from_str(&text[start..]);
    let mut open = vec![Item::default()];
    loop {
        let before = start + reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| Flaw::at(before, error.to_string()))?;
        let after = start + reader.buffer_position() as usize;
        let closed = match event {
            // An array takes a level of its own in the tree.
            Event::Start(_) if open.len() * 2 > MAX_DEPTH => return Err(Flaw::too_deep(before)),
            Event::Start(tag) => {
                open.push(Item { text: Some(after..after), ..element(&tag, text, before..after)? });
                continue;
            }
            Event::Empty(tag) => element(&tag, text, before..after)?,
            Event::End(_) if open.len() > 1 => {
                let mut item = open.pop().unwrap_or_default();
                item.whole.end = after;
                item.text = item
                    .text
                    .filter(|_| !item.has_elements)
                    .map(|inside| trimmed(source, inside.start..before));
                item
            }
            Event::Eof => break,
            _ => continue,
        };
        if let Some(parent) = open.last_mut() {
            parent.members.push(closed);
            parent.has_elements = true;
        }
    }
    match &mut open[..] {
        [document] if document.members.len() == 1 => {
            document.whole = document.members[0].whole.clone();
            let mut tree = Tree::default();
            add(&mut tree, text, document, "");
            Ok(tree)
        }
        _ => Err(Flaw::at(source.len(), "it is not one whole XML element")),
    }
}

fn element(tag: &BytesStart, text: &str, whole: Range<usize>) -> Result<Item, Flaw> {
    // The parser lends its slices from the text, so their addresses tell where they are.
    let offset = |part: &str| part.as_ptr() as usize - text.as_ptr() as usize;
    let mut members = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute.map_err(|error| Flaw::at(whole.start, error.to_string()))?;
        let (name, value) = (attribute.key.as_ref(), &*attribute.value);
        // A namespace is part of the names, and no value.
        if name != "xmlns" && !name.starts_with("xmlns:") {
            let value = offset(value)..offset(value) + value.len();
            let whole = offset(name) - 1..value.end + 1;
            members.push(Item {
                name: format!("@{name}"),
                whole,
                text: Some(value),
                ..Item::default()
            });
        }
    }
    Ok(Item { name: tag.name().as_ref().to_owned(), whole, members, ..Item::default() })
}

fn add(tree: &mut Tree, text: &str, item: &Item, key: &str) {
    if item.members.is_empty() {
        return match &item.text {
            Some(span) => {
                let value = decoded(&text[span.clone()]);
                tree.add_text(Form::Xml, (key, item.whole.clone()), (value, span.clone()))
            }
            None => {
                _ = tree.open(Form::Xml, Kind::Null, (key, item.whole.clone()), item.whole.clone())
            }
        };
    }
    let object = tree.open(Form::Xml, Kind::Object, (key, item.whole.clone()), item.whole.clone());
    let mut by_name: FxHashMap<&str, Vec<&Item>> = FxHashMap::default();
    item.members.iter().for_each(|member| by_name.entry(&member.name).or_default().push(member));
    for member in &item.members {
        match by_name.remove(&*member.name).as_deref() {
            None => {}
            Some(alike @ [first, .., last]) => {
                let span = first.whole.start..last.whole.end;
                let array = tree.open(Form::Xml, Kind::Array, (&member.name, span.clone()), span);
                alike.iter().for_each(|element| add(tree, text, element, ""));
                tree.close(array);
            }
            Some(_) => add(tree, text, member, &member.name),
        }
    }
    if let Some(span) = item.text.clone().filter(|span| !span.is_empty()) {
        tree.add_text(Form::Xml, ("#text", span.clone()), (decoded(&text[span.clone()]), span));
    }
    tree.close(object);
}

fn decoded(written: &str) -> String {
    match written.strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>")) {
        Some(literal) => literal.to_owned(),
        None => unescape(written).map_or(written.to_owned(), String::from),
    }
}

/// `text` as it can stand in an element or an attribute, in any charset.
pub fn escaped(text: &str) -> String {
    let escape = |letter: char| match letter {
        '<' | '>' | '&' | '"' | '\'' | '\t' | '\n' | '\r' | '\u{7f}'.. => {
            format!("&#{};", u32::from(letter))
        }
        // XML has no way to write the other control characters.
        '\0'..' ' => "?".to_owned(),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}
