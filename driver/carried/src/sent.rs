//! The values in a request, each in its slot.

use serde_json::Value;

use crate::route::Route;

/// Where a request carries a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    Path(String),
    Query(String),
    Header(String),
    Cookie(String),
    /// An empty route is the whole body.
    Body(Route),
}

impl Slot {
    pub fn part(&self) -> &'static str {
        match self {
            Self::Path(_) => "path",
            Self::Query(_) => "query",
            Self::Header(_) => "header",
            Self::Cookie(_) => "cookie",
            Self::Body(_) => "body",
        }
    }

    /// The value's own name, without those of the objects around it.
    pub fn leaf(&self) -> &str {
        match self {
            Self::Path(name) | Self::Query(name) | Self::Header(name) | Self::Cookie(name) => name,
            Self::Body(route) => route.keys().next_back().unwrap_or("body"),
        }
    }
}

/// The values in a request.
#[derive(Default)]
pub struct Sent {
    pub parameters: Vec<(Slot, Value)>,
    pub body: Value,
}

impl Sent {
    pub fn add(&mut self, slot: &Slot, value: Value) {
        match slot {
            Slot::Body(route) => route.put(&mut self.body, value),
            other => self.parameters.push((other.clone(), value)),
        }
    }

    pub fn read(&self, slot: &Slot) -> Vec<Value> {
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

/// A value as a URL or a header carries it.
pub fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
