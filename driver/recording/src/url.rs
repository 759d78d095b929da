//! Takes a recorded URL apart. It may be only a path, or a pattern that a URL parser would alter.

use percent_encoding::percent_decode_str;

/// Each is empty if the URL has none.
pub struct Parts<'a> {
    pub authority: &'a str,
    pub path: &'a str,
    pub query: &'a str,
}

pub fn parts(url: &str) -> Parts<'_> {
    let url = url.split('#').next().unwrap_or_default();
    let (location, query) = url.split_once('?').unwrap_or((url, ""));
    let (authority, path) =
        match location.split_once("://").filter(|(scheme, _)| !scheme.contains('/')) {
            Some((_, rest)) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            None => ("", location),
        };
    Parts { authority, path, query }
}

/// The decoded segments of a URL's path, without empty ones.
pub fn segments(url: &str) -> Vec<String> {
    let all = parts(url).path.split('/').filter(|part| !part.is_empty());
    all.map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned()).collect()
}
