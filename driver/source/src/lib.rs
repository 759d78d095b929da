//! Source files: finds the places where their code can be mutated, and writes C and C++ files
//! with all of their mutants behind run-time switches. [`bazel`] finds and builds their tests.

pub mod bazel;
mod cases;
mod context;
mod diagnostics;
mod language;
mod operator;
mod rewrite;
mod schemata;
mod sites;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use context::Usage;
pub use diagnostics::{Mention, errors};
use httpmut_recording::{Edit, Position, splice};
pub use language::Language;
pub use operator::Operator;
pub use schemata::{Channels, Schemata, Switch};

/// A parsed source file.
#[derive(Debug)]
pub struct Source {
    pub language: Language,
    text: Arc<Vec<u8>>,
    /// The sites, in the order in which their tokens appear.
    pub sites: Vec<Site>,
    comments: Vec<Range<usize>>,
    /// Describes the first syntax error, if there is one. Code that doesn't parse has no sites.
    pub flaw: Option<String>,
}

/// An expression or a statement that can change.
#[derive(Debug)]
pub struct Site {
    /// The bytes that reports show as the original code. Usually they are an operator.
    pub token: Range<usize>,
    pub position: Position,
    pub changes: Vec<Change>,
    /// The bytes of the whole expression or statement.
    whole: Range<usize>,
    form: Form,
    usage: Usage,
    /// Whether the site can't be put behind a run-time switch, as when its value is needed at
    /// compile time.
    is_fixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// A binary expression, with its operator spelt as a symbol.
    Binary(&'static str),
    Expression,
    Statement,
}

#[derive(Debug)]
pub struct Change {
    pub operator: Operator,
    /// The code that replaces the token. None if the code is removed.
    pub after: Option<String>,
    /// The edits that make the change. They are sorted, and all lie within the site.
    edits: Vec<Edit>,
}

impl Source {
    /// Parses the file in whichever of its possible languages gives the fewest errors. Fails, with
    /// the cause, if the file's name fits no known language or nothing in the file parses.
    pub fn read(path: &Path, text: Arc<Vec<u8>>) -> Result<Self, String> {
        let mut best: Option<(usize, Self)> = None;
        for &language in Language::of(path) {
            let (errors, source) = sites::find(language, &text)?;
            if best.as_ref().is_none_or(|(fewest, _)| errors < *fewest) {
                best = Some((errors, source));
            }
            if errors == 0 {
                break;
            }
        }
        let (_, source) = best.ok_or("its name is not that of a C, C++, Java or Go file")?;
        match source {
            Self { flaw: Some(flaw), sites, .. } if sites.is_empty() => Err(flaw),
            source => Ok(source),
        }
    }

    pub fn text(&self) -> &[u8] {
        &self.text
    }

    pub fn before(&self, site: &Site) -> String {
        String::from_utf8_lossy(&self.text[site.token.clone()]).into_owned()
    }

    /// The whole file's text with one change made.
    pub fn changed(&self, change: &Change) -> Result<Vec<u8>> {
        splice(&self.text, &change.edits)
    }

    /// The file's text with a comment appended, which changes its length but not its meaning.
    pub fn control(&self) -> Vec<u8> {
        let end: &[u8] = if self.text.ends_with(b"\n") { b"" } else { b"\n" };
        [&self.text, end, b"/* httpmut */\n"].concat()
    }

    /// The line that `site` starts on, without its indentation.
    pub fn line(&self, site: &Site) -> String {
        let (before, after) = self.text.split_at(site.token.start);
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let end = before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len());
        String::from_utf8_lossy(self.text[start..end].trim_ascii()).into_owned()
    }
}
