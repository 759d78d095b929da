//! Cuts captured requests down to what an id or a link needs.
//!
//! An id needs the method and the path. A link needs the values that a response of the same recording
//! has too, so keeping those shows nothing new.

use rustc_hash::FxHashSet;
use serde_json::Value;
use url::form_urlencoded;

use super::collected::Response;
use crate::mask::{self, MASK};
use crate::recording::url::{parts, segments};
use crate::recording::{self, Decoded, Request, header};

/// Tells a request from others with its method and path. No secret goes into it.
pub(super) fn digest(request: &Request) -> u64 {
    let masked = [&request.url, &request.body].map(|text| mask::text(text)).join("\n");
    xxhash_rust::xxh3::xxh3_64(masked.as_bytes())
}

/// What is kept of the request of each of one recording's `responses`.
pub(super) fn kept_requests(responses: &[Response]) -> Vec<Request> {
    let mut received = Received::default();
    // An API's response may echo its own request.
    if responses.len() > 1 || responses.iter().any(|response| response.asker.is_some()) {
        responses.iter().for_each(|response| received.add_response(response));
    }
    let kept = |Response { request, .. }: &Response| {
        let path = parts(&request.url).path;
        let urls = responses.iter().map(|other| parts(&other.request.url));
        let queries = Vec::from_iter(urls.filter(|url| url.path == path).map(|url| url.query));
        let body = received.body(request);
        let mut headers = received.headers(&request.headers);
        let media = header(&request.headers, "content-type").filter(|_| !body.is_empty());
        headers.extend(media.map(|media| ("Content-Type".to_owned(), media.to_owned())));
        let url = received.url(&request.url, &queries);
        Request { method: request.method.clone(), url, headers, body }
    };
    responses.iter().map(kept).collect()
}

/// The values that a client may have taken from the responses.
#[derive(Default)]
struct Received(FxHashSet<String>);

impl Received {
    fn add_response(&mut self, response: &Response) {
        header(&response.headers, "location").inspect(|location| self.add_url(location));
        let body = Decoded::of(&response.body, "");
        body.values(&response.headers).1.roots(&body.text).for_each(|root| self.add_value(root));
    }

    fn add_value(&mut self, value: recording::Value) {
        if value.kind().is_container() {
            value.children().for_each(|child| self.add_value(child));
        } else if let Some(bytes) = value.bytes() {
            let text = String::from_utf8_lossy(&bytes).into_owned();
            if text.starts_with('/') || text.starts_with("http") {
                self.add_url(&text);
            }
            self.0.insert(text);
        }
    }

    fn add_url(&mut self, url: &str) {
        let query = form_urlencoded::parse(parts(url).query.as_bytes());
        self.0.extend(query.map(|(_, value)| value.into_owned()).chain(segments(url).pop()));
    }

    fn has(&self, value: &str) -> bool {
        self.0.contains(value)
    }

    /// `url` without a user, and with the mask as the value of each parameter that is not needed. One
    /// is also needed if it tells this request from another with its path, whose `queries` are given.
    fn url(&self, url: &str, queries: &[&str]) -> String {
        let (authority, query) = (parts(url).authority, parts(url).query);
        let start = url.split('?').next().unwrap_or_default();
        let start = start.replacen(authority, authority.rsplit('@').next().unwrap_or_default(), 1);
        let kept = |pair: &str| {
            let (_, value) = form_urlencoded::parse(pair.as_bytes()).next().unwrap_or_default();
            let is_common = queries.iter().all(|other| other.split('&').any(|it| it == pair));
            let is_linked = self.has(&value) || value.split(',').any(|part| self.has(part));
            match pair.split_once('=') {
                _ if is_linked => pair.to_owned(),
                _ if !is_common => mask::text(pair).into_owned(),
                Some((name, _)) => format!("{name}={MASK}"),
                None => MASK.to_owned(),
            }
        };
        if query.is_empty() {
            return start;
        }
        format!("{start}?{}", Vec::from_iter(query.split('&').map(kept)).join("&"))
    }

    fn headers(&self, headers: &[(String, String)]) -> Vec<(String, String)> {
        let kept = |(name, value): &(String, String)| {
            if name.eq_ignore_ascii_case("cookie") {
                let is_linked =
                    |cookie: &&str| cookie.split_once('=').is_some_and(|it| self.has(it.1));
                let cookies = Vec::from_iter(value.split(';').map(str::trim).filter(is_linked));
                return (!cookies.is_empty()).then(|| (name.clone(), cookies.join("; ")));
            }
            let after_scheme = value.split_once(' ').map_or(&**value, |(_, rest)| rest);
            self.has(after_scheme).then(|| (name.clone(), value.clone()))
        };
        headers.iter().filter_map(kept).collect()
    }

    fn body(&self, request: &Request) -> String {
        if self.has(&request.body) {
            return request.body.clone();
        }
        if let Ok(mut json) = serde_json::from_str(&request.body) {
            return if self.prune(&mut json) { json.to_string() } else { String::new() };
        }
        let pairs = form_urlencoded::parse(request.body.as_bytes());
        let linked = pairs.filter(|(name, value)| {
            !value.is_empty() && !name.contains(char::is_whitespace) && self.has(value)
        });
        form_urlencoded::Serializer::new(String::new()).extend_pairs(linked).finish()
    }

    /// Leaves only the received values in `json`, and says whether there is any.
    fn prune(&self, json: &mut Value) -> bool {
        match json {
            Value::Array(elements) => {
                elements.retain_mut(|inner| self.prune(inner));
                !elements.is_empty()
            }
            Value::Object(properties) => {
                properties.retain(|_, inner| self.prune(inner));
                !properties.is_empty()
            }
            Value::String(text) => self.has(text),
            Value::Number(number) => self.has(&number.to_string()),
            Value::Bool(_) | Value::Null => false,
        }
    }
}
