//! Writes the parts of an HTTP Archive (HAR 1.2).

use serde_json::{Value, json};

use super::header;
use super::syntax::strings::to_base64;

pub const VERSION: &str = "1.2";

pub fn creator() -> Value {
    json!({ "name": "httpmut", "version": env!("CARGO_PKG_VERSION") })
}

/// All the time that a round trip took counts as waiting.
pub fn entry(
    started: jiff::Timestamp,
    milliseconds: u64,
    request: Value,
    response: Value,
) -> Value {
    let mut entry = json!({
        "startedDateTime": format!("{started:.3}"),
        "time": milliseconds,
        "cache": {},
        "timings": { "send": 0, "wait": milliseconds, "receive": 0 },
    });
    (entry["request"], entry["response"]) = (request, response);
    entry
}

pub struct Request<'a, T> {
    pub method: &'a str,
    pub url: &'a str,
    pub headers: &'a [(String, String)],
    pub query: &'a [(T, T)],
    pub body: Option<&'a [u8]>,
}

impl<T: AsRef<str>> From<Request<'_, T>> for Value {
    fn from(Request { method, url, headers, query, body }: Request<T>) -> Self {
        let mut request = json!({
            "method": method,
            "url": url,
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": pairs(headers),
            "queryString": pairs(query),
            "headersSize": -1,
            "bodySize": body.map_or(0, <[u8]>::len),
        });
        if let Some(body) = body {
            let media = header(headers, "content-type").unwrap_or_default();
            request["postData"] =
                json!({ "mimeType": media, "text": String::from_utf8_lossy(body) });
        }
        request
    }
}

pub struct Response<'a, T> {
    pub status: u16,
    pub reason: &'a str,
    pub headers: &'a [(T, T)],
    /// The media type, if no header states one.
    pub implied_media: &'a str,
    /// Without any compression.
    pub body: Vec<u8>,
    /// The bytes that were received, where that is known.
    pub received: Option<usize>,
}

impl<T: AsRef<str>> From<Response<'_, T>> for Value {
    fn from(given: Response<T>) -> Self {
        let Response { status, reason, headers, implied_media, body, received } = given;
        let media = header(headers, "content-type").unwrap_or(implied_media);
        let mut content = json!({ "size": body.len(), "mimeType": media });
        content["text"] = match String::from_utf8(body) {
            Ok(text) => text.into(),
            Err(binary) => {
                content["encoding"] = "base64".into();
                String::from_utf8_lossy(&to_base64(binary.as_bytes())).into()
            }
        };
        let mut response = json!({
            "status": status,
            "statusText": reason,
            "httpVersion": "HTTP/1.1",
            "cookies": [],
            "headers": pairs(headers),
            "redirectURL": header(headers, "location").unwrap_or_default(),
            "headersSize": -1,
            "bodySize": received.map_or(-1, |bytes| bytes as i64),
        });
        // Not inside the macro, which would copy the body.
        response["content"] = content;
        response
    }
}

fn pairs<T: AsRef<str>>(pairs: &[(T, T)]) -> Value {
    let pair = |(name, value): &(T, T)| json!({ "name": name.as_ref(), "value": value.as_ref() });
    pairs.iter().map(pair).collect()
}
