//! Writes the captured responses as recordings: one HAR file for each test, fixture or group.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use serde_json::{Value, json};

use super::collected::Response;
use super::kept_request::{digest, kept_requests};
use super::masking::{Masking, path_pattern};
use super::pairing::{Pair, pair};
use super::volatile::Differences;
use crate::recording::{
    CAPTURE_FORMAT, CAPTURE_KEY, Capture, Decoded, Owner, Request, archive, reason,
};
use crate::{mask, secrets};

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
    let mut by_name = BTreeMap::<String, Vec<Pair>>::new();
    for pair in pairs {
        let name = secrets::conceal(&pair.first.running.owner.name).into_owned();
        by_name.entry(name).or_default().push(pair);
    }
    let mut files = BTreeMap::new();
    for (name, pairs) in by_name {
        let entries = entries(&name, &pairs);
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

/// The entries of the owner with this `name`.
fn entries(name: &str, pairs: &[Pair]) -> Vec<Value> {
    let (mut masking, mut counts) = (Masking::default(), BTreeMap::<_, u32>::new());
    let (mut responses, mut captures) = (Vec::new(), Vec::new());
    for Pair { first, second, path } in pairs {
        let masked = masking.exchange(first);
        // A masked value differs from the second run's, so it counts as volatile.
        let Differences { volatile, unsteady } = Differences::between(&masked, second);
        let mut only_masked = volatile.clone();
        if masked.body == first.body || first.asker.is_none() {
            only_masked.clear();
        } else {
            let differing = Differences::between(first, second).volatile;
            only_masked.retain(|path| !differing.contains(path));
        }
        let owner = &first.running.owner;
        let subtest = secrets::conceal(&owner.subtest).into_owned();
        let owner = Owner { name: name.to_owned(), subtest, namesakes: owner.namesakes };
        let (method, path) = (first.request.method.clone(), path_pattern(path, &first.request.url));
        let count = counts.entry((owner.clone(), method.clone(), path.clone())).or_default();
        captures.push(Capture {
            origin: first.origin,
            owner,
            method,
            path,
            ordinal: std::mem::replace(count, *count + 1),
            operation: masked.request.operation(),
            digest: (pairs.len() > 1).then(|| digest(&first.request)),
            asker: first.asker.clone().or_else(|| second.asker.clone()),
            route: first.route.clone().or_else(|| second.route.clone()),
            volatile,
            masked: only_masked,
            unsteady,
            carried: first
                .carried
                .iter()
                .chain(&second.carried)
                .cloned()
                .sorted()
                .dedup()
                .collect(),
        });
        responses.push(masked);
    }
    let requests = kept_requests(&responses);
    let exchanges = requests.into_iter().zip(responses).zip(&captures);
    exchanges.map(|((request, response), capture)| entry(&request, response, capture)).collect()
}

fn entry(request: &Request, response: Response, capture: &Capture) -> Value {
    let Response { status, headers, mut body, .. } = response;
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
