//! HAR 1.2, with an entry for each mutant.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};
use url::Url;

use super::Sink;
use super::output::Draft;
use super::response::{Mutated, Recorded};
use crate::recording::syntax::strings::to_base64;
use crate::recording::{Request, reason, splice};

pub(super) struct Har {
    draft: Draft,
    out: BufWriter<File>,
    with_meta: bool,
    is_empty: bool,
}

impl Har {
    pub(super) fn new(folder: &Path, with_meta: bool) -> io::Result<Self> {
        let (draft, mut out) = Draft::create(folder, "mutants.har")?;
        let creator = json!({"name": "httpmut", "version": env!("CARGO_PKG_VERSION")});
        write!(out, r#"{{"log":{{"version":"1.2","creator":{creator},"entries":["#)?;
        Ok(Self { draft, out, with_meta, is_empty: true })
    }
}

impl Sink for Har {
    fn add(&mut self, recorded: &Recorded) -> Result<()> {
        // No time is invented, so that one input always gives one output.
        let start = format!(
            r#"{{"startedDateTime":"1970-01-01T00:00:00.000Z","time":0,"cache":{{}},"timings":{},"request":{},"response":"#,
            json!({"send": 0, "wait": 0, "receive": 0}),
            request(recorded)?
        );
        let text = recorded.text(false);
        for &mutant in recorded.mutants {
            let mutated = recorded.mutate(mutant, &text)?;
            self.out.write_all(if std::mem::take(&mut self.is_empty) { b"\n" } else { b",\n" })?;
            let mut entry = start.clone().into_bytes();
            serde_json::to_writer(
                &mut entry,
                &response(recorded, &mutated, splice(&text.bytes, &mutated.edits)?),
            )?;
            if self.with_meta {
                recorded.push_meta(mutant, &mut entry);
            }
            entry.push(b'}');
            self.out.write_all(&entry)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<Vec<String>> {
        self.out.write_all(b"\n]}}\n")?;
        self.out.flush()?;
        Ok(vec![self.draft.keep()?])
    }
}

fn pairs<T: AsRef<str>>(pairs: impl Iterator<Item = (T, T)>) -> Value {
    pairs.map(|(name, value)| json!({"name": name.as_ref(), "value": value.as_ref()})).collect()
}

/// HAR needs a request with an absolute URL, so what the recording lacks is put on localhost.
fn request(recorded: &Recorded) -> Result<Value> {
    let unknown = Request { method: "GET".into(), ..Request::default() };
    let request = recorded.exchange.recorded_request().unwrap_or(&unknown);
    let mut url = Url::parse("http://localhost/")?;
    match url.join(&request.url) {
        Ok(joined) if !request.url.is_empty() => url = joined,
        _ => url.set_path(&recorded.id),
    }
    url.set_fragment(None);
    let mut entry = json!({
        "method": request.method,
        "url": url.as_str(),
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": pairs(request.headers.iter().map(|(name, value)| (name, value))),
        "queryString": pairs(url.query_pairs()),
        "headersSize": -1,
        "bodySize": request.body.len(),
    });
    if !request.body.is_empty() {
        let header =
            request.headers.iter().find(|(name, _)| name.eq_ignore_ascii_case("content-type"));
        entry["postData"] =
            json!({"mimeType": header.map_or("", |(_, value)| value), "text": request.body});
    }
    Ok(entry)
}

fn response(recorded: &Recorded, mutated: &Mutated, body: Vec<u8>) -> Value {
    let header = |name: &str| {
        recorded.headers(mutated).find(|(header, _)| header.is(name)).map(|(_, value)| value)
    };
    let unstated = if recorded.exchange.own_json().is_some() { "application/json" } else { "" };
    let mut content =
        json!({"size": body.len(), "mimeType": header("content-type").unwrap_or(unstated)});
    content["text"] = match String::from_utf8(body) {
        Ok(text) => text.into(),
        Err(binary) => {
            content["encoding"] = "base64".into();
            String::from_utf8_lossy(&to_base64(binary.as_bytes())).into()
        }
    };
    let mut response = json!({
        "status": mutated.status,
        "statusText": reason(mutated.status),
        "httpVersion": "HTTP/1.1",
        "cookies": [],
        "headers": pairs(recorded.headers(mutated).map(|(header, value)| (header.name.as_str(), value))),
        "redirectURL": header("location").unwrap_or(""),
        "headersSize": -1,
        "bodySize": -1,
    });
    response["content"] = content;
    response
}
