//! Reads the responses that a server sends on one connection, and gives what the client is to get.

use std::mem::{replace, take};

use super::body::{BodyReader, Length, Malformed};
use super::head::ResponseHead;
use super::requests::{Asked, Conversation};
use crate::capture::collected::Protocol;
use crate::capture::cutter::pieces;
use crate::capture::delivery::Delivery;
use crate::mutation::Reply;
use crate::recording::{Origin, Request};

pub(super) struct Responses<'a> {
    conversation: &'a Conversation<'a>,
    state: State,
    /// What the client is to get next.
    output: Vec<u8>,
    /// The offsets in `output` at which the client must wait for more.
    cuts: Vec<usize>,
}

enum State {
    Idle,
    Head { delivery: Delivery, method: String, bytes: Vec<u8> },
    Body { delivery: Delivery, reader: BodyReader, writing: Writing },
    NotHttp,
}

/// How a body is handed on.
enum Writing {
    AsItCame,
    /// The changed status allows no body, or the client has had another.
    NotAtAll,
    /// The changed bytes go out as they become ready, in chunks if the body came in chunks.
    AsReady,
    /// The head states the length, so it waits with the changed bytes until all have come.
    AtEnd(ResponseHead, Vec<u8>),
}

impl<'a> Responses<'a> {
    pub(super) fn new(conversation: &'a Conversation<'a>) -> Self {
        Self { conversation, state: State::Idle, output: Vec::new(), cuts: Vec::new() }
    }

    /// Gives what the client is to get, and the offsets in it at which the client must wait for more.
    pub(super) fn pass(&mut self, mut input: &[u8]) -> (Vec<u8>, Vec<usize>) {
        while !input.is_empty() {
            self.state = match replace(&mut self.state, State::NotHttp) {
                State::Idle => self.begin(),
                State::Head { delivery, method, bytes } => {
                    self.read_head(delivery, method, bytes, &mut input)
                }
                State::Body { delivery, reader, writing } => {
                    self.read_body(delivery, reader, writing, &mut input)
                }
                State::NotHttp => {
                    self.output.extend(take(&mut input));
                    State::NotHttp
                }
            };
        }
        (take(&mut self.output), take(&mut self.cuts))
    }

    /// The server has hung up. Gives what was held back.
    pub(super) fn end(mut self) -> Vec<u8> {
        match replace(&mut self.state, State::NotHttp) {
            State::Head { delivery, bytes, .. } if delivery.may_change() => return bytes,
            State::Body { mut delivery, reader, writing } => {
                let rest = if let Length::Bytes(_) = reader.length {
                    delivery.note_shortfall();
                    delivery.give_up()
                } else {
                    delivery.body(&[], true)
                };
                self.break_off(writing, reader.length, &rest);
            }
            _ => {}
        }
        self.output
    }

    fn begin(&self) -> State {
        let Some(Asked { request, body, running }) = self.conversation.next_unanswered() else {
            return self.leave_http(Protocol::Other);
        };
        let session = self.conversation.session;
        running.iter().for_each(|running| session.note_on_socket(running, &request));
        let method = request.method.clone();
        let request = Request { body: String::from_utf8_lossy(&body).into_owned(), ..request };
        let delivery = Delivery::begin(session, Origin::Socket, running, request);
        State::Head { delivery, method, bytes: Vec::new() }
    }

    fn leave_http(&self, protocol: Protocol) -> State {
        self.conversation.leave_http(protocol);
        State::NotHttp
    }

    fn read_head(
        &mut self,
        mut delivery: Delivery,
        method: String,
        mut bytes: Vec<u8>,
        input: &mut &[u8],
    ) -> State {
        // A head that can't change is handed on as it comes, however slowly.
        let (earlier, is_held) = (bytes.len(), delivery.may_change());
        let already_sent = if is_held { 0 } else { earlier };
        bytes.extend(*input);
        let parsed = ResponseHead::parse(&bytes);
        if let Ok(Some((_, length))) = parsed {
            bytes.truncate(length);
        }
        *input = &input[bytes.len() - earlier..];
        let unsent = &bytes[already_sent..];

        let mut head = match parsed {
            Ok(Some((head, _))) => head,
            Ok(None) => {
                self.output.extend(if is_held { &[] } else { unsent });
                return State::Head { delivery, method, bytes };
            }
            Err(Malformed) => {
                self.output.extend(unsent);
                return self.leave_http(Protocol::Other);
            }
        };
        let length = match kind_of(&head, &method) {
            Kind::Final(length) => length,
            Kind::Interim => {
                self.output.extend(unsent);
                return State::Head { delivery, method, bytes: Vec::new() };
            }
            Kind::EndOfHttp(protocol) => {
                self.output.extend(unsent);
                return self.leave_http(protocol);
            }
        };

        let changes = delivery.head(head.status, &head.headers);
        let writing = if is_held {
            head.change(&changes);
            let status = changes.status.unwrap_or(head.status);
            self.send_changed_head(head, status, length, &delivery)
        } else {
            self.output.extend(unsent);
            Writing::AsItCame
        };
        self.read_body(delivery, BodyReader::new(length), writing, input)
    }

    /// Sends a head that now has `status`, unless it must wait for its body.
    fn send_changed_head(
        &mut self,
        mut head: ResponseHead,
        status: u16,
        length: Length,
        delivery: &Delivery,
    ) -> Writing {
        if let Some(Reply { body, .. }) = delivery.reply() {
            head.set("content-length", None);
            head.set("transfer-encoding", None);
            if allows_body(status) {
                head.add("Content-Length", &body.len().to_string());
            }
            self.output.extend([&head.bytes(), body.as_bytes()].concat());
            return Writing::NotAtAll;
        }
        let writing = match (allows_body(head.status), allows_body(status)) {
            (true, false) => {
                head.set("content-length", None);
                head.set("transfer-encoding", None);
                Writing::NotAtAll
            }
            // Without a length, the client would wait for a body until the connection closes.
            (false, true) => {
                head.set("content-length", None);
                head.set("transfer-encoding", None);
                head.add("Content-Length", "0");
                Writing::AsItCame
            }
            _ if !delivery.may_change_body() || length == Length::Bytes(0) => Writing::AsItCame,
            _ if matches!(length, Length::Bytes(_)) => return Writing::AtEnd(head, Vec::new()),
            _ => Writing::AsReady,
        };
        self.output.extend(head.bytes());
        writing
    }

    fn read_body(
        &mut self,
        mut delivery: Delivery,
        mut reader: BodyReader,
        mut writing: Writing,
        input: &mut &[u8],
    ) -> State {
        let (before, mut data) = (*input, Vec::new());
        let read = reader.read(input, &mut data);
        let ready = delivery.body(&data, reader.is_done() || read.is_err());
        match &mut writing {
            Writing::AsItCame => self.output.extend(&before[..before.len() - input.len()]),
            Writing::NotAtAll => {}
            Writing::AsReady => self.send_in_pieces(reader.length, &ready, &mut delivery),
            Writing::AtEnd(_, body) => body.extend(ready),
        }
        if read.is_err() {
            if let Writing::AsReady = writing {
                // The server's own malformed line has been read, so another takes its place.
                self.output.extend(b"malformed\r\n");
            }
            return self.leave_http(Protocol::Other);
        }
        if !reader.is_done() {
            return State::Body { delivery, reader, writing };
        }
        match writing {
            Writing::AsItCame | Writing::NotAtAll => {}
            Writing::AsReady => self.output.extend(reader.ending),
            Writing::AtEnd(mut head, body) => {
                head.set("content-length", Some(&body.len().to_string()));
                self.output.extend(head.bytes());
                self.send_in_pieces(reader.length, &body, &mut delivery);
            }
        }
        State::Idle
    }

    /// Sends the `rest` of a body that the server did not finish, and leaves it unfinished.
    fn break_off(&mut self, writing: Writing, length: Length, rest: &[u8]) {
        match writing {
            Writing::AsItCame | Writing::NotAtAll => {}
            Writing::AsReady => self.send_data(length, rest),
            Writing::AtEnd(head, body) => self.output.extend([&head.bytes(), &body, rest].concat()),
        }
    }

    fn send_in_pieces(&mut self, length: Length, data: &[u8], delivery: &mut Delivery) {
        for (number, piece) in pieces(data, &delivery.cuts(data)).enumerate() {
            self.cuts.extend((number > 0).then_some(self.output.len()));
            self.send_data(length, piece);
        }
    }

    fn send_data(&mut self, length: Length, data: &[u8]) {
        if length != Length::Chunked {
            self.output.extend(data);
        } else if !data.is_empty() {
            self.output
                .extend([format!("{:x}\r\n", data.len()).as_bytes(), data, b"\r\n"].concat());
        }
    }
}

enum Kind {
    /// Another head follows, as after `100 Continue`.
    Interim,
    Final(Length),
    EndOfHttp(Protocol),
}

fn kind_of(head: &ResponseHead, method: &str) -> Kind {
    match (head.status, method) {
        (101, _) | (200..300, "CONNECT") => Kind::EndOfHttp(Protocol::Upgraded),
        (..100, _) => Kind::EndOfHttp(Protocol::Other),
        (100..200, _) => Kind::Interim,
        (status, _) if method == "HEAD" || !allows_body(status) => Kind::Final(Length::Bytes(0)),
        _ => match Length::of(&head.headers) {
            Ok(length) => Kind::Final(length.unwrap_or(Length::UntilClose)),
            Err(Malformed) => Kind::EndOfHttp(Protocol::Other),
        },
    }
}

fn allows_body(status: u16) -> bool {
    !matches!(status, 204 | 304)
}
