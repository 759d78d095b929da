//! Round trips as an HTTP Archive, without credentials.

use httpmut_recording::archive;
use serde_json::{Value, json};
use url::Position::BeforePath;

use super::client::{Header, Request, Trip};
use super::secrets::{REDACTED, Secrets, is_harmless};

pub(super) fn archive(comment: &str, trips: &[Trip], given: &[Header], secrets: &Secrets) -> Value {
    let entry = |trip: &Trip| {
        let (request, response) = (request(&trip.request, given, secrets), response(trip, secrets));
        archive::entry(trip.started, trip.took.as_millis() as u64, request, response)
    };
    json!({ "log": {
        "version": archive::VERSION,
        "creator": archive::creator(),
        "comment": comment,
        "entries": trips.iter().map(entry).collect::<Value>(),
    } })
}

fn request(request: &Request, given: &[Header], secrets: &Secrets) -> Value {
    let Request { method, url, headers, body } = request;
    let pair = |name: &str, value: &str| (secrets.scrub_text(name), secrets.scrub_text(value));
    let headers = headers.iter().map(|(name, value)| {
        match given.iter().any(|header| header.name == *name) && !is_harmless(name) {
            true => (name.clone(), REDACTED.to_owned()),
            false => pair(name, value),
        }
    });
    Value::from(archive::Request {
        method,
        url: &format!("{}{}", &url[..BeforePath], secrets.scrub_text(&url[BeforePath..])),
        headers: &headers.collect::<Vec<_>>(),
        query: &url.query_pairs().map(|(name, value)| pair(&name, &value)).collect::<Vec<_>>(),
        body: body.as_deref().map(|body| secrets.scrub(body)).as_deref(),
    })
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
        (name.clone(), value)
    });
    Value::from(archive::Response {
        status: trip.status.as_u16(),
        reason: trip.status.canonical_reason().unwrap_or_default(),
        headers: &headers.collect::<Vec<_>>(),
        implied_media: "",
        received: Some(body.len()),
        body,
    })
}
