//! What one exchange, live or recorded, can pass on to later requests.

use httpmut_carried::{Sent, text};
use httpmut_recording::header;
use httpmut_recording::url::segments;
use serde_json::Value;

use super::api::Output;

pub(super) struct Answer {
    sent: Sent,
    headers: Vec<(String, String)>,
    body: Value,
}

impl Answer {
    pub(super) fn new(sent: Sent, headers: Vec<(String, String)>, body: &[u8]) -> Self {
        let body = String::from_utf8_lossy(body);
        let body = body.trim_start_matches('\u{feff}');
        Self { sent, headers, body: serde_json::from_str(body).unwrap_or_else(|_| body.into()) }
    }

    /// Every value at `output`: several where it leads through a list.
    pub(super) fn read(&self, output: &Output) -> Vec<Value> {
        match output {
            Output::Body(route) => route.follow(&self.body).into_iter().cloned().collect(),
            Output::Header(name) => Vec::from_iter(header(&self.headers, name).map(Value::from)),
            Output::Segment(url, from_end) => {
                let segment = |url: &Value| segments(url.as_str()?).into_iter().nth_back(*from_end);
                self.read(url).iter().filter_map(segment).map(Value::from).collect()
            }
            Output::Sent(slot) => self.sent.read(slot),
            Output::Literal(value) => vec![value.clone()],
            Output::Joined(parts) => {
                let texts = parts.iter().map(|part| self.read(part).first().map(text));
                Vec::from_iter(texts.collect::<Option<String>>().map(Value::from))
            }
        }
    }
}
