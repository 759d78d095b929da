//! PyGithub's replay data, which has ten lines for each exchange.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, regex};

use crate::Request;
use crate::draft::{Draft, Stored};
use crate::exchange::{Header, Wording};
use crate::slot::Slot;

/// The lines are the scheme, the method, the host, the port, the path, the request's headers and its
/// body, and then the status, the headers and the body of the response.
static EXCHANGE: LazyLock<Regex> = LazyLock::new(|| {
    let request =
        r"^\x{FEFF}?(https?)\r?\n([A-Z]+)\r?\n(\S+)\r?\n\w+\r?\n(\S+)\r?\n\{.*\r?\n(.*)\r?\n";
    Regex::new(&format!(r"(?mR){request}([1-9]\d\d)\r?\n(\[.*)\r?\n(.*)"))
        .expect("the pattern is valid")
});

pub(crate) fn recognises(content: &[u8]) -> bool {
    content.starts_with(b"http") && EXCHANGE.find(content).is_some_and(|first| first.start() == 0)
}

pub fn read(text: &[u8]) -> Vec<Draft<'static>> {
    // A header is a pair of Python's strings.
    let pair = regex!(r#"\(['"]([\w-]+)['"], (?:'([^'\\]*)'|"([^"\\]*)")\)"#);
    let string = |span: Range<usize>| String::from_utf8_lossy(&text[span]).into_owned();
    let mut drafts = Vec::new();
    for lines in EXCHANGE.captures_iter(text) {
        let [scheme, method, host, path, sent, status, headers, body] =
            std::array::from_fn(|line| lines.get(line + 1).map_or(0..0, |found| found.range()));
        let header = |pair: regex::bytes::Captures| {
            let value = pair.get(2).or(pair.get(3))?.range();
            let value = headers.start + value.start..headers.start + value.end;
            Some(Header::raw(&pair[1], text, value))
        };
        drafts.push(Draft {
            request: Some(Request {
                method: string(method),
                url: format!("{}://{}{}", string(scheme), string(host), string(path.clone())),
                headers: Vec::new(),
                body: Some(string(sent)).filter(|body| body != "None").unwrap_or_default(),
            }),
            matched_by: vec![(Slot::raw(path), "/httpmut-unplayed".to_owned())],
            status: string(status.clone()).parse().ok(),
            status_slots: vec![(Slot::raw(status), Wording::Code)],
            headers: pair.captures_iter(&text[headers.clone()]).filter_map(header).collect(),
            body: Stored::Span(body),
            ..Draft::default()
        });
    }
    drafts
}
