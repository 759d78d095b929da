//! HAR 1.2, with an entry for each mutant.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use super::Sink;
use super::output::Draft;
use super::response::{Mutated, Recorded};

use crate::recording::{Request, archive, reason, splice};

pub(super) struct Har {
    draft: Draft,
    out: BufWriter<File>,
    with_meta: bool,
    is_empty: bool,
}

impl Har {
    pub(super) fn new(folder: &Path, with_meta: bool) -> io::Result<Self> {
        let (draft, mut out) = Draft::create(folder, "mutants.har")?;
        let (version, creator) = (archive::VERSION, archive::creator());
        write!(out, r#"{{"log":{{"version":"{version}","creator":{creator},"entries":["#)?;
        Ok(Self { draft, out, with_meta, is_empty: true })
    }
}

impl Sink for Har {
    fn add(&mut self, recorded: &Recorded) -> Result<()> {
        // No time is invented, so that one input always gives one output.
        let mut entry = archive::entry(Timestamp::UNIX_EPOCH, 0, request(recorded)?, Value::Null);
        let text = recorded.text(false);
        for &mutant in recorded.mutants {
            let mutated = recorded.mutate(mutant, &text)?;
            self.out.write_all(if std::mem::take(&mut self.is_empty) { b"\n" } else { b",\n" })?;
            entry["response"] = response(recorded, &mutated, splice(&text.bytes, &mutated.edits)?);
            let mut line = serde_json::to_vec(&entry)?;
            if self.with_meta {
                line.pop();
                recorded.push_meta(mutant, &mut line);
                line.push(b'}');
            }
            self.out.write_all(&line)?;
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> io::Result<Vec<String>> {
        self.out.write_all(b"\n]}}\n")?;
        self.out.flush()?;
        Ok(vec![self.draft.keep()?])
    }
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
    let request = archive::Request {
        method: &request.method,
        url: url.as_str(),
        headers: &request.headers,
        query: &url.query_pairs().collect::<Vec<_>>(),
        body: Some(request.body.as_bytes()).filter(|body| !body.is_empty()),
    };
    Ok(request.into())
}

fn response(recorded: &Recorded, mutated: &Mutated, body: Vec<u8>) -> Value {
    let headers = recorded.headers(mutated).map(|(header, value)| (header.name.as_str(), value));
    Value::from(archive::Response {
        status: mutated.status,
        reason: reason(mutated.status),
        headers: &headers.collect::<Vec<_>>(),
        implied_media: if recorded.exchange.own_json().is_some() { "application/json" } else { "" },
        body,
        received: None,
    })
}
