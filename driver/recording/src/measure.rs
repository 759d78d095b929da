//! The forms of a body whose length or checksum a header may give.

use std::borrow::Cow;

use super::syntax::json::{self, Syntax};
use super::syntax::render::{Dialect, rendered};

/// What a recorded length or checksum is of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Measure {
    /// Bytes as they were sent, perhaps compressed.
    Wire,
    Decoded,
    /// Bytes without the line break that an editor has put at the end of the file.
    Trimmed,
    /// Bytes of the text in a charset.
    In(&'static encoding_rs::Encoding),
    /// Bytes of the JSON once the recorder has written it out again.
    Rendered(Dialect),
}

impl Measure {
    /// The bytes that are meant, for a body with this `text` that was sent as `wire`.
    pub(super) fn bytes<'a>(self, text: &'a [u8], wire: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        Some(match self {
            Self::Wire => wire.into(),
            Self::Decoded => text.into(),
            Self::Trimmed => text.trim_ascii_end().into(),
            Self::In(charset) => {
                charset.encode(&String::from_utf8_lossy(text)).0.into_owned().into()
            }
            Self::Rendered(dialect) => {
                rendered(json::parse(text, Syntax::Loose).ok()?.value(text, 0), dialect).into()
            }
        })
    }

    pub(super) fn of(self, text: &[u8], wire: &[u8]) -> Option<usize> {
        match self {
            // A character that the charset lacks takes one byte all the same.
            Self::In(charset) if charset.is_single_byte() => {
                Some(String::from_utf8_lossy(text).chars().count())
            }
            _ => self.bytes(text, wire).map(|bytes| bytes.len()),
        }
    }
}
