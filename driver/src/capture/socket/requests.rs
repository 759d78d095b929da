//! Reads the requests that a client sends on one connection.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use super::body::{BodyReader, Length, Malformed};
use super::head::parse_request;
use crate::capture::collected::Protocol;
use crate::capture::running::Running;
use crate::capture::session::{Session, lock};
use crate::recording::Request;

/// This much of a request's body is kept, to tell requests apart and to name GraphQL operations.
const KEPT_BODY: usize = 64 << 10;
/// The first byte of a TLS handshake.
const TLS_HANDSHAKE: u8 = 0x16;

/// A request that waits for its response.
pub(super) struct Asked {
    pub request: Request,
    pub body: Vec<u8>,
    pub running: Option<Running>,
}

/// What the two directions of a connection share.
pub(super) struct Conversation<'a> {
    pub session: &'a Arc<Session>,
    /// The client's process.
    process: i32,
    unanswered: Mutex<VecDeque<Asked>>,
    has_left_http: AtomicBool,
}

impl<'a> Conversation<'a> {
    pub(super) fn new(session: &'a Arc<Session>, process: i32) -> Self {
        Self { session, process, unanswered: Mutex::default(), has_left_http: false.into() }
    }

    pub(super) fn next_unanswered(&self) -> Option<Asked> {
        lock(&self.unanswered).pop_front()
    }

    /// The rest of the connection is not HTTP/1, and passes untouched.
    pub(super) fn leave_http(&self, protocol: Protocol) {
        if !self.has_left_http.swap(true, Ordering::SeqCst) {
            self.session.collect(|all| *all.untouched.entry(protocol).or_default() += 1);
        }
    }

    fn has_left_http(&self) -> bool {
        self.has_left_http.load(Ordering::SeqCst)
    }
}

pub(super) struct Requests<'a> {
    conversation: &'a Conversation<'a>,
    head: Vec<u8>,
    body: BodyReader,
}

impl<'a> Requests<'a> {
    pub(super) fn new(conversation: &'a Conversation<'a>) -> Self {
        Self { conversation, head: Vec::new(), body: BodyReader::new(Length::Bytes(0)) }
    }

    pub(super) fn are_http(&self) -> bool {
        !self.conversation.has_left_http()
    }

    pub(super) fn read(&mut self, mut input: &[u8]) {
        while !input.is_empty() && self.are_http() {
            let read = if self.body.is_done() { Self::read_head } else { Self::read_body };
            if read(self, &mut input).is_err() {
                self.conversation.leave_http(match &self.head[..] {
                    [TLS_HANDSHAKE, ..] => Protocol::Tls,
                    head if head.starts_with(b"PRI * HTTP/2") => Protocol::Http2,
                    _ => Protocol::Other,
                });
            }
        }
    }

    fn read_head(&mut self, input: &mut &[u8]) -> Result<(), Malformed> {
        let earlier = self.head.len();
        self.head.extend(*input);
        let Some((request, length)) = parse_request(&self.head)? else {
            *input = &[];
            return Ok(());
        };
        *input = &input[length - earlier..];
        self.head.clear();
        self.body = BodyReader::new(Length::of(&request.headers)?.unwrap_or(Length::Bytes(0)));
        // The test is looked up for each request, since a pooled connection outlives a test.
        let Conversation { session, process, unanswered, .. } = self.conversation;
        let running = session.running_in(*process);
        lock(unanswered).push_back(Asked { request, body: Vec::new(), running });
        Ok(())
    }

    fn read_body(&mut self, input: &mut &[u8]) -> Result<(), Malformed> {
        let mut data = Vec::new();
        self.body.read(input, &mut data)?;
        if let Some(asked) = lock(&self.conversation.unanswered).back_mut() {
            asked.body.extend(data.iter().take(KEPT_BODY - asked.body.len()));
        }
        Ok(())
    }
}
