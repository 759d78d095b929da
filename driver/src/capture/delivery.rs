//! One response on its way through a tap. It is recorded or changed piece by piece, as it arrives.

use std::sync::Arc;

use httpmut_protocol::event::Line;

use super::catalog::Known;
use super::collected::Response;
use super::cutter::Cutter;
use super::oversize::LARGEST_BODY;
use super::plan::{Changes, Plan};
use super::running::Running;
use super::session::{Session, without_port};
use crate::mutation::{LiveChange, LiveTarget, Reply};
use crate::recording::{
    Decoded, Framing, LiveResponse, Origin, Request, header, is_checksum_header, splice,
};

#[derive(Default)]
pub(super) struct HeadChanges {
    pub status: Option<u16>,
    /// A header's position, and its new value or none if it is removed.
    pub headers: Vec<(usize, Option<String>)>,
    /// Further headers, which come after those changes.
    pub added: Vec<(String, String)>,
}

pub(super) struct Delivery {
    session: Arc<Session>,
    known: Option<Arc<Known>>,
    /// What is still to be changed.
    changes: Option<Changes>,
    /// This is set if the response is being recorded. Its status is zero until the head has come.
    record: Option<Response>,
    coding: String,
    /// The body so far, if it is being recorded or changed, and how much of that has been handed on.
    received: Vec<u8>,
    handed_on: usize,
    /// How many of the body's JSON values have been handed on.
    values_handed_on: usize,
    cutter: Cutter,
}

impl Delivery {
    /// A response to `request` is about to arrive. If nobody is `running`, it is left alone.
    pub(super) fn begin(
        session: &Arc<Session>,
        origin: Origin,
        running: Option<Running>,
        mut request: Request,
    ) -> Self {
        let mut delivery = Self {
            session: Arc::clone(session),
            known: None,
            changes: None,
            record: None,
            coding: String::new(),
            received: Vec::new(),
            handed_on: 0,
            values_handed_on: 0,
            cutter: Cutter::default(),
        };
        let Some(running) = running else {
            session.collect(|collected| collected.ambiguous += 1);
            return delivery;
        };
        if running.is_runner {
            return delivery;
        }
        request.url = without_port(&request.url);
        let (position, known) = session.play(&running, &request);
        let changes = |known: &Known| Plan::read(session.folder(), known.recording, known.exchange);
        delivery.changes = known.as_deref().and_then(changes);
        delivery.known = known;
        delivery.record = session.is_collecting().then(|| Response {
            origin,
            position,
            asked_at: std::time::SystemTime::now(),
            running,
            request,
            status: 0,
            headers: Vec::new(),
            body: Vec::new(),
            asker: None,
            route: None,
            carried: Vec::new(),
            has_usable_body: true,
            has_unjudged_values: false,
        });
        delivery
    }

    pub(super) fn may_change(&self) -> bool {
        self.changes.is_some()
    }

    /// Whether [`Self::body`] may give other bytes than it gets.
    pub(super) fn may_change_body(&self) -> bool {
        let has_json = self.known.as_ref().is_some_and(|known| known.framing != Framing::Opaque);
        let is_due = |changes: &Changes| changes.is_control || !changes.at_places.is_empty();
        self.reply().is_some() || (has_json && self.changes.as_ref().is_some_and(is_due))
    }

    /// What the client is to get in place of the whole response.
    pub(super) fn reply(&self) -> Option<&Reply> {
        self.changes.as_ref()?.reply.as_ref()
    }

    /// The offsets, in order, at which bytes that [`Self::body`] has given are to be cut into pieces.
    pub(super) fn cuts(&mut self, ready: &[u8]) -> Vec<usize> {
        self.cutter.cuts(ready)
    }

    pub(super) fn wants_body(&self) -> bool {
        self.record.is_some() || self.may_change_body()
    }

    /// Takes the head. The log has the proof of each change before the client can have the change.
    pub(super) fn head(&mut self, status: u16, headers: &[(String, String)]) -> HeadChanges {
        self.coding = header(headers, "content-encoding").unwrap_or_default().to_owned();
        if let Some(record) = &mut self.record {
            (record.status, record.headers) = (status, headers.to_vec());
            self.session.log_recorded(&record.running.owner.name);
        }
        let Some(known) = self.known.clone() else { return HeadChanges::default() };
        // With another status, this is not the response that was captured.
        if status != known.status {
            self.changes = None;
            return HeadChanges::default();
        }
        let changed = self.change_head(&known, headers);
        self.log(changed.as_ref().map(|_| LiveChange::HEAD));
        let mut changed = changed.unwrap_or_default();
        if self.may_change_body() {
            // The head may go out before the body is known, so a checksum of that can only be left out.
            let checksums = (0..headers.len()).filter(|at| is_checksum_header(&headers[*at].0));
            let is_kept = |at: &usize| changed.headers.iter().all(|(other, _)| other != at);
            let removals: Vec<_> = checksums.filter(is_kept).map(|at| (at, None)).collect();
            changed.headers.extend(removals);
            changed.headers.sort();
        }
        changed
    }

    fn change_head(&mut self, known: &Known, headers: &[(String, String)]) -> Option<HeadChanges> {
        let changes = self.changes.as_mut()?;
        if let Some(reply) = &changes.reply {
            let is_replaced = |name: &str| {
                name.eq_ignore_ascii_case("content-encoding")
                    || header(&reply.headers, name).is_some()
            };
            let replaced = (0..headers.len()).filter(|at| is_replaced(&headers[*at].0));
            let headers = replaced.map(|at| (at, None)).collect();
            return Some(HeadChanges {
                status: Some(reply.status),
                headers,
                added: reply.headers.clone(),
            });
        }
        if changes.is_cut {
            self.cutter = Cutter::switched_on();
        }
        let in_head = changes.at_places.extract_if(.., |change| change.piece == LiveChange::HEAD);
        let in_head: Vec<_> = in_head.collect();
        if in_head.is_empty() && changes.status.is_none() && !changes.is_control {
            return None;
        }
        let revision = live(known, headers, &[]).revise(&in_head)?;
        let mut head =
            HeadChanges { status: changes.status, headers: revision.headers, added: Vec::new() };
        for (position, name) in revision.header_names {
            head.headers.push((position, None));
            head.added.push((name, headers[position].1.clone()));
        }
        Some(head)
    }

    /// Takes the next bytes of the body, and gives those that the client is to get now. A JSON value
    /// that is to change is held back until it is complete.
    pub(super) fn body(&mut self, bytes: &[u8], is_last: bool) -> Vec<u8> {
        if !self.wants_body() {
            return bytes.to_vec();
        }
        if let Some(reply) = self.reply() {
            return if is_last { reply.body.clone().into() } else { Vec::new() };
        }
        if self.received.len() <= LARGEST_BODY || self.may_change_body() {
            self.received.extend(bytes);
        }
        if !self.may_change_body() {
            return bytes.to_vec();
        }
        let mut ready = self.change_complete_values(is_last).unwrap_or_default();
        if is_last || !self.may_change_body() || self.received.len() > LARGEST_BODY {
            ready.extend(self.give_up());
        }
        ready
    }

    /// Changes nothing more, and gives the bytes that were held back.
    pub(super) fn give_up(&mut self) -> Vec<u8> {
        match self.changes.take() {
            Some(_) => self.received.split_off(self.handed_on),
            None => Vec::new(),
        }
    }

    /// The body has ended before the length that its head states.
    pub(super) fn note_shortfall(&mut self) {
        self.record.iter_mut().for_each(|record| record.has_usable_body = false);
    }

    /// The changed form of what has become complete since the last call.
    fn change_complete_values(&mut self, is_last: bool) -> Option<Vec<u8>> {
        let known = self.known.clone()?;
        let may_be_complete = known.framing != Framing::Form
            && matches!(self.received.trim_ascii_end(), [.., b'}' | b']' | b'>']);
        if !known.framing.is_stream() && !is_last && !may_be_complete {
            return None;
        }
        let decoded = Decoded::of(&self.received, &self.coding);
        let is_whole = is_last || !known.framing.is_stream();
        let has_plain_start = || {
            let error = std::str::from_utf8(&self.received).err();
            self.handed_on > 0 || error.is_none_or(|error| error.error_len().is_none())
        };
        // An encoded stream can be changed only as a whole.
        if !is_whole && (decoded.was_encoded() || !has_plain_start()) {
            return None;
        }

        let response = live(&known, &[], &decoded.text);
        let ends = response.ends_of_values();
        let end_of_lines = memchr::memrchr(b'\n', &decoded.text).map_or(0, |last| last + 1);
        let end = match ends.last() {
            None if is_whole => return None,
            _ if is_whole => decoded.text.len(),
            last => end_of_lines.max(last.copied().unwrap_or(0)),
        };
        let changes = self.changes.as_mut()?;
        let due = changes.at_places.extract_if(.., |change| change.piece as usize <= ends.len());
        let mut due: Vec<_> = due.collect();
        let revision = response.revise(&due);
        if revision.is_none() {
            due.clear();
        }
        let edits = revision.and_then(|revision| revision.body).unwrap_or_default();
        let mut text = splice(&decoded.text, &edits).ok()?;
        // An edit that cuts the body short has taken the incomplete rest with it.
        if edits.last().is_none_or(|edit| edit.span.end <= end) {
            text.truncate(text.len() - (decoded.text.len() - end));
        }
        let ready = decoded.encode(text.get(self.handed_on..)?.to_vec()).ok()?;

        self.handed_on = if is_whole { self.received.len() } else { end };
        if is_whole {
            changes.is_control = false;
        }
        for piece in self.values_handed_on as u32 + 1..=ends.len() as u32 {
            if due.iter().any(|change| change.piece == piece) {
                self.log(Some(piece));
            }
        }
        self.values_handed_on = ends.len();
        Some(ready)
    }

    fn log(&self, changed: Option<u32>) {
        if let Some(known) = &self.known {
            let (recording, exchange) = (known.recording as u32, known.exchange);
            self.session.log(Line::Delivered { recording, exchange, changed });
        }
    }
}

fn live(known: &Known, headers: &[(String, String)], body: &[u8]) -> LiveTarget {
    let Known { capture, endpoint, framing, status, rules, .. } = known;
    let (framing, status) = (*framing, *status);
    let response = LiveResponse { capture, endpoint, framing, status, headers, body };
    LiveTarget::new(response.into(), rules)
}

impl Drop for Delivery {
    fn drop(&mut self) {
        let Some(mut response) = self.record.take().filter(|record| record.status > 0) else {
            return;
        };
        response.body = Decoded::of(&self.received, &self.coding).text.into_owned();
        if self.received.len() > LARGEST_BODY {
            response.cut_oversize_body();
        }
        self.session.collect(|collected| collected.responses.push(response));
    }
}
