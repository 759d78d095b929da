//! Names the endpoint that a request went to.

use super::captured::Capture;
use super::request::Request;
use super::url::{Parts, parts};

#[derive(Debug, Default)]
pub(super) struct Endpoint {
    pub(super) name: String,
    pub(super) path: String,
}

impl Endpoint {
    /// `patterns` are such as `/repos/{owner}/{repo}`, perhaps after a host. The first that fits
    /// the start of the path names those segments. An API's own endpoints go by their routes, without a host.
    pub(super) fn of(request: &Request, capture: Option<&Capture>, patterns: &[String]) -> Self {
        let Parts { authority, path, .. } = parts(&request.url);
        let path = capture.map_or(path, |capture| &capture.path);
        let host = bare_host(authority);
        let segments: Vec<_> = path.strip_prefix('/').unwrap_or(path).split('/').collect();
        let named = patterns.iter().find_map(|pattern| fit(pattern, &host, &segments));
        // The prefix under which a route is mounted may have an id in it.
        let route = capture.and_then(|it| it.route.as_deref()).filter(|_| named.is_none());
        let segments = route.map_or(segments, |route| route.split('/').skip(1).collect());
        let mut folded = named.unwrap_or_default();
        folded.extend(
            segments[folded.len()..].iter().map(|&one| if is_id(one) { "{id}" } else { one }),
        );
        let path = format!("/{}", folded.join("/"));
        let host = if capture.is_some_and(|capture| capture.asker.is_some()) { "" } else { &host };
        let operation = capture.and_then(|capture| capture.operation.clone());
        let operation = operation
            .or_else(|| request.operation())
            .map(|name| format!("#{name}"))
            .unwrap_or_default();
        Self { name: format!("{} {host}{path}{operation}", request.method), path }
    }
}

/// Without credentials, and without the port, which a local server picks anew for each recording.
fn bare_host(authority: &str) -> String {
    let host = authority.rsplit('@').next().unwrap_or_default();
    let without_port = host.rsplit_once(':').filter(|(_, port)| !port.ends_with(']'));
    without_port.map_or(host, |(host, _)| host).to_lowercase()
}

fn fit<'a>(pattern: &'a str, host: &str, segments: &[&str]) -> Option<Vec<&'a str>> {
    let (wanted_host, path) = pattern.split_once('/')?;
    let parts: Vec<_> = path.trim_end_matches('/').split('/').collect();
    let fits = |(part, segment): (&&str, &&str)| {
        part == segment || (part.starts_with('{') && part.ends_with('}') && !segment.is_empty())
    };
    let on_host = wanted_host.is_empty() || bare_host(wanted_host) == host;
    (on_host && parts.len() <= segments.len() && parts.iter().zip(segments).all(fits))
        .then_some(parts)
}

/// A number, a UUID or long hex.
fn is_id(segment: &str) -> bool {
    let is_hex = |part: &str| part.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_uuid =
        segment.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && segment.split('-').all(is_hex);
    let is_number = !segment.is_empty() && segment.bytes().all(|byte| byte.is_ascii_digit());
    is_number || is_uuid || (segment.len() >= 16 && is_hex(segment))
}
