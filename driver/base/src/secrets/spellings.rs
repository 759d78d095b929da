//! Finds values in a text, also where they are escaped or encoded.
//!
//! Escapes are undone one layer after another, and the text is searched after each. Base64 is not
//! decoded: the search has the value's encodings.

use std::ops::Range;

use aho_corasick::AhoCorasick;
use base64::prelude::*;

/// Shorter values are found only as whole words, and not in Base64, or ordinary data would match.
const DISTINCTIVE: usize = 8;
/// The automaton has only so many of the last bytes of each form, which keeps it small. Tokens of
/// one kind differ most at their end.
const ANCHOR: usize = 12;

/// Reads the escape at the start of a text. It gives the escape's length, and the bytes that it stands for.
type Unescape = fn(&[u8]) -> Option<(usize, Vec<u8>)>;

/// The layers, outermost first, each with the byte that starts its escapes. A cassette has JSON in a
/// string, that JSON may have JSON or a URL in a string, and a URL may have a URL or JSON in it.
const LAYERS: [(u8, Unescape); 10] = [
    (0, |_| Some((1, Vec::new()))),
    (b'\'', |text| text.starts_with(b"''").then(|| (2, b"'".to_vec()))),
    (b'\\', backslash),
    (b'\\', backslash),
    (b'\\', backslash),
    (b'&', entity),
    (b'~', tilde),
    (b'%', percent),
    (b'%', percent),
    (b'\\', backslash),
];

pub struct Finder {
    anchors: AhoCorasick,
    forms: Vec<Form>,
}

/// One way to write a value.
struct Form {
    bytes: Vec<u8>,
    value: usize,
    is_whole_word: bool,
    /// For Base64, how many characters before and after `bytes` mix the value with its neighbours.
    mixed: Option<(usize, usize)>,
}

#[derive(Clone, Debug)]
pub struct Found {
    pub span: Range<usize>,
    /// The position of the value among those that were looked for.
    pub value: usize,
}

impl Finder {
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let values = values.into_iter().enumerate().filter(|(_, text)| !text.is_empty());
        let forms = Vec::from_iter(values.flat_map(|(value, text)| forms(value, text)));
        let anchors =
            forms.iter().map(|form| &form.bytes[form.bytes.len().saturating_sub(ANCHOR)..]);
        let anchors = AhoCorasick::builder().ascii_case_insensitive(true).build(anchors);
        Self { anchors: anchors.expect("the anchors are short"), forms }
    }

    /// The places in order, in upper or lower case. Those that overlap become one.
    pub fn find(&self, text: &[u8]) -> Vec<Found> {
        if self.forms.is_empty() {
            return Vec::new();
        }
        let (mut all, mut layers) = (self.find_literally(text), Vec::<Unescaped>::new());
        for (mark, unescape) in LAYERS {
            let outer = layers.last().map_or(text, |layer| &layer.text);
            let Some(layer) = Unescaped::of(outer, mark, unescape) else { continue };
            let found = self.find_literally(&layer.text);
            layers.push(layer);
            let in_text = |at| layers.iter().rfold(at, |at, layer| layer.outer_offset(at));
            all.extend(found.into_iter().map(|Found { span, value }| Found {
                span: in_text(span.start)..in_text(span.end),
                value,
            }));
        }
        all.sort_by_key(|found| (found.span.start, std::cmp::Reverse(found.span.end)));
        all.dedup_by(|later, first| {
            let overlaps = later.span.start < first.span.end;
            if overlaps {
                first.span.end = first.span.end.max(later.span.end);
            }
            overlaps
        });
        all
    }

    fn find_literally(&self, text: &[u8]) -> Vec<Found> {
        let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        let is_base64 = |byte: &&u8| byte.is_ascii_alphanumeric() || b"+/-_".contains(byte);
        let check = |anchor: aho_corasick::Match| {
            let form = &self.forms[anchor.pattern()];
            let mut span = anchor.end().checked_sub(form.bytes.len())?..anchor.end();
            let (before, after) = (&text[..span.start], &text[span.end..]);
            let is_inside_word =
                || before.last().is_some_and(is_in_word) || after.first().is_some_and(is_in_word);
            if !text[span.clone()].eq_ignore_ascii_case(&form.bytes)
                || (form.is_whole_word && is_inside_word())
            {
                return None;
            }
            if let Some((leading, trailing)) = form.mixed {
                span.start -= before.iter().rev().take(leading).filter(is_base64).count();
                span.end += after.iter().take(trailing).filter(is_base64).count();
                span.end += text[span.end..].iter().take_while(|byte| **byte == b'=').count();
            }
            Some(Found { span, value: form.value })
        };
        self.anchors.find_overlapping_iter(text).filter_map(check).collect()
    }
}

/// `text` with what `new` gives in place of each of the places that were `found` in it.
pub fn replace(text: &[u8], found: &[Found], mut new: impl FnMut(&Found) -> String) -> Vec<u8> {
    let (mut replaced, mut copied) = (Vec::with_capacity(text.len()), 0);
    for one in found {
        replaced.extend(&text[copied..one.span.start]);
        replaced.extend(new(one).bytes());
        copied = one.span.end;
    }
    replaced.extend(&text[copied..]);
    replaced
}

fn forms(value: usize, text: &str) -> Vec<Form> {
    let is_whole_word = text.len() < DISTINCTIVE || text.bytes().all(|byte| byte.is_ascii_digit());
    // A form writes a space as a plus.
    let mut literal = vec![text.to_owned(), text.replace(' ', "+")];
    literal.dedup();
    let plain = |text: String| Form { bytes: text.into(), value, is_whole_word, mixed: None };
    let mut forms = Vec::from_iter(literal.into_iter().map(plain));
    // Base64 takes three bytes at a time, so the value may start at any of three offsets in a group.
    for offset in (0..3).filter(|_| text.len() >= DISTINCTIVE) {
        let bytes = [&[0; 2][..offset], text.as_bytes()].concat();
        let (first_bit, end_bit) = (offset * 8, bytes.len() * 8);
        let mixed = Some((usize::from(offset > 0), usize::from(!end_bit.is_multiple_of(6))));
        let mut own = Vec::from([BASE64_STANDARD, BASE64_URL_SAFE].map(|alphabet| {
            alphabet.encode(&bytes).as_bytes()[first_bit.div_ceil(6)..end_bit / 6].to_vec()
        }));
        own.dedup();
        forms.extend(own.into_iter().map(|bytes| Form {
            bytes,
            value,
            is_whole_word: false,
            mixed,
        }));
    }
    forms
}

/// A text without one layer of escapes.
struct Unescaped {
    text: Vec<u8>,
    /// For each escape, the offset after it here and in the outer text.
    ends: Vec<(usize, usize)>,
}

impl Unescaped {
    /// None if `outer` has no such escape.
    fn of(outer: &[u8], mark: u8, unescape: Unescape) -> Option<Self> {
        let (mut text, mut ends, mut copied) = (Vec::new(), Vec::new(), 0);
        for at in memchr::memchr_iter(mark, outer) {
            if at >= copied
                && let Some((length, bytes)) = unescape(&outer[at..])
            {
                text.extend(&outer[copied..at]);
                text.extend(bytes);
                copied = at + length;
                ends.push((text.len(), copied));
            }
        }
        (copied > 0).then(|| {
            text.extend(&outer[copied..]);
            Self { text, ends }
        })
    }

    fn outer_offset(&self, at: usize) -> usize {
        let before = &self.ends[..self.ends.partition_point(|(end, _)| *end <= at)];
        before.last().map_or(at, |(end, outer_end)| outer_end + at - end)
    }
}

fn number(digits: Option<&[u8]>, radix: u32) -> Option<u32> {
    let digit = |sum: u32, byte: &u8| {
        sum.checked_mul(radix)?.checked_add(char::from(*byte).to_digit(radix)?)
    };
    digits?.iter().try_fold(0, digit)
}

fn utf8(code: u32) -> Option<Vec<u8>> {
    Some(char::from_u32(code)?.to_string().into())
}

/// An escape of JSON, YAML, Python or JavaScript.
fn backslash(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    Some(match *text.get(1)? {
        b'u' => match number(text.get(2..6), 16)? {
            high @ 0xD800..0xDC00 => {
                let low = number(text.get(8..12), 16)?;
                (12, utf8(0x10000 + ((high & 0x3FF) << 10 | low & 0x3FF))?)
            }
            code => (6, utf8(code)?),
        },
        b'x' => (4, utf8(number(text.get(2..4), 16)?)?),
        b'n' => (2, vec![b'\n']),
        b'r' => (2, vec![b'\r']),
        b't' => (2, vec![b'\t']),
        // YAML folds a long line so.
        b'\n' => (text.len() - text[2..].trim_ascii_start().len(), Vec::new()),
        byte if byte.is_ascii_punctuation() || byte == b' ' => (2, vec![byte]),
        _ => return None,
    })
}

fn percent(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    Some((3, vec![number(text.get(1..3), 16)? as u8]))
}

/// An escape of a JSON pointer.
fn tilde(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    Some((2, vec![*b"~/".get(number(text.get(1..2), 2)? as usize)?]))
}

/// An escape of XML or HTML.
fn entity(text: &[u8]) -> Option<(usize, Vec<u8>)> {
    let end = text.iter().take(12).position(|byte| *byte == b';')?;
    let bytes = match &text[1..end] {
        [b'#', b'x' | b'X', digits @ ..] => utf8(number(Some(digits), 16)?)?,
        [b'#', digits @ ..] => utf8(number(Some(digits), 10)?)?,
        name => quick_xml::escape::resolve_xml_entity(std::str::from_utf8(name).ok()?)?.into(),
    };
    Some((end + 1, bytes))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hidden(value: &str, text: &str) -> String {
        let found = Finder::new([value]).find(text.as_bytes());
        String::from_utf8(replace(text.as_bytes(), &found, |_| "_".into())).unwrap()
    }

    #[test]
    fn a_value_is_found_however_it_is_spelt() {
        for spelt in [
            r#"p/4 "é"&s"#,
            r#"P/4 "é"&S"#,
            r#"p\/4 \"\u00e9\"&s"#,
            r#"p/4 \\\"\\u00E9\\\"\\u0026s"#,
            r#"p~14 "é"&s"#,
            "p%2F4+%22%c3%a9%22%26s",
            "p/4%2520%2522%25C3%25A9%2522%2526s",
            "p&#x2F;4 &quot;&#233;&quot;&amp;s",
        ] {
            let text = format!(r"%41\n<{spelt}>%42");
            assert_eq!(hidden(r#"p/4 "é"&s"#, &text), r"%41\n<_>%42", "{spelt}");
        }
    }

    #[test]
    fn a_value_is_found_in_base64_after_any_prefix() {
        for (user, left) in [("a:", "YT_"), ("an:", "YW46_"), ("ann:", "YW5uO_")] {
            let encoded = BASE64_STANDARD.encode(format!("{user}open-sesame"));
            assert_eq!(hidden("open-sesame", &encoded), left);
        }
    }
}
