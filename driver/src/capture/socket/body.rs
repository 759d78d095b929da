//! Finds the end of an HTTP/1 body in a stream of bytes, and the data in its chunks.

use std::mem::take;

/// A chunk's size line or a trailer is never this long in HTTP.
const LONGEST_LINE: usize = 64 << 10;

/// How a message says where its body ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Length {
    Bytes(u64),
    Chunked,
    UntilClose,
}

/// The bytes are not HTTP/1.
pub(super) struct Malformed;

impl Length {
    /// What the headers say, if they say anything.
    pub(super) fn of(headers: &[(String, String)]) -> Result<Option<Self>, Malformed> {
        // A header on several lines is one list, as if the lines were joined by commas.
        let items = |name: &'static str| {
            let lines = headers.iter().filter(move |(other, _)| other.eq_ignore_ascii_case(name));
            lines.flat_map(|(_, value)| value.split(',')).map(str::trim)
        };
        if let Some(coding) = items("transfer-encoding").rfind(|coding| !coding.is_empty()) {
            let is_chunked = coding.eq_ignore_ascii_case("chunked");
            return Ok(Some(if is_chunked { Self::Chunked } else { Self::UntilClose }));
        }
        // A length may be repeated, but not contradicted.
        let mut lengths = items("content-length").map(|length| length.parse().ok());
        match lengths.next() {
            None => Ok(None),
            Some(Some(first)) if lengths.all(|other| other == Some(first)) => {
                Ok(Some(Self::Bytes(first)))
            }
            Some(_) => Err(Malformed),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Expected {
    Data(u64),
    /// The line break after a chunk's data.
    EndOfChunk,
    Size,
    Trailer,
    Nothing,
}

pub(super) struct BodyReader {
    pub length: Length,
    expected: Expected,
    line: Vec<u8>,
    /// The last chunk and the trailers, as they were sent.
    pub ending: Vec<u8>,
}

impl BodyReader {
    pub(super) fn new(length: Length) -> Self {
        let expected = match length {
            Length::Bytes(0) => Expected::Nothing,
            Length::Bytes(count) => Expected::Data(count),
            Length::Chunked => Expected::Size,
            Length::UntilClose => Expected::Data(u64::MAX),
        };
        Self { length, expected, line: Vec::new(), ending: Vec::new() }
    }

    pub(super) fn is_done(&self) -> bool {
        self.expected == Expected::Nothing
    }

    /// Takes from the start of `input` what belongs to the body, and adds its data to `data`.
    pub(super) fn read(&mut self, input: &mut &[u8], data: &mut Vec<u8>) -> Result<(), Malformed> {
        while !input.is_empty() && !self.is_done() {
            if let Expected::Data(left) = self.expected {
                let (taken, rest) = input.split_at(left.min(input.len() as u64) as usize);
                data.extend(taken);
                *input = rest;
                self.expected = match left - taken.len() as u64 {
                    0 if self.length == Length::Chunked => Expected::EndOfChunk,
                    0 => Expected::Nothing,
                    left => Expected::Data(left),
                };
                continue;
            }
            let length = memchr::memchr(b'\n', input).map_or(input.len(), |end| end + 1);
            self.line.extend(&input[..length]);
            *input = &input[length..];
            if self.line.ends_with(b"\n") {
                let line = take(&mut self.line);
                self.expected = self.after_line(&line)?;
            } else if self.line.len() > LONGEST_LINE {
                return Err(Malformed);
            }
        }
        Ok(())
    }

    fn after_line(&mut self, line: &[u8]) -> Result<Expected, Malformed> {
        let is_blank = line.trim_ascii().is_empty();
        let next = match (self.expected, httparse::parse_chunk_size(line)) {
            (Expected::EndOfChunk, _) if is_blank => return Ok(Expected::Size),
            (Expected::Size, Ok(httparse::Status::Complete((_, size @ 1..)))) => {
                return Ok(Expected::Data(size));
            }
            (Expected::Size, Ok(httparse::Status::Complete(_))) => Expected::Trailer,
            (Expected::Trailer, _) if is_blank => Expected::Nothing,
            (Expected::Trailer, _) => Expected::Trailer,
            _ => return Err(Malformed),
        };
        self.ending.extend(line);
        Ok(next)
    }
}
