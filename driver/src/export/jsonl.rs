//! JSON Lines in HttpMutator's shape, plain or in compressed shards.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Sink;
use super::output::{Draft, is_shard};
use super::response::{Mutated, Recorded, Text};
use crate::mutation::{Mutant, Part};
use crate::recording::splice;
use crate::recording::syntax::strings::{Escapes, push_quoted, to_base64};

const SHARD_ROWS: usize = 50_000;

/// Writes one response's rows. Most of a row is copied from the response's text as it stands.
struct Rows<'a> {
    recorded: &'a Recorded<'a>,
    text: Text<'a>,
    with_meta: bool,
    /// The start of a row, up to its body, and the length of that body. Many rows share it.
    head: Vec<u8>,
    head_is_for: Option<usize>,
    scratch: Vec<u8>,
}

impl<'a> Rows<'a> {
    fn new(recorded: &'a Recorded, with_meta: bool) -> Self {
        Self {
            recorded,
            text: recorded.text(true),
            with_meta,
            head: Vec::new(),
            head_is_for: None,
            scratch: Vec::new(),
        }
    }

    fn write(&mut self, mutant: Mutant, out: &mut impl Write) -> Result<()> {
        let mutated = self.recorded.mutate(mutant, &self.text)?;
        let length = self.text.length_header.map_or(0, |_| mutated.length);
        let head_is_for = (mutated.part == Part::Body).then_some(length);
        if head_is_for.is_none() || head_is_for != self.head_is_for {
            self.make_head(&mutated)?;
            self.head_is_for = head_is_for;
        }
        out.write_all(&self.head)?;
        let tail = &mut self.scratch;
        tail.clear();
        if self.text.is_compact() && !mutated.is_truncated {
            let mut copied = 0;
            for edit in &mutated.edits {
                out.write_all(&self.text.bytes[copied..edit.span.start])?;
                out.write_all(&edit.text)?;
                copied = edit.span.end;
            }
            out.write_all(&self.text.bytes[copied..])?;
        } else {
            match String::from_utf8(splice(&self.text.bytes, &mutated.edits)?) {
                Ok(_) if self.recorded.exchange.body().is_none() => tail.extend_from_slice(b"null"),
                Ok(text) => push_quoted(text.as_bytes(), Escapes::Few, tail),
                Err(binary) => {
                    push_quoted(&to_base64(binary.as_bytes()), Escapes::Few, tail);
                    tail.extend_from_slice(br#","_httpmut_body_encoding":"base64""#);
                }
            }
        }
        if self.with_meta {
            self.recorded.push_meta(mutant, tail);
        }
        tail.extend_from_slice(b"}\n");
        Ok(out.write_all(tail)?)
    }

    fn make_head(&mut self, mutated: &Mutated) -> Result<()> {
        let mut headers = serde_json::Map::new();
        for (header, value) in self.recorded.headers(mutated) {
            let number = value.parse::<u64>().ok().filter(|_| header.is_number());
            // An object holds a name once, so its values are joined as HTTP joins them.
            let value = match headers.get(&header.name).and_then(serde_json::Value::as_str) {
                Some(earlier) => format!("{earlier}, {value}").into(),
                None => number.map_or(value.into(), Into::into),
            };
            headers.insert(header.name.clone(), value);
        }
        self.head.clear();
        write!(self.head, r#"{{"Status Code":{},"Headers":"#, mutated.status)?;
        serde_json::to_writer(&mut self.head, &headers)?;
        Ok(self.head.write_all(br#","Body":"#)?)
    }
}

pub(super) struct Plain {
    draft: Draft,
    out: BufWriter<File>,
    with_meta: bool,
}

impl Plain {
    pub(super) fn new(folder: &Path, with_meta: bool) -> io::Result<Self> {
        let (draft, out) = Draft::create(folder, "mutants.jsonl")?;
        Ok(Self { draft, out, with_meta })
    }
}

impl Sink for Plain {
    fn add(&mut self, recorded: &Recorded) -> Result<()> {
        let mut rows = Rows::new(recorded, self.with_meta);
        recorded.mutants.iter().try_for_each(|&mutant| rows.write(mutant, &mut self.out))
    }

    fn finish(mut self: Box<Self>) -> io::Result<Vec<String>> {
        self.out.flush()?;
        Ok(vec![self.draft.keep()?])
    }
}

type Shard = zstd::Encoder<'static, BufWriter<File>>;

pub(super) struct Sharded {
    folder: PathBuf,
    drafts: Vec<Draft>,
    shard: Shard,
    rows: usize,
    with_meta: bool,
}

impl Sharded {
    pub(super) fn new(folder: &Path, with_meta: bool) -> io::Result<Self> {
        let mut drafts = Vec::new();
        let shard = Self::open(folder, &mut drafts)?;
        Ok(Self { folder: folder.to_owned(), drafts, shard, rows: 0, with_meta })
    }

    fn open(folder: &Path, drafts: &mut Vec<Draft>) -> io::Result<Shard> {
        let (draft, out) =
            Draft::create(folder, &format!("mutants-{:05}.jsonl.zst", drafts.len()))?;
        drafts.push(draft);
        zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)
    }
}

impl Sink for Sharded {
    fn add(&mut self, recorded: &Recorded) -> Result<()> {
        let mut rows = Rows::new(recorded, self.with_meta);
        for &mutant in recorded.mutants {
            if self.rows == SHARD_ROWS {
                let next = Self::open(&self.folder, &mut self.drafts)?;
                std::mem::replace(&mut self.shard, next).finish()?.flush()?;
                self.rows = 0;
            }
            rows.write(mutant, &mut self.shard)?;
            self.rows += 1;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<Vec<String>> {
        self.shard.finish()?.flush()?;
        // The last shards of a longer export would pass for this one's.
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            if is_shard(&entry.file_name().to_string_lossy()) {
                fs::remove_file(entry.path())?;
            }
        }
        self.drafts.into_iter().map(Draft::keep).collect()
    }
}
