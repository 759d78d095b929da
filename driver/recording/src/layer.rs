//! The reversible encodings between what is stored and what it says.

use std::io::{self, Write};

use regex::bytes::regex;

use super::allowance::Allowance;
use super::compression::Compression;
use super::syntax::json::{self, Syntax};
use super::syntax::{Flaw, Kind, strings};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Layer {
    Base64,
    Hex,
    /// A JSON array of strings, each a part of the bytes.
    Chunks(&'static Layer),
    /// A binary in Erlang's external term format.
    ErlangTerm,
    /// HTTP's chunked transfer coding, as `curl --raw` keeps it.
    Chunked,
    Compressed(Compression),
    Utf16 {
        big_endian: bool,
    },
    /// Text in a charset other than UTF-8 and UTF-16.
    Charset(&'static encoding_rs::Encoding),
    ZippedHar,
}

const ERLANG_BINARY: [u8; 2] = [131, 109];

impl Layer {
    /// None if `stored` is not in this encoding, whatever its recorder says.
    pub(super) fn decode(self, stored: &[u8], left: &Allowance) -> Result<Option<Vec<u8>>, Flaw> {
        Ok(match self {
            Self::Base64 => strings::from_base64(stored),
            Self::Hex => hex::decode(stored).ok(),
            Self::Chunks(inner) => json::parse(stored, Syntax::Strict).ok().and_then(|tree| {
                let list = tree.value(stored, 0);
                let chunks = list.children().map(|chunk| {
                    let text = chunk.bytes().filter(|_| chunk.is(Kind::String))?;
                    inner.decode(&text, left).ok()?
                });
                let bytes = chunks.collect::<Option<Vec<_>>>()?.concat();
                (list.is(Kind::Array) && !bytes.is_empty()).then_some(bytes)
            }),
            Self::ErlangTerm => {
                stored.strip_prefix(&ERLANG_BINARY).and_then(|term| term.get(4..)).map(Vec::from)
            }
            Self::Chunked => unchunk(stored),
            Self::Compressed(how) => match how.reader(stored) {
                Ok(reader) => left.read(reader)?,
                Err(_) => None,
            },
            Self::Charset(charset) => {
                let text = charset.decode_without_bom_handling_and_without_replacement(stored);
                // Some charsets have two spellings for one character, and the other one must not be lost.
                text.filter(|text| *charset.encode(text).0 == *stored)
                    .map(|text| text.into_owned().into_bytes())
            }
            Self::ZippedHar => super::zipped_har::unpack(stored, left)?,
            Self::Utf16 { big_endian } => {
                let encoding =
                    if big_endian { encoding_rs::UTF_16BE } else { encoding_rs::UTF_16LE };
                let text = encoding.decode_without_bom_handling_and_without_replacement(stored);
                text.map(|text| text.into_owned().into_bytes())
            }
        })
    }

    fn encode(self, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut out = Vec::new();
        match self {
            Self::Base64 => out = strings::to_base64(bytes),
            Self::Hex => out = hex::encode(bytes).into_bytes(),
            Self::Chunks(inner) => out = [b"[\"", &inner.encode(bytes)?[..], b"\"]"].concat(),
            Self::ErlangTerm => {
                out = [&ERLANG_BINARY[..], &(bytes.len() as u32).to_be_bytes(), bytes].concat();
            }
            Self::Chunked => {
                write!(out, "{:x}\r\n", bytes.len())?;
                out.extend_from_slice(bytes);
                out.extend_from_slice(b"\r\n0\r\n\r\n");
            }
            Self::Charset(charset) => {
                out = charset.encode(&String::from_utf8_lossy(bytes)).0.into()
            }
            Self::ZippedHar => out = super::zipped_har::pack(bytes)?,
            Self::Compressed(how) => out = how.compress(bytes)?,
            Self::Utf16 { big_endian } => {
                let order = if big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                out.extend(String::from_utf8_lossy(bytes).encode_utf16().flat_map(order));
            }
        }
        Ok(out)
    }

    /// The layer of `text` in the charset that `media`, its Content-Type, or else its XML declaration names.
    pub(super) fn of_charset(text: &[u8], media: &str) -> Option<Self> {
        let charset = regex!(r#"(?i-u)(?:;\s*charset|^<\?xml[^>]*encoding)\s*=\s*["']?([\w:.-]+)"#);
        let declaration = text.starts_with(b"<?xml").then(|| &text[..text.len().min(100)]);
        let name = charset.captures(media.as_bytes()).or_else(|| charset.captures(declaration?))?;
        match encoding_rs::Encoding::for_label_no_replacement(&name[1])? {
            charset if charset == encoding_rs::UTF_8 => None,
            // Servers and recorders often label UTF-8 wrongly, and other text is seldom valid as that.
            charset if charset == charset.output_encoding() => (std::str::from_utf8(text).is_err()
                || !charset.is_ascii_compatible())
            .then_some(Self::Charset(charset)),
            // JSON and XML in UTF-16 have zero bytes, which text that a recorder has decoded lacks.
            charset => text
                .contains(&0)
                .then_some(Self::Utf16 { big_endian: charset == encoding_rs::UTF_16BE }),
        }
    }

    /// The layer that the first bytes announce. Brotli and bare deflate have no signature, so for
    /// them `coding`, the Content-Encoding header, is believed if they then decode.
    fn announced(bytes: &[u8], coding: &str) -> Option<Self> {
        let names = |name: &str| coding.split(',').any(|one| one.trim().eq_ignore_ascii_case(name));
        let is_json = || json::parse(bytes, Syntax::Strict).is_ok();
        match bytes {
            [0x1F, 0x8B, ..] => Some(Self::Compressed(Compression::Gzip)),
            [0x28, 0xB5, 0x2F, 0xFD, ..] => Some(Self::Compressed(Compression::Zstd)),
            [0xFF, 0xFE, ..] => Some(Self::Utf16 { big_endian: false }),
            [0xFE, 0xFF, ..] => Some(Self::Utf16 { big_endian: true }),
            _ if names("br") && !is_json() => Some(Self::Compressed(Compression::Brotli)),
            [a, b, ..] if a & 0x8F == 8 && u16::from_be_bytes([*a, *b]) % 31 == 0 => {
                Some(Self::Compressed(Compression::Zlib))
            }
            _ if names("deflate") && !is_json() => Some(Self::Compressed(Compression::Deflate)),
            _ => None,
        }
    }
}

/// Takes off every compression that `bytes` turn out to have, adding each to `layers`.
/// None if they have none.
pub(super) fn unpack(
    bytes: &[u8],
    coding: &str,
    left: &Allowance,
    layers: &mut Vec<Layer>,
) -> Result<Option<Vec<u8>>, Flaw> {
    let mut unpacked: Option<Vec<u8>> = None;
    // Bounded, since an archive can hold itself.
    for _ in 0..4 {
        let outer = unpacked.as_deref().unwrap_or(bytes);
        let Some(layer) = Layer::announced(outer, coding) else { break };
        let Some(inner) = layer.decode(outer, left)? else { break };
        layers.push(layer);
        unpacked = Some(inner);
    }
    Ok(unpacked)
}

/// Puts `layers`, outermost first, back on.
pub(super) fn pack(bytes: Vec<u8>, layers: &[Layer]) -> io::Result<Vec<u8>> {
    layers.iter().rev().try_fold(bytes, |bytes, layer| layer.encode(&bytes))
}

fn unchunk(mut rest: &[u8]) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let (line, after) = rest.split_at(memchr::memmem::find(rest, b"\r\n")? + 2);
        let size = usize::from_str_radix(std::str::from_utf8(line).ok()?.trim_end(), 16).ok()?;
        if size == 0 {
            return after.trim_ascii().is_empty().then_some(bytes);
        }
        bytes.extend_from_slice(after.get(..size)?);
        rest = after[size..].strip_prefix(b"\r\n")?;
    }
}
