//! A URL-encoded form into a tree of spans: one object, with a property for each field.

use url::form_urlencoded;

use super::tree::{Form, Kind, Tree};

/// None unless the text is fields, each with a name and a value.
pub fn parse(source: &[u8]) -> Option<Tree> {
    let source = source.trim_ascii_end();
    if source.iter().any(u8::is_ascii_whitespace) {
        return None;
    }
    let (mut tree, mut start) = (Tree::default(), 0);
    let root = tree.open(Form::UrlEncoded, Kind::Object, ("", 0..0), 0..source.len());
    for field in source.split(|byte| *byte == b'&') {
        let (equals, end) = (start + memchr::memchr(b'=', field)?, start + field.len());
        let (name, value) = form_urlencoded::parse(field).next()?;
        tree.add_text(Form::UrlEncoded, (&name, start..equals), (value.into(), equals + 1..end));
        start = end + 1;
    }
    tree.close(root);
    Some(tree)
}

pub fn escaped(text: &str) -> String {
    form_urlencoded::byte_serialize(text.as_bytes()).collect()
}
