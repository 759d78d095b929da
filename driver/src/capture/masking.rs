//! Takes the known secrets out of the exchanges of one captured recording.
//!
//! Each secret becomes a numbered placeholder, such as `***(1)`, so that a token which passes from a
//! response to a later request is still seen to. The taps change the response of the moment, so the
//! tests get the real value.
//!
//! A key of a JSON body stays for now, since the taps and the tracer find places by their keys. It gets
//! a stand-in when the recording is stored, as the secrets in a file do.

use regex::bytes::regex;

use super::collected::Response;
use crate::recording::url::parts;
use crate::recording::{Request, VOLATILE_SEGMENT};
use crate::secrets::{self, Found};

#[derive(Default)]
pub(super) struct Masking {
    /// The secrets in the order in which they have turned up.
    seen: Vec<usize>,
}

impl Masking {
    pub(super) fn exchange(&mut self, real: &Response) -> Response {
        let request = Request {
            method: real.request.method.clone(),
            url: self.text(&real.request.url),
            headers: self.headers(&real.request.headers),
            body: self.text(&real.request.body),
        };
        let (headers, body) = (self.headers(&real.headers), self.body(&real.body));
        let (running, asker, route) =
            (real.running.clone(), real.asker.clone(), real.route.clone());
        Response {
            request,
            headers,
            body,
            running,
            asker,
            route,
            carried: real.carried.clone(),
            ..*real
        }
    }

    fn headers(&mut self, headers: &[(String, String)]) -> Vec<(String, String)> {
        headers.iter().map(|(name, value)| (name.clone(), self.text(value))).collect()
    }

    fn text(&mut self, text: &str) -> String {
        let text = text.as_bytes();
        String::from_utf8_lossy(&self.replace(text, &secrets::find(text))).into_owned()
    }

    fn body(&mut self, body: &[u8]) -> Vec<u8> {
        let rest_of_key = regex!(r#"^(?-u:[^"\\]|\\.)*"\s*:"#);
        let mut found = secrets::find(body);
        found.retain(|one| !rest_of_key.is_match(&body[one.span.end..]));
        self.replace(body, &found)
    }

    fn replace(&mut self, text: &[u8], found: &[Found]) -> Vec<u8> {
        secrets::replace(text, found, |found: &Found| {
            // A number in JSON must stay a number.
            let is_number = text[found.span.clone()].iter().all(u8::is_ascii_digit);
            if is_number && !text[..found.span.start].ends_with(b"\"") {
                return secrets::stand_in(found);
            }
            if !self.seen.contains(&found.value) {
                self.seen.push(found.value);
            }
            secrets::placeholder(
                1 + self.seen.iter().take_while(|seen| **seen != found.value).count(),
            )
        })
    }
}

/// `pattern`, which has a segment for each one of the path of `url`, with any segment fitting where
/// that path has a secret. So ids stay the same when the secret is replaced by another.
pub(super) fn path_pattern(pattern: &str, url: &str) -> String {
    let path = parts(url).path;
    let (found, mut start) = (secrets::find(path.as_bytes()), 0);
    let segments = pattern.split('/').zip(path.split('/')).map(|(own, real)| {
        let span = start..start + real.len();
        start = span.end + 1;
        let is_secret = found.iter().any(|it| it.span.start < span.end && span.start < it.span.end);
        if is_secret { VOLATILE_SEGMENT } else { own }
    });
    Vec::from_iter(segments).join("/")
}
