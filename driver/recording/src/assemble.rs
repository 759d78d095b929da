//! Turns a reader's drafts into exchanges: decodes each body, and sees which lengths are right.

use std::borrow::Cow;
use std::path::{Component, Path};
use std::sync::Arc;

use super::allowance::Allowance;
use super::body::Body;
use super::checksum::{Checksums, is_checksum_header};
use super::draft::{Draft, Stored};
use super::endpoint::Endpoint;
use super::exchange::Exchange;
use super::framing;
use super::layer::{self, Layer};
use super::measure::Measure;
use super::slot::{Slot, Style};
use super::syntax::json::{self, Syntax};
use super::syntax::render::{Dialect, rendered};
use super::syntax::{Flaw, Form, Value};
use super::{Files, Original, Skipped, normalised};

pub(super) struct Assembler<'a> {
    pub(super) path: &'a Path,
    pub(super) text: &'a Arc<Vec<u8>>,
    pub(super) read: Files<'a>,
    pub(super) allowance: &'a Allowance,
    /// Body files, which follow the main file in the recording's list.
    pub(super) sidecars: Vec<Original>,
    pub(super) missing: Vec<Skipped>,
    /// Bodies that should be JSON, but are not.
    pub(super) broken: Vec<Flaw>,
}

impl Assembler<'_> {
    pub(super) fn exchange(&mut self, mut draft: Draft) -> Result<Exchange, Flaw> {
        let repeats = draft.headers.iter().find(|header| header.is("status"));
        if let Some(header) = repeats.filter(|header| header.value.starts_with(char::is_numeric)) {
            draft.repeat_status_at(header.slots[0].clone(), &header.value.clone());
        }
        if draft.has_templates {
            draft.headers.retain(|header| !header.value.contains("{{"));
        }
        let known = self.sidecars.len();
        let body = self.body(&draft)?;
        let label = draft.label.as_ref().map(|label| format!("#{label}")).unwrap_or_default();
        let request = draft.request.as_ref();
        Ok(Exchange {
            request_line: request.map(|r| format!("{} {}", r.method, r.url)).unwrap_or_default(),
            endpoint: request.map_or_else(
                || Endpoint {
                    name: format!("{}{label}", self.path.display()),
                    path: String::new(),
                },
                |request| Endpoint::of(request, draft.capture.as_ref(), &[]),
            ),
            request: draft.request,
            label: draft.label,
            has_templates: draft.has_templates,
            capture: draft.capture.map(Box::new),
            matched_by: draft.matched_by,
            status: draft.status,
            status_slots: draft.status_slots,
            headers: draft.headers,
            borrows_body: body.as_ref().is_some_and(|body| (1..=known).contains(&body.file)),
            body,
        })
    }

    fn body(&mut self, draft: &Draft) -> Result<Option<Body>, Flaw> {
        let (file, slot, mention) = match &draft.body {
            Stored::Nowhere => return Ok(None),
            Stored::Text(value) if draft.counts_braces => (
                0,
                Slot { span: value.span(), style: Style::JsonStringWithoutBraces },
                value.span().start,
            ),
            Stored::Text(value) => (0, Slot::of(*value), value.span().start),
            Stored::Tree(value) => (0, Slot::of_tree(*value), value.span().start),
            Stored::Span(span) => (0, Slot::raw(span.clone()), span.start),
            Stored::File { folder, name } => {
                let Some(file) = self.sidecar(folder, *name) else { return Ok(None) };
                (file, Slot::raw(0..self.sidecars[file - 1].bytes.len()), name.span().start)
            }
        };
        let source = if file == 0 { self.text } else { &self.sidecars[file - 1].bytes };
        let stored: Cow<[u8]> = match draft.body {
            Stored::Text(value) => value.bytes().unwrap_or_default(),
            Stored::Tree(value) if value.form() != Form::Json => {
                rendered(value, Dialect::Compact).into()
            }
            _ => Cow::Borrowed(&source[slot.span.clone()]),
        };
        let mut body = Body { file, source: Arc::clone(source), slot, mention, ..Body::default() };
        self.decode(&mut body, stored, draft).map_err(|flaw| Flaw {
            offset: mention,
            cause: format!("in a body, {}", flaw.cause),
            ..flaw
        })?;
        let says_json = draft.header("content-type").is_some_and(|name| name.contains("json"));
        if says_json && body.tree.is_empty() {
            let text = body.bytes();
            let flaw = json::parse(&text, Syntax::Strict)
                .err()
                .filter(|_| framing::starts_container(&text));
            self.broken.extend(flaw.map(|flaw| Flaw { offset: mention, ..flaw }));
        }
        Ok(Some(body))
    }

    fn decode(&self, body: &mut Body, mut text: Cow<[u8]>, draft: &Draft) -> Result<(), Flaw> {
        for layer in &draft.packing {
            if let Some(inner) = layer.decode(&text, self.allowance)? {
                body.layers.push(*layer);
                text = inner.into();
            }
        }
        body.packing = body.layers.len();
        let (media, mut inner) = (draft.header("content-type").unwrap_or_default(), None);
        if body.packing > 0 || matches!(body.slot.style, Style::Raw | Style::YamlBinary) {
            let coding = draft.header("content-encoding").unwrap_or_default();
            inner = layer::unpack(&text, coding, self.allowance, &mut body.layers)?;
            // A tap changes the bytes of the moment, which it doesn't decode.
            let is_decoded = draft.capture.is_none();
            let bytes = inner.as_deref().unwrap_or(&text);
            if let Some(charset) = Layer::of_charset(bytes, media).filter(|_| is_decoded)
                && let Some(decoded) = charset.decode(bytes, self.allowance)?
            {
                body.layers.push(charset);
                inner = Some(decoded);
            }
        }
        let (wire, content) = (&*text, inner.as_deref().unwrap_or(&text));
        let syntax = if body.can_be_text() { Syntax::Strict } else { Syntax::Loose };
        (body.framing, body.tree) = framing::frame(content, syntax, media)?;

        if !body.tree.is_empty() {
            let measures = Vec::from_iter(draft.measure.into_iter().chain([
                Measure::Wire,
                Measure::Decoded,
                Measure::Trimmed,
            ]));
            let headers = draft.headers.iter().filter(|header| header.is("content-length"));
            let headers =
                headers.map(|header| (header.slots[0].clone(), header.value.trim().parse().ok()));
            let fields =
                draft.lengths.iter().map(|field| (Slot::of(*field), field.number::<usize>()));
            body.lengths.extend(headers.chain(fields).filter_map(|(slot, length)| {
                let is_right =
                    |measure: &&Measure| length.is_some() && measure.of(content, wire) == length;
                Some((slot, *measures.iter().find(is_right)?))
            }));
            let headers = draft.headers.iter().filter(|header| is_checksum_header(&header.name));
            body.checksums.extend(headers.filter_map(|header| {
                Checksums::find((&header.slots[0], &header.value), &measures, content, wire)
            }));
        }
        let text = inner.map_or(text, Cow::Owned);
        let is_in_slot = body.layers.is_empty()
            && match body.slot.style {
                Style::Raw | Style::JsonTree => true,
                Style::JsonString => body.tree.is_empty(),
                _ => false,
            };
        body.decoded = (!is_in_slot).then(|| {
            let mut text = text.into_owned();
            text.shrink_to_fit();
            text
        });
        Ok(())
    }

    /// The index of a body file in the recording's files.
    fn sidecar(&mut self, folder: &Path, name: Value) -> Option<usize> {
        let name = name.text()?;
        let is_template = name.contains("{{");
        let name = Path::new(name.trim_start_matches('/'));
        let path = normalised(&self.path.parent()?.join(folder).join(name));
        if let Some(known) = self.sidecars.iter().position(|sidecar| sidecar.path == path) {
            return Some(known + 1);
        }
        let bytes = match name.components().any(|part| part == Component::ParentDir) {
            true => Err("it is outside the folder for bodies".to_owned()),
            false if is_template => {
                Err("that name is a template. To mutate the files that it can stand for, \
                                         give their folder with --fixtures too"
                    .to_owned())
            }
            false => (self.read)(&path).map_err(|error| error.to_string()),
        };
        match bytes {
            Ok(bytes) => self.sidecars.push(Original { path, bytes: Arc::new(bytes) }),
            Err(cause) => {
                let reason = format!("{} names it as a body, but {cause}", self.path.display());
                self.missing.push(Skipped { path, reason });
                return None;
            }
        }
        Some(self.sidecars.len())
    }
}
