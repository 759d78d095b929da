//! The values that a recorded request carries.

use httpmut_recording::url::{parts, segments};
use httpmut_recording::{Request, header};
use serde_json::Value;
use url::form_urlencoded;

use crate::route::{Route, Turn};
use crate::sent::{Sent, Slot, text};

/// Starts of the names of headers that an HTTP library fills in.
const AUTOMATIC: [&str; 10] = [
    "accept",
    "content-",
    "host",
    "user-agent",
    "connection",
    "origin",
    "referer",
    "cache-control",
    "sec-",
    ":",
];

/// One value in a request.
#[derive(Clone, Debug)]
pub struct Use {
    pub at: At,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum At {
    /// The path and the query together.
    Url,
    /// Counted from 0, without empty ones.
    Segment(usize),
    /// With what stands before the value there, such as `Bearer `.
    Slot(Slot, String),
}

/// The query, headers, cookies and body. What the path holds depends on a template.
pub fn sent(request: &Request) -> Sent {
    let pairs = |text: &str| -> Vec<(String, Value)> {
        let pairs = form_urlencoded::parse(text.as_bytes());
        pairs.map(|(name, value)| (name.into_owned(), value.into())).collect()
    };
    let query = pairs(parts(&request.url).query);
    let mut parameters: Vec<_> =
        query.into_iter().map(|(name, value)| (Slot::Query(name), value)).collect();
    for (name, value) in &request.headers {
        let lower = name.to_lowercase();
        if lower == "cookie" {
            let cookies = value.split(';').filter_map(|cookie| cookie.trim().split_once('='));
            parameters
                .extend(cookies.map(|(name, value)| (Slot::Cookie(name.into()), value.into())));
        } else if !AUTOMATIC.iter().any(|start| lower.starts_with(start)) {
            parameters.push((Slot::Header(lower), value.as_str().into()));
        }
    }
    let body = serde_json::from_str(&request.body).unwrap_or_else(|_| match is_form(request) {
        true => pairs(&request.body).into_iter().collect(),
        false if request.body.is_empty() => Value::Null,
        false => request.body.as_str().into(),
    });
    Sent { parameters, body }
}

fn is_form(request: &Request) -> bool {
    match header(&request.headers, "content-type") {
        Some(media) => media.contains("urlencoded"),
        None => request.body.contains('=') && !request.body.contains(char::is_whitespace),
    }
}

/// A URL as a [`Use`] at [`At::Url`] spells it: without its origin, which a proxy may change.
pub(crate) fn relative(url: &str) -> String {
    let pairs = form_urlencoded::parse(parts(url).query.as_bytes());
    let mut query: Vec<_> = pairs.map(|(name, value)| format!("?{name}={value}")).collect();
    query.sort();
    format!("/{}{}", segments(url).join("/"), query.concat())
}

pub(crate) fn uses(request: &Request) -> Vec<Use> {
    let parts = segments(&request.url).into_iter().enumerate();
    let mut uses: Vec<_> =
        parts.map(|(index, text)| Use { at: At::Segment(index), text }).collect();
    let sent = sent(request);
    for (slot, value) in &sent.parameters {
        let value = text(value);
        let scheme = matches!(slot, Slot::Header(_)).then(|| value.find(' ')).flatten();
        let (before, rest) = value.split_at(scheme.map_or(0, |space| space + 1));
        let listed =
            rest.split(',').filter(|_| matches!(slot, Slot::Query(_)) && rest.contains(','));
        for text in listed.chain([rest]) {
            uses.push(Use { at: At::Slot(slot.clone(), before.to_owned()), text: text.to_owned() });
        }
    }
    leaves(&sent.body, &mut Route::default(), &mut uses);
    uses.push(Use { at: At::Url, text: relative(&request.url) });
    uses
}

fn leaves(value: &Value, route: &mut Route, uses: &mut Vec<Use>) {
    let mut descend = |turn, child| {
        route.0.push(turn);
        leaves(child, route, uses);
        route.0.pop();
    };
    match value {
        Value::Array(elements) => elements.iter().for_each(|child| descend(Turn::Element, child)),
        Value::Object(all) => {
            all.iter().for_each(|(key, child)| descend(Turn::Key(key.clone()), child))
        }
        Value::Null | Value::Bool(_) => {}
        _ => uses.push(Use {
            at: At::Slot(Slot::Body(route.clone()), String::new()),
            text: text(value),
        }),
    }
}
