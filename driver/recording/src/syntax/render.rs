//! A value written out again on one line.

use super::strings::Escapes;
use super::tree::{Form, Kind, Value};

/// Whose spelling to follow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    /// Strict JSON without spaces, with strings and numbers spelt as they were.
    Compact,
    /// What `JSON.stringify` writes.
    JavaScript,
    /// What Python's `json.dumps` writes.
    Python,
    /// YAML's flow style.
    Yaml,
}

pub fn rendered(value: Value, dialect: Dialect) -> Vec<u8> {
    let mut out = Vec::with_capacity(value.span().len());
    render(value, dialect, &mut out);
    out
}

/// [`Dialect::Compact`] as text.
pub fn compact(value: Value) -> String {
    super::strings::lossy(rendered(value, Dialect::Compact).into()).into_owned()
}

/// JSON on one line, with all but ASCII escaped.
pub fn ascii(value: Value) -> Vec<u8> {
    rendered(value, Dialect::Python)
}

pub fn render(value: Value, dialect: Dialect, out: &mut Vec<u8>) {
    let space: &[u8] = if matches!(dialect, Dialect::Python | Dialect::Yaml) { b" " } else { b"" };
    let is_json = value.form() == Form::Json;
    match value.kind() {
        Kind::Null => out.extend_from_slice(b"null"),
        Kind::Bool => out.extend_from_slice(if value.is_true() { b"true" } else { b"false" }),
        Kind::Number => number(value, dialect, out),
        Kind::String if is_json && can_keep(value.raw(), dialect) => {
            out.extend_from_slice(value.raw());
        }
        Kind::String => string(&value.bytes().unwrap_or_default(), dialect, out),
        Kind::Array | Kind::Object => {
            let is_object = value.is(Kind::Object);
            out.push(if is_object { b'{' } else { b'[' });
            for (position, child) in value.children().enumerate() {
                if position > 0 {
                    out.push(b',');
                    out.extend_from_slice(space);
                }
                if is_object {
                    match is_json && can_keep(child.raw_key(), dialect) {
                        true => out.extend_from_slice(child.raw_key()),
                        false => string(&child.exact_key(), dialect, out),
                    }
                    out.push(b':');
                    out.extend_from_slice(space);
                }
                render(child, dialect, out);
            }
            out.push(if is_object { b'}' } else { b']' });
        }
    }
}

/// Whether a literal is strict JSON as it stands.
fn can_keep(literal: &[u8], dialect: Dialect) -> bool {
    dialect == Dialect::Compact
        && literal.starts_with(b"\"")
        && std::str::from_utf8(literal).is_ok_and(|literal| !literal.contains("\\'"))
}

fn string(text: &[u8], dialect: Dialect, out: &mut Vec<u8>) {
    let escapes = match dialect {
        Dialect::Compact | Dialect::JavaScript => Escapes::Few,
        Dialect::Python => Escapes::Json,
        Dialect::Yaml => Escapes::Yaml,
    };
    out.push(b'"');
    let mut rest = text;
    // `unescape` stores a lone surrogate as these three bytes, which are not UTF-8.
    while let Some(at) = rest.windows(3).position(|three| three[0] == 0xED && three[1] >= 0xA0) {
        let unit = 0xD000 | u32::from(rest[at + 1] & 0x3F) << 6 | u32::from(rest[at + 2] & 0x3F);
        super::strings::escape(&rest[..at], escapes, out);
        out.extend_from_slice(format!("\\u{unit:04x}").as_bytes());
        rest = &rest[at + 3..];
    }
    super::strings::escape(rest, escapes, out);
    out.push(b'"');
}

fn number(value: Value, dialect: Dialect, out: &mut Vec<u8>) {
    let float = value.number::<f64>().unwrap_or_default();
    let scientific = |digits: usize| {
        let text = format!("{float:e}");
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        format!("{mantissa}e{:+0width$}", exponent.parse().unwrap_or(0), width = digits + 1)
    };
    let is_within = |low: f64, high: f64| float == 0.0 || (low..high).contains(&float.abs());
    let text = match dialect {
        Dialect::JavaScript if is_within(1e-6, 1e21) => format!("{}", float + 0.0),
        Dialect::JavaScript => scientific(1),
        Dialect::Python if !value.is_integer() && is_within(1e-4, 1e16) => format!("{float:?}"),
        Dialect::Python if !value.is_integer() => scientific(2),
        _ => return out.extend_from_slice(value.raw()),
    };
    out.extend_from_slice(text.as_bytes());
}

/// Writes a line for each element and property. Commas are left out, so that a diff shows only
/// the lines that change in meaning.
pub fn indented(value: Value, depth: usize, out: &mut Vec<u8>) {
    if value.children().next().is_none() {
        return render(value, Dialect::Compact, out);
    }
    let new_line = |depth: usize, out: &mut Vec<u8>| {
        out.push(b'\n');
        out.resize(out.len() + 2 * depth, b' ');
    };
    let is_object = value.is(Kind::Object);
    out.push(if is_object { b'{' } else { b'[' });
    for child in value.children() {
        new_line(depth + 1, out);
        if is_object {
            string(&child.exact_key(), Dialect::Compact, out);
            out.extend_from_slice(b": ");
        }
        indented(child, depth + 1, out);
    }
    new_line(depth, out);
    out.push(if is_object { b'}' } else { b']' });
}
