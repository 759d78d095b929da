//! String literals, to text and back.

use std::borrow::Cow;
use std::io::Write;
use std::ops::Range;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

pub fn lossy(bytes: Cow<'_, [u8]>) -> Cow<'_, str> {
    match bytes {
        Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
        Cow::Owned(bytes) => Cow::Owned(
            String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
        ),
    }
}

/// `span` without the white space at its ends.
pub(crate) fn trimmed(text: &[u8], span: Range<usize>) -> Range<usize> {
    let start = span.end - text[span.clone()].trim_ascii_start().len();
    start..start + text[span].trim_ascii().len()
}

/// The contents of a JSON literal that the parser has accepted. Other tokens are their own text.
pub fn unquote(literal: &[u8]) -> Cow<'_, [u8]> {
    let [b'"' | b'\'', inside @ .., _] = literal else { return Cow::Borrowed(literal) };
    let mut rest = inside;
    let mut text = Vec::new();
    while let Some(backslash) = memchr::memchr(b'\\', rest) {
        text.reserve(rest.len());
        text.extend_from_slice(&rest[..backslash]);
        rest = &rest[backslash..];
        rest = &rest[unescape(rest, &mut text)..];
    }
    if text.is_empty() {
        return Cow::Borrowed(inside);
    }
    text.extend_from_slice(rest);
    Cow::Owned(text)
}

/// Appends what the escape at the start of `rest` stands for, and returns the escape's length.
/// A lone surrogate takes the three bytes that its number would have in UTF-8.
pub(crate) fn unescape(rest: &[u8], text: &mut Vec<u8>) -> usize {
    let unit = |at: usize| {
        let digits = rest.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u32::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
    };
    let Some(first) = unit(0) else {
        text.push(match rest[1] {
            b'b' => 8,
            b'f' => 12,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            other => other,
        });
        return 2;
    };
    let (code, length) = match (first, unit(6)) {
        (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => {
            (0x10000 + ((first - 0xD800) << 10) + (low - 0xDC00), 12)
        }
        _ => (first, 6),
    };
    match char::from_u32(code) {
        Some(letter) => text.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes()),
        None => text.extend([0xED, 0x80 | (code >> 6 & 0x3F) as u8, 0x80 | (code & 0x3F) as u8]),
    }
    length
}

/// What becomes of characters outside ASCII.
#[derive(Clone, Copy, PartialEq)]
pub enum Escapes {
    /// Left as they are.
    Few,
    /// JSON's UTF-16 escapes, which survive any charset.
    Json,
    /// YAML's, which has no surrogate pairs.
    Yaml,
}

/// Appends `text` as the inside of a double-quoted literal.
pub fn escape(text: &[u8], escapes: Escapes, out: &mut Vec<u8>) {
    let is_plain = |byte: u8| match byte {
        b'"' | b'\\' | ..0x20 => false,
        0x7F.. => escapes == Escapes::Few,
        _ => true,
    };
    let text = String::from_utf8_lossy(text);
    let mut rest = &*text;
    while let Some(at) = rest.bytes().position(|byte| !is_plain(byte)) {
        out.extend_from_slice(&rest.as_bytes()[..at]);
        let mut letters = rest[at..].chars();
        // Writing to a vector cannot fail.
        let _ = match letters.next().unwrap_or_default() {
            '"' => out.write_all(b"\\\""),
            '\\' => out.write_all(b"\\\\"),
            '\n' => out.write_all(b"\\n"),
            '\r' => out.write_all(b"\\r"),
            '\t' => out.write_all(b"\\t"),
            '\u{8}' => out.write_all(b"\\b"),
            '\u{c}' => out.write_all(b"\\f"),
            wide @ '\u{10000}'.. if escapes == Escapes::Yaml => {
                write!(out, "\\U{:08x}", u32::from(wide))
            }
            other => (other.encode_utf16(&mut [0; 2]).iter())
                .try_for_each(|unit| write!(out, "\\u{unit:04x}")),
        };
        rest = letters.as_str();
    }
    out.extend_from_slice(rest.as_bytes());
}

pub fn push_quoted(text: &[u8], escapes: Escapes, out: &mut Vec<u8>) {
    out.reserve(text.len() + 2);
    out.push(b'"');
    escape(text, escapes, out);
    out.push(b'"');
}

pub fn quoted(text: impl AsRef<[u8]>, escapes: Escapes) -> Vec<u8> {
    let mut out = Vec::new();
    push_quoted(text.as_ref(), escapes, &mut out);
    out
}

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// Decodes base64, which recorders wrap in lines.
pub fn from_base64(text: &[u8]) -> Option<Vec<u8>> {
    BASE64.decode(text).ok().or_else(|| {
        let lines: Vec<_> = text.split(u8::is_ascii_whitespace).collect();
        BASE64.decode(lines.concat()).ok()
    })
}

pub fn to_base64(bytes: &[u8]) -> Vec<u8> {
    BASE64.encode(bytes).into_bytes()
}
