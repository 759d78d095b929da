//! Reads the heads of HTTP/1 messages, and writes that of a changed response.

use httparse::{EMPTY_HEADER, ParserConfig, Status};

use super::body::Malformed;
use crate::capture::delivery::HeadChanges;
use crate::recording::{Request, header, reason};

const MOST_HEADERS: usize = 512;
const LONGEST_HEAD: usize = 1 << 20;

/// A head and its length in bytes, or none if more bytes are needed.
type Parsed<T> = Result<Option<(T, usize)>, Malformed>;

pub(super) fn parse_request(bytes: &[u8]) -> Parsed<Request> {
    let mut headers = [EMPTY_HEADER; MOST_HEADERS];
    let mut parsed = httparse::Request::new(&mut headers);
    let Some(length) = length_of(parsed.parse(bytes), bytes)? else { return Ok(None) };
    let (target, headers) = (parsed.path.unwrap_or_default(), pairs(parsed.headers));
    let url = match target.starts_with('/') {
        true => format!("http://{}{target}", header(&headers, "host").unwrap_or("localhost")),
        false => target.to_owned(),
    };
    let method = parsed.method.unwrap_or_default().to_ascii_uppercase();
    Ok(Some((Request { method, url, headers, body: String::new() }, length)))
}

pub(super) struct ResponseHead {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    /// The status line, a line for each header and the blank line, as they are to be sent.
    lines: Vec<Vec<u8>>,
}

impl ResponseHead {
    pub(super) fn parse(bytes: &[u8]) -> Parsed<Self> {
        let mut headers = [EMPTY_HEADER; MOST_HEADERS];
        let mut parsed = httparse::Response::new(&mut headers);
        let mut config = ParserConfig::default();
        config.allow_spaces_after_header_name_in_responses(true);
        config.allow_obsolete_multiline_headers_in_responses(true);
        let status = config.parse_response(&mut parsed, bytes);
        let Some(length) = length_of(status, bytes)? else { return Ok(None) };
        let head = Self {
            status: parsed.code.unwrap_or_default(),
            headers: pairs(parsed.headers),
            lines: lines_of(bytes[..length].trim_ascii_start()),
        };
        Ok(Some((head, length)))
    }

    /// Makes the changes in what is sent. `status` and `headers` stay as they arrived.
    pub(super) fn change(&mut self, changes: &HeadChanges) {
        if let Some(status) = changes.status {
            let version = String::from_utf8_lossy(&self.lines[0][.."HTTP/1.1".len()]);
            self.lines[0] = format!("{version} {status} {}\r\n", reason(status)).into();
        }
        for (position, value) in &changes.headers {
            self.set_at(*position, value.as_deref());
        }
        changes.added.iter().for_each(|(name, value)| self.add(name, value));
    }

    /// Gives every header of that name a value or, with none, removes it.
    pub(super) fn set(&mut self, name: &str, value: Option<&str>) {
        for position in 0..self.headers.len() {
            if self.headers[position].0.eq_ignore_ascii_case(name) {
                self.set_at(position, value);
            }
        }
    }

    fn set_at(&mut self, position: usize, value: Option<&str>) {
        let line = value.map(|value| format!("{}: {value}\r\n", self.headers[position].0));
        self.lines[1 + position] = line.unwrap_or_default().into();
    }

    pub(super) fn add(&mut self, name: &str, value: &str) {
        self.lines.insert(self.lines.len() - 1, format!("{name}: {value}\r\n").into());
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        self.lines.concat()
    }
}

/// A line that starts with white space continues the header before it, and stays with that.
fn lines_of(head: &[u8]) -> Vec<Vec<u8>> {
    let mut lines = Vec::<Vec<u8>>::new();
    for line in head.split_inclusive(|byte| *byte == b'\n') {
        match (line, lines.last_mut()) {
            ([b' ' | b'\t', ..], Some(last)) => last.extend(line),
            _ => lines.push(line.into()),
        }
    }
    lines
}

fn length_of(status: httparse::Result<usize>, bytes: &[u8]) -> Result<Option<usize>, Malformed> {
    match status {
        Ok(Status::Complete(length)) => Ok(Some(length)),
        Ok(Status::Partial) if bytes.len() < LONGEST_HEAD => Ok(None),
        _ => Err(Malformed),
    }
}

fn pairs(headers: &[httparse::Header]) -> Vec<(String, String)> {
    let pair = |header: &httparse::Header| {
        let value = String::from_utf8_lossy(header.value);
        let unfolded = Vec::from_iter(value.lines().map(str::trim)).join(" ");
        (header.name.to_owned(), unfolded)
    };
    headers.iter().map(pair).collect()
}
