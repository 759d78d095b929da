//! Writes the captured responses as recordings: one HAR file for each test, fixture or group.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::collected::Response;
use super::pairing::{Pair, pair};
use super::volatile::Differences;
use crate::mask;
use crate::recording::{CAPTURE_FORMAT, CAPTURE_KEY, Capture, Decoded, archive, reason};

/// The folder, inside the output folder, that has the recordings.
pub(crate) const FOLDER: &str = "captured";
/// A body without JSON has no mutants, so only its start is kept.
const KEPT_WITHOUT_JSON: usize = 4 << 10;
const LONGEST_NAME: usize = 120;

pub(crate) struct Recordings {
    /// The contents by path from the output folder.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    /// How many responses are left out because the second run didn't have them.
    pub unrepeated: usize,
}

/// The recordings of the responses that two unmutated runs both had.
pub(crate) fn recordings(first: Vec<Response>, second: Vec<Response>) -> Result<Recordings> {
    let (pairs, unrepeated) = pair(first, second);
    let mut by_name = BTreeMap::<String, Vec<Value>>::new();
    let mut counts = BTreeMap::<_, u32>::new();
    for Pair { first, second, path } in pairs {
        let Differences { volatile, unsteady } = Differences::between(&first, &second);
        let (owner, method) = (first.running.owner.clone(), first.request.method.clone());
        let count = counts.entry((owner.clone(), method.clone(), path.clone())).or_default();
        let ordinal = std::mem::replace(count, *count + 1);
        let capture =
            Capture { origin: first.origin, owner, method, path, ordinal, volatile, unsteady };
        by_name.entry(capture.owner.name.clone()).or_default().push(entry(first, &capture));
    }
    let mut files = BTreeMap::new();
    for (name, entries) in by_name {
        let log = json!({
            "version": archive::VERSION,
            "creator": archive::creator(),
            CAPTURE_KEY: { "format": CAPTURE_FORMAT },
            "entries": entries,
        });
        files.insert(path_for(&name), serde_json::to_vec_pretty(&json!({ "log": log }))?);
    }
    Ok(Recordings { files, unrepeated })
}

fn entry(response: Response, capture: &Capture) -> Value {
    let Response { request, status, headers, mut body, .. } = response;
    if Decoded::of(&body, "").values(&headers).1.is_empty() && body.len() > KEPT_WITHOUT_JSON {
        // The mark keeps the start of a stream from being read as a whole one.
        body.splice(KEPT_WITHOUT_JSON.., *b"[cut]");
    }
    let query = crate::recording::url::parts(&request.url).query;
    let query: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).collect();
    let sent = archive::Request {
        method: &request.method,
        url: &request.url,
        headers: &request.headers,
        query: &query,
        body: Some(request.body.as_bytes()).filter(|body| !body.is_empty()),
    };
    let received = archive::Response {
        status,
        reason: reason(status),
        headers: &headers,
        implied_media: "",
        body,
        received: None,
    };
    let mut entry = archive::entry(jiff::Timestamp::UNIX_EPOCH, 0, sent.into(), received.into());
    entry[CAPTURE_KEY] = json!(capture);
    entry
}

/// The file's name is readable and safe, and the hash in it keeps similar names apart.
fn path_for(owner: &str) -> PathBuf {
    let masked = mask::text(owner);
    let words = masked.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let words = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
    let name = if words.is_empty() { "tests" } else { &words };
    let end_of_name = &name[name.len().saturating_sub(LONGEST_NAME)..];
    let hash = xxhash_rust::xxh3::xxh3_64(owner.as_bytes()) as u32;
    Path::new(FOLDER).join(format!("{}.{hash:08x}.har", end_of_name.trim_start_matches('-')))
}
