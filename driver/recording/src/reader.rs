//! Reads one file into a recording.

use std::path::Path;
use std::sync::Arc;

use super::allowance::Allowance;
use super::assemble::Assembler;
use super::detect::{Detected, Refusal, detect};
use super::draft::{Draft, Stored};
use super::edit::{Edit, splice};
use super::exchange::Exchange;
use super::formats::{pygithub, raw_http};
use super::framing::{self, Framing};
use super::layer::{self, Layer};
use super::syntax::{Flaw, aliases};
use super::{Files, MAX_BYTES, Original, Reading, Recording, Shape, Skipped, normalised};

/// Reads the recording at `path`, asking `files` for it and for any body file that it names.
pub fn read(path: &Path, files: Files, reading: &Reading) -> Result<Recording, Skipped> {
    let path = normalised(path);
    let skip = |reason: String| Skipped { path: path.clone(), reason };
    let bytes = Arc::new(files(&path).map_err(|error| skip(error.to_string()))?);
    if bytes.len() > MAX_BYTES {
        return Err(skip(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    let mut layers = Vec::new();
    let unpacked = if bytes.starts_with(b"PK\x03\x04") {
        let har = Layer::ZippedHar.decode(&bytes, &Allowance::new());
        har.inspect(|har| layers.extend(har.as_ref().map(|_| Layer::ZippedHar)))
    } else {
        layer::unpack(&bytes, "", &Allowance::new(), &mut layers)
    };
    let unpacked = unpacked.map_err(|flaw| skip(flaw.cause))?;
    let mut recording = Recording {
        text: unpacked.map_or_else(|| Arc::clone(&bytes), Arc::new),
        files: vec![Original { path: path.clone(), bytes }],
        layers,
        ..Recording::default()
    };
    loop {
        let aliases = recording.fill(files, reading).map_err(|refusal| match refusal {
            Refusal::Flawed(flaw) => {
                skip(format!("line {}: {}", recording.line_of(flaw.offset), flaw.cause))
            }
            Refusal::Other(reason) => skip(reason.to_owned()),
        })?;
        if aliases.is_empty() {
            return Ok(recording);
        }
        let text = splice(&recording.text, &aliases).map_err(|error| skip(error.to_string()))?;
        recording.text = Arc::new(text);
        recording.spelt_out.push(aliases);
    }
}

impl Recording {
    /// Reads the exchanges from the text. Returns the aliases that must be spelt out first, if any.
    fn fill(&mut self, files: Files, reading: &Reading) -> Result<Vec<Edit>, Refusal> {
        let (path, text) = (self.path().to_owned(), Arc::clone(&self.text));
        let detected = detect(&path, &text, reading)?;
        let (format, shape, drafts) = match &detected {
            Detected::Document { format, tree, is_yaml } => {
                let mut drafts = Vec::new();
                for root in tree.roots(&text).filter(|root| !is_yaml || root.kind().is_container())
                {
                    format.read(root, &path, &mut drafts)?;
                }
                (format.name(), if *is_yaml { Shape::Yaml } else { Shape::Json }, drafts)
            }
            Detected::RawHttp => ("raw HTTP", Shape::Lines, vec![raw_http::read(&text)?]),
            Detected::PyGithub => ("PyGithub", Shape::Lines, pygithub::read(&text)),
            Detected::Bare(framing) => {
                let name = match framing {
                    Framing::JsonLines => "JSON Lines",
                    Framing::Events => "server-sent events",
                    Framing::SomeLines => "text with JSON lines",
                    Framing::Xml => "XML",
                    Framing::Form => "form",
                    Framing::Json | Framing::Prefixed | Framing::Opaque => "JSON",
                };
                (
                    name,
                    Shape::Bare,
                    vec![Draft { body: Stored::Span(0..text.len()), ..Draft::default() }],
                )
            }
        };
        (self.format, self.shape) = (format.to_owned(), shape);
        if drafts.is_empty() {
            return Err(Refusal::Other("it is a recorder's file, but holds no HTTP response"));
        }
        let mut assembler = Assembler {
            path: &path,
            text: &text,
            read: files,
            allowance: &Allowance::new(),
            sidecars: Vec::new(),
            missing: Vec::new(),
            broken: Vec::new(),
        };
        let exchanges = drafts.into_iter().map(|draft| assembler.exchange(draft));
        self.exchanges = exchanges.collect::<Result<_, Flaw>>()?;
        self.files.splice(1.., assembler.sidecars);
        self.missing = assembler.missing;
        // Finding a line takes a pass over the file, so only the first is named.
        if let [first, others @ ..] = &assembler.broken[..] {
            let more = if others.is_empty() {
                String::new()
            } else {
                format!(" and {} more", others.len())
            };
            let line = self.line_of(first.offset);
            let reason =
                format!("only the body at line {line}{more}, as it is not JSON: {}", first.cause);
            self.missing.push(Skipped { path: path.clone(), reason });
        }
        self.share_lengths();
        match (&detected, &mut self.exchanges[0].body) {
            (Detected::Bare(Framing::SomeLines), Some(body)) => {
                body.framing = Framing::SomeLines;
                body.tree = framing::containers(&text, framing::lines_of_responses(&text))?;
            }
            // Without a header, only the file's name has said that it is XML.
            (Detected::Bare(Framing::Xml), Some(body)) if body.tree.is_empty() => {
                (body.framing, body.tree) = (Framing::Xml, Framing::Xml.values(&text));
            }
            (Detected::Document { tree, is_yaml: true, .. }, _) => {
                let slots = self.exchanges.iter().flat_map(Exchange::slots);
                let mut offsets: Vec<_> =
                    slots.map(|slot| slot.span.end.saturating_sub(1)).collect();
                offsets.sort_unstable();
                return Ok(aliases::spell_out(tree, &text, &offsets)?);
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    /// Has the first exchange with a body file keep the lengths and checksums of the later ones right too.
    fn share_lengths(&mut self) {
        let mut later = vec![(Vec::new(), Vec::new()); self.files.len()];
        for exchange in self.exchanges.iter_mut().rev() {
            let Some(body) = &mut exchange.body else { continue };
            let (lengths, checksums) = &mut later[body.file];
            if exchange.borrows_body {
                lengths.append(&mut body.lengths);
                checksums.append(&mut body.checksums);
            } else {
                body.lengths.append(lengths);
                body.checksums.append(checksums);
            }
        }
    }
}
