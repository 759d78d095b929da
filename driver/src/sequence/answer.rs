//! What one exchange, live or recorded, can pass on to later requests.

use serde_json::Value;

use super::api::{Output, Slot};
use crate::recording::header;
use crate::recording::url::segments;

/// The values in a request.
#[derive(Default)]
pub(super) struct Sent {
    pub(super) parameters: Vec<(Slot, Value)>,
    pub(super) body: Value,
}

impl Sent {
    pub(super) fn add(&mut self, slot: &Slot, value: Value) {
        match slot {
            Slot::Body(route) => route.put(&mut self.body, value),
            other => self.parameters.push((other.clone(), value)),
        }
    }

    pub(super) fn read(&self, slot: &Slot) -> Vec<Value> {
        let same = |other: &Slot| match (slot, other) {
            (Slot::Header(a), Slot::Header(b)) => a.eq_ignore_ascii_case(b),
            _ => slot == other,
        };
        match slot {
            Slot::Body(route) => route.follow(&self.body).into_iter().cloned().collect(),
            _ => {
                self.parameters.iter().filter(|(at, _)| same(at)).map(|(_, v)| v.clone()).collect()
            }
        }
    }
}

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

/// A value as a URL or a header carries it.
pub(super) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
