//! Writes round trips as an HTTP Archive (HAR 1.2), without credentials.

use base64::Engine;
use serde_json::{Value, json};

use super::client::{Header, Trip};
use super::secrets::{REDACTED, Secrets, is_harmless};
use crate::sequence::answer::header;

pub(super) fn archive(comment: &str, trips: &[Trip], given: &[Header], secrets: &Secrets) -> Value {
    let entries: Vec<_> = trips.iter().map(|trip| entry(trip, given, secrets)).collect();
    let creator = json!({ "name": "httpmut", "version": env!("CARGO_PKG_VERSION") });
    json!({ "log": { "version": "1.2", "creator": creator, "comment": comment, "entries": entries } })
}

fn entry(trip: &Trip, given: &[Header], secrets: &Secrets) -> Value {
    let milliseconds = trip.took.as_millis() as u64;
    json!({
        "startedDateTime": format!("{:.3}", trip.started),
        "time": milliseconds,
        "request": request(trip, given, secrets),
        "response": response(trip, secrets),
        "cache": {},
        "timings": { "send": 0, "wait": milliseconds, "receive": 0 },
    })
}

fn request(trip: &Trip, given: &[Header], secrets: &Secrets) -> Value {
    let request = &trip.request;
    let pair = |name: &str, value: &str| json!({ "name": secrets.scrub_text(name), "value": secrets.scrub_text(value) });
    let headers = request.headers.iter().map(|(name, value)| {
        match given.iter().any(|header| header.name == *name) && !is_harmless(name) {
            true => json!({ "name": name, "value": REDACTED }),
            false => pair(name, value),
        }
    });
    let body = request.body.as_deref().map(|body| secrets.scrub(body));
    let origin = &request.url[..url::Position::BeforePath];
    let mut har = json!({
        "method": request.method,
        "url": format!("{origin}{}", secrets.scrub_text(&request.url[url::Position::BeforePath..])),
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": headers.collect::<Value>(),
        "queryString": request.url.query_pairs().map(|(name, value)| pair(&name, &value)).collect::<Value>(),
        "headersSize": -1,
        "bodySize": body.as_ref().map_or(0, Vec::len),
    });
    if let Some(body) = body {
        let media = header(&request.headers, "content-type");
        har["postData"] = json!({ "mimeType": media, "text": String::from_utf8_lossy(&body) });
    }
    har
}

fn response(trip: &Trip, secrets: &Secrets) -> Value {
    let body = secrets.scrub(&trip.body);
    let headers = trip.headers.iter().map(|(name, value)| {
        let value = match name.as_str() {
            "content-length" if !body.is_empty() => body.len().to_string(),
            // A session cookie is as good as the credential that it was given for.
            "set-cookie" => {
                let (cookie, attributes) = value.split_at(value.find(';').unwrap_or(value.len()));
                let name = cookie.split_once('=').map_or("", |(name, _)| name);
                secrets.scrub_text(&format!("{name}={REDACTED}{attributes}"))
            }
            _ => secrets.scrub_text(value),
        };
        json!({ "name": name, "value": value })
    });
    let scrubbed = |name| secrets.scrub_text(header(&trip.headers, name).unwrap_or(""));
    let mut content = json!({ "size": body.len(), "mimeType": scrubbed("content-type") });
    match std::str::from_utf8(&body) {
        Ok(text) => content["text"] = text.into(),
        Err(_) => {
            content["text"] = base64::engine::general_purpose::STANDARD.encode(&body).into();
            content["encoding"] = "base64".into();
        }
    }
    json!({
        "status": trip.status.as_u16(),
        "statusText": trip.status.canonical_reason().unwrap_or(""),
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": headers.collect::<Value>(),
        "content": content,
        "redirectURL": scrubbed("location"),
        "headersSize": -1,
        "bodySize": body.len(),
    })
}
