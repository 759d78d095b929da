//! Tells from its contents what a file is.

use std::path::Path;

use super::formats::{self, Known, pygithub};
use super::framing::{self, Framing, lines, starts_container};
use super::syntax::json::{self, Syntax};
use super::syntax::{Flaw, Tree, yaml};
use super::{Reading, envelope};

/// Programs and prose may have a line that happens to be JSON.
const NEVER_RECORDINGS: &[&str] = &[
    "c", "cc", "cfg", "cjs", "cpp", "cs", "css", "ex", "exs", "go", "h", "hpp", "htm", "html",
    "ini", "java", "js", "jsx", "kt", "lock", "md", "mjs", "php", "py", "pyi", "rb", "rs", "rst",
    "scala", "sh", "swift", "toml", "ts", "tsx",
];

/// A file with one of these as an extension holds what a test expects, and not what it is served.
const EXPECTED_OUTPUT: &[&str] =
    &["ambr", "approved", "expected", "golden", "received", "snap", "snapshot", "verified"];

const UNKNOWN_LAYOUT: &str = "it holds requests and responses in a layout that httpmut doesn't know, so \
    it is outside the score. Run with --capture, or describe the layout in a [[format]] table. If the file \
    is one response's body, name it with --body";

pub(super) enum Detected<'r> {
    /// A recorder's document, as JSON or as YAML.
    Document { format: Known<'r>, tree: Tree, is_yaml: bool },
    /// A response as `curl -i` prints it.
    RawHttp,
    /// PyGithub's replay data.
    PyGithub,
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

pub(super) fn detect<'r>(
    path: &Path,
    text: &[u8],
    reading: &'r Reading,
) -> Result<Detected<'r>, Refusal> {
    if reading.is_body(path) {
        return match framing::frame(text, Syntax::Strict, "xml")? {
            (Framing::Opaque, _)
                if !starts_container(text)
                    && !framing::containers(text, lines(text))?.is_empty() =>
            {
                Ok(Detected::Bare(Framing::SomeLines))
            }
            (Framing::Opaque, _) => {
                Err(Refusal::Other("--body names it, but it is neither JSON nor XML"))
            }
            (framing, _) => Ok(Detected::Bare(framing)),
        };
    }
    if is_expected_output(path) {
        return Err(Refusal::Other(
            "it is a snapshot or other expected output. If tests are served it, name it with --body",
        ));
    }
    let document = |tree: Tree, is_yaml: bool| {
        let Some(first) = tree.roots(text).next() else { return Ok(None) };
        match formats::recognise(first, &reading.formats) {
            Some(format) => Ok(Some(Detected::Document { format, tree, is_yaml })),
            None if tree.roots(text).take(2).any(envelope::holds_exchanges) => {
                Err(Refusal::Other(UNKNOWN_LAYOUT))
            }
            None => Ok(None),
        }
    };
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let content = text[json::after_bom(text)..].trim_ascii_start();
    match content {
        [] => return Err(Refusal::Other("it is empty")),
        [b'P', b'K', 3, 4, ..] => {
            return Err(Refusal::Other("it is a zip archive with no HAR in it"));
        }
        [0x1F, 0x8B, ..] => return Err(Refusal::Other("its gzip data is damaged or truncated")),
        _ if content.starts_with(b"HTTP/") => return Ok(Detected::RawHttp),
        _ if pygithub::recognises(content) => return Ok(Detected::PyGithub),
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
            return Ok(document(tree, false)?.unwrap_or(Detected::Bare(Framing::Json)));
        }
        Ok(_) => return Err(Refusal::Other("it is in no known format")),
        Err(flaw) if flaw.past_limit => return Err(flaw.into()),
        Err(flaw) => flaw,
    };
    if let Ok(tree) = json::parse(text, Syntax::Loose)
        && let Some(found) = document(tree, false)?
    {
        return Ok(found);
    }
    if NEVER_RECORDINGS.contains(&&*extension) {
        return Err(Refusal::Other("it is source code or prose"));
    }
    let named_yaml = matches!(&*extension, "yaml" | "yml");
    if named_yaml || has_cassette_key(text) {
        let tree = yaml::parse(text).map_err(|flaw| blame_template(flaw, text))?;
        return document(tree, true)?.ok_or(Refusal::Other("it is YAML, but no known recorder's"));
    }
    match framing::frame(text, Syntax::Strict, if extension == "xml" { "xml" } else { "" })? {
        (Framing::JsonLines, tree) => {
            Ok(document(tree, false)?.unwrap_or(Detected::Bare(Framing::JsonLines)))
        }
        (Framing::Xml, tree) if tree.roots(text).any(envelope::holds_exchanges) => {
            Err(Refusal::Other(UNKNOWN_LAYOUT))
        }
        (framing @ (Framing::Events | Framing::Prefixed | Framing::Xml), _) => {
            Ok(Detected::Bare(framing))
        }
        _ => some_lines(text, flaw, named_json),
    }
}

fn is_expected_output(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split('.').skip(1).any(|extension| EXPECTED_OUTPUT.contains(&extension))
        || path.iter().any(|folder| folder == "__snapshots__")
}

/// Whether a line starts as only a YAML cassette's does.
fn has_cassette_key(text: &[u8]) -> bool {
    let is_list = lines(text).next().is_some_and(|first| text[first].starts_with(b"-"));
    lines(text).any(|line| match &text[line] {
        b"interactions:" | b"http_interactions:" | b"- response:" => true,
        b"request:" | b"- request:" => is_list,
        line if line.starts_with(b"version: api.keploy.io/") => true,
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
fn some_lines(text: &[u8], flaw: Flaw, named_json: bool) -> Result<Detected<'static>, Refusal> {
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
