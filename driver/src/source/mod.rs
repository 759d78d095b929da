//! Source files: where their code can change, and all those changes as switches of one program.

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

use crate::recording::{Edit, Position, splice};
use context::Usage;
pub(crate) use diagnostics::{Mention, errors};
pub(crate) use language::Language;
pub(crate) use operator::Operator;
pub(crate) use schemata::{Channels, Schemata, Switch};

/// A parsed source file.
#[derive(Debug)]
pub(crate) struct Source {
    pub language: Language,
    text: Arc<Vec<u8>>,
    /// In the order of their tokens.
    pub sites: Vec<Site>,
    comments: Vec<Range<usize>>,
    /// What doesn't parse, and so has no sites.
    pub flaw: Option<String>,
}

/// An expression or a statement that can change.
#[derive(Debug)]
pub(crate) struct Site {
    /// What `before` shows: mostly an operator.
    pub token: Range<usize>,
    pub position: Position,
    pub changes: Vec<Change>,
    whole: Range<usize>,
    form: Form,
    usage: Usage,
    /// Whether the compiler needs its value, or it can't be wrapped for another reason.
    is_fixed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// With its operator, spelt as a symbol.
    Binary(&'static str),
    Expression,
    Statement,
}

#[derive(Debug)]
pub(crate) struct Change {
    pub operator: Operator,
    /// None for a removal.
    pub after: Option<String>,
    /// Sorted, and all within the site.
    edits: Vec<Edit>,
}

impl Source {
    /// Fails, with the cause, if the file is in no known language or nothing in it parses.
    pub(crate) fn read(path: &Path, text: Arc<Vec<u8>>) -> Result<Self, String> {
        let mut best: Option<(usize, Self)> = None;
        for &language in Language::of(path) {
            let (errors, source) = sites::find(language, &text)?;
            if best.as_ref().is_none_or(|best| errors < best.0) {
                best = Some((errors, source));
            }
            if errors == 0 {
                break;
            }
        }
        match best.ok_or("its name is not that of a C, C++, Java or Go file")?.1 {
            Self { flaw: Some(flaw), sites, .. } if sites.is_empty() => Err(flaw),
            source => Ok(source),
        }
    }

    pub(crate) fn text(&self) -> &[u8] {
        &self.text
    }

    pub(crate) fn before(&self, site: &Site) -> String {
        String::from_utf8_lossy(&self.text[site.token.clone()]).into_owned()
    }

    /// The whole file with one change.
    pub(crate) fn changed(&self, change: &Change) -> Result<Vec<u8>> {
        splice(&self.text, &change.edits)
    }

    /// The same code in a file of another length.
    pub(crate) fn control(&self) -> Vec<u8> {
        let end: &[u8] = if self.text.ends_with(b"\n") { b"" } else { b"\n" };
        [&self.text, end, b"/* httpmut */\n"].concat()
    }

    /// The line that `site` starts on, without its indentation.
    pub(crate) fn line(&self, site: &Site) -> String {
        let (before, after) = self.text.split_at(site.token.start);
        let start = memchr::memrchr(b'\n', before).map_or(0, |at| at + 1);
        let end = before.len() + memchr::memchr(b'\n', after).unwrap_or(after.len());
        String::from_utf8_lossy(self.text[start..end].trim_ascii()).into_owned()
    }
}
