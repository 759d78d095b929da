//! Answers the library taps, which sit inside the tests, above any mock of their HTTP library.
//! `docs/agent.md` describes the messages.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::askers::Asked;
use super::cutter::pieces;
use super::delivery::Delivery;
use super::running::Running;
use super::session::Session;
use crate::recording::syntax::json::{self, Syntax};
use crate::recording::syntax::strings::{from_base64, to_base64};
use crate::recording::{Origin, Request, header, reason};

/// The status with which text that was only parsed goes through a delivery, and into its recording.
pub(super) const STATUS_OF_TEXT: u16 = 200;

type Headers = Vec<(String, String)>;

#[derive(Deserialize)]
#[serde(tag = "message", rename_all = "lowercase")]
enum Message {
    Head(Head),
    Body { id: u64, data: String, last: bool },
    Text { parser: String, text: String },
    Unknown { library: String },
    Asked(Asked),
    Routed { method: String, url: String, route: String },
}

#[derive(Deserialize)]
struct Head {
    /// The method and the URL are empty if the tap didn't see the request.
    method: String,
    url: String,
    request_headers: Headers,
    request_body: String,
    status: u16,
    headers: Headers,
}

/// A response whose body has not ended yet.
struct Open {
    delivery: Delivery,
    stated_length: Option<usize>,
    received: usize,
    handed_on: usize,
}

pub(super) struct LibraryTaps<'a> {
    session: &'a Arc<Session>,
    open: FxHashMap<u64, Open>,
    last_id: u64,
}

impl<'a> LibraryTaps<'a> {
    pub(super) fn new(session: &'a Arc<Session>) -> Self {
        Self { session, open: FxHashMap::default(), last_id: 0 }
    }

    /// Answers one message of `process`.
    pub(super) fn answer(
        &mut self,
        process: i32,
        input: impl Read,
        mut output: impl Write,
    ) -> io::Result<()> {
        let mut line = Vec::new();
        BufReader::new(input).read_until(b'\n', &mut line)?;
        let reply = match serde_json::from_slice(&line)? {
            Message::Head(head) => self.head(process, head),
            Message::Body { id, data, last } => {
                self.body(id, from_base64(data.as_bytes()).unwrap_or_default(), last)
            }
            Message::Text { parser, text } => self.text(process, &parser, &text),
            Message::Unknown { library } => {
                self.session.collect(|collected| _ = collected.unknown_libraries.insert(library));
                json!({})
            }
            Message::Asked(asked) => {
                if let Some(Running { instance, .. }) = self.session.running_in(process) {
                    self.session.tell_askers(|askers| askers.add_request(instance, asked));
                }
                json!({})
            }
            Message::Routed { method, url, route } => {
                self.session.tell_askers(|askers| askers.add_route(&method, &url, &route));
                json!({})
            }
        };
        output.write_all(format!("{reply}\n").as_bytes())
    }

    fn head(&mut self, process: i32, head: Head) -> Value {
        let Head { method, url, request_headers, request_body, status, headers } = head;
        let (session, running) = (self.session, self.session.running_in(process));
        let has_passed_a_tap =
            running.as_ref().is_some_and(|running| session.came_through_socket(running, &url));
        if has_passed_a_tap || !(200..1000).contains(&status) || session.is_foreign(process, &url) {
            return json!({});
        }
        let method = method.to_ascii_uppercase();
        let request = Request { method, url, headers: request_headers, body: request_body };
        let mut delivery = Delivery::begin(session, Origin::Library, running, request);
        let changes = delivery.head(status, &headers);
        let changed =
            changes.headers.iter().map(|(position, value)| (&headers[*position].0, value.as_ref()));
        let changed = changed.chain(changes.added.iter().map(|(name, value)| (name, Some(value))));
        let mut reply = json!({
            "status": changes.status,
            "reason": changes.status.map(reason),
            "headers": Vec::from_iter(changed),
        });
        if delivery.wants_body() {
            self.last_id += 1;
            let stated_length =
                header(&headers, "content-length").and_then(|text| text.parse().ok());
            let open = Open { delivery, stated_length, received: 0, handed_on: 0 };
            self.open.insert(self.last_id, open);
            reply["id"] = self.last_id.into();
        }
        reply
    }

    /// Text has no request. It is known by the file that parses it, and by its keys.
    fn text(&self, process: i32, parser: &str, text: &str) -> Value {
        let Ok(tree) = json::parse(text.as_bytes(), Syntax::Loose) else { return json!({}) };
        let mut known_by = parser.to_owned();
        tree.roots(text.as_bytes())
            .flat_map(|root| root.children())
            .for_each(|it| known_by += &it.key());
        let hash = |text: &str| format!("{:016x}", xxh3_64(text.as_bytes()));
        let url = format!("/text/{}", &hash(&known_by)[..6]);
        let request = Request { url, body: hash(text), ..Request::default() };
        let running = self.session.running_in(process);
        let mut delivery = Delivery::begin(self.session, Origin::Parser, running, request);
        delivery.head(STATUS_OF_TEXT, &[]);
        let served = delivery.body(text.as_bytes(), true);
        json!({ "text": String::from_utf8(served).ok().filter(|served| served != text) })
    }

    fn body(&mut self, id: u64, mut data: Vec<u8>, is_last: bool) -> Value {
        let (mut length, mut cuts) = (None, Vec::new());
        if let Some(open) = self.open.get_mut(&id) {
            open.received += data.len();
            data = open.delivery.body(&data, is_last);
            open.handed_on += data.len();
            cuts = open.delivery.cuts(&data);
            // A length that was right stays right.
            if is_last && open.stated_length == Some(open.received) {
                length = Some(open.handed_on).filter(|length| *length != open.received);
            }
        }
        if is_last {
            self.open.remove(&id);
        }
        let encoded = |piece| String::from_utf8_lossy(&to_base64(piece)).into_owned();
        json!({ "pieces": Value::from_iter(pieces(&data, &cuts).map(encoded)), "length": length })
    }
}
