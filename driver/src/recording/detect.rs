//! Tells from its contents what a file is.

use std::path::Path;

use super::formats::{self, Format};
use super::framing::{self, Framing, lines, starts_container};
use super::syntax::json::{self, Syntax};
use super::syntax::{Flaw, Tree, yaml};

/// Programs and prose may have a line that happens to be JSON.
const NEVER_RECORDINGS: &[&str] = &[
    "c", "cc", "cfg", "cjs", "cpp", "cs", "css", "ex", "exs", "go", "h", "hpp", "htm", "html",
    "ini", "java", "js", "jsx", "kt", "lock", "md", "mjs", "php", "py", "pyi", "rb", "rs", "rst",
    "scala", "sh", "swift", "toml", "ts", "tsx",
];

pub(super) enum Detected {
    /// A recorder's document, as JSON or as YAML.
    Document {
        format: &'static Format,
        tree: Tree,
        is_yaml: bool,
    },
    RawHttp,
    /// Only a body.
    Bare(Framing),
}

pub(super) enum Refusal {
    Flawed(Flaw),
    /// Sound perhaps, but no recording.
    Other(&'static str),
}

impl From<Flaw> for Refusal {
    fn from(flaw: Flaw) -> Self {
        Self::Flawed(flaw)
    }
}

pub(super) fn detect(path: &Path, text: &[u8]) -> Result<Detected, Refusal> {
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let content = text[json::after_bom(text)..].trim_ascii_start();
    match content {
        [] => return Err(Refusal::Other("it is empty")),
        [b'P', b'K', 3, 4, ..] => return Err(Refusal::Other("it is a zip archive; unpack it")),
        [0x1F, 0x8B, ..] => return Err(Refusal::Other("its gzip data is damaged or truncated")),
        _ if content.starts_with(b"HTTP/") => return Ok(Detected::RawHttp),
        _ if content.starts_with(b"version https://git-lfs") => {
            return Err(Refusal::Other("it is a Git LFS pointer; run `git lfs pull`"));
        }
        _ if content[..content.len().min(4096)].contains(&0) => {
            return Err(Refusal::Other("it is binary, in no known format"));
        }
        _ => {}
    }
    let named_json = matches!(&*extension, "json" | "har" | "jsonl" | "ndjson");
    let flaw = match json::parse(text, Syntax::Strict) {
        Ok(tree) if starts_container(content) || named_json => {
            return Ok(document(tree, text, false).unwrap_or(Detected::Bare(Framing::Json)));
        }
        Ok(_) => return Err(Refusal::Other("it is in no known format")),
        Err(flaw) if flaw.past_limit => return Err(flaw.into()),
        Err(flaw) => flaw,
    };
    let loose = json::parse(text, Syntax::Loose).ok().and_then(|tree| document(tree, text, false));
    if let Some(found) = loose {
        return Ok(found);
    }
    if NEVER_RECORDINGS.contains(&&*extension) {
        return Err(Refusal::Other("it is source code or prose"));
    }
    let named_yaml = matches!(&*extension, "yaml" | "yml");
    if named_yaml || has_cassette_key(text) {
        let tree = yaml::parse(text).map_err(|flaw| blame_template(flaw, text))?;
        return document(tree, text, true)
            .ok_or(Refusal::Other("it is YAML, but no known recorder's"));
    }
    match framing::frame(text, Syntax::Strict)? {
        (Framing::JsonLines, tree) => {
            Ok(document(tree, text, false).unwrap_or(Detected::Bare(Framing::JsonLines)))
        }
        (Framing::Events, _) => Ok(Detected::Bare(Framing::Events)),
        _ => some_lines(text, flaw, named_json),
    }
}

fn document(tree: Tree, text: &[u8], is_yaml: bool) -> Option<Detected> {
    let format = formats::recognise(tree.roots(text).next()?)?;
    Some(Detected::Document { format, tree, is_yaml })
}

/// Whether a line starts as only a YAML cassette's does.
fn has_cassette_key(text: &[u8]) -> bool {
    let is_list = lines(text).next().is_some_and(|first| text[first].starts_with(b"-"));
    lines(text).any(|line| match &text[line] {
        b"interactions:" | b"http_interactions:" | b"- response:" => true,
        b"request:" | b"- request:" => is_list,
        _ => false,
    })
}

fn blame_template(flaw: Flaw, text: &[u8]) -> Flaw {
    if memchr::memmem::find(text, b"<%").is_none() {
        return flaw;
    }
    Flaw {
        cause: format!("{}; it seems to be an ERB template, which is not expanded", flaw.cause),
        ..flaw
    }
}

/// Text with JSON on some lines is a home-grown recording, unless it is damaged JSON, which
/// `flaw` describes, or damaged JSON Lines.
fn some_lines(text: &[u8], flaw: Flaw, named_json: bool) -> Result<Detected, Refusal> {
    let first = lines(text).next().unwrap_or_default();
    let read = |line| json::add_root(&mut Tree::default(), text, line, Syntax::Strict);
    let is_whole_line = read(first.clone()).is_ok();
    if is_whole_line && (named_json || lines(text).all(|line| starts_container(&text[line]))) {
        lines(text).try_for_each(read)?;
    }
    let opens_json = starts_container(&text[first.clone()]) && !is_whole_line;
    if named_json || (opens_json && (flaw.offset >= first.end || text[first.start] == b'{')) {
        return Err(blame_template(flaw, text).into());
    }
    match framing::containers(text, lines(text))?.is_empty() {
        true => Err(Refusal::Other("it is in no known format, and no line of it is JSON")),
        false => Ok(Detected::Bare(Framing::SomeLines)),
    }
}
