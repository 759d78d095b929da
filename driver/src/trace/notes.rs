//! Reads the notes that the tracers write. `docs/agent.md` describes them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use serde::Deserialize;

use crate::model::{Access, CodeLine, Name, TestName};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Note {
    Document {
        id: Arc<str>,
        text: String,
    },
    Declined {
        keys: BTreeSet<String>,
    },
    Parsed {
        #[serde(flatten)]
        reader: Reader,
        document: Arc<str>,
        is_followed: bool,
    },
    Value(Value),
    Followed(Value),
    Model(Model),
    Bound(Bound),
    Head {
        #[serde(flatten)]
        reader: Reader,
        how: Access,
        key: Option<Arc<str>>,
        #[serde(flatten)]
        head: Head,
    },
    Raw {
        #[serde(flatten)]
        reader: Reader,
        #[serde(flatten)]
        head: Head,
        /// Whether the line may only be keeping the bytes for a parser.
        #[serde(default)]
        is_buffering: bool,
    },
    Requested(Stack),
    Decoded(Stack),
    Named {
        #[serde(flatten)]
        reader: Reader,
        document: Arc<str>,
        pointer: String,
        #[serde(flatten)]
        name: Name,
    },
    Untapped {
        #[serde(flatten)]
        reader: Reader,
    },
    Echo {
        #[serde(flatten)]
        reader: Reader,
        document: Arc<str>,
    },
}

impl Note {
    pub(super) fn reader(&self) -> Option<&Reader> {
        match self {
            Self::Document { .. } | Self::Declined { .. } | Self::Model(_) => None,
            Self::Requested(Stack { reader, .. })
            | Self::Decoded(Stack { reader, .. })
            | Self::Value(Value { reader, .. })
            | Self::Followed(Value { reader, .. })
            | Self::Bound(Bound { reader, .. })
            | Self::Parsed { reader, .. }
            | Self::Head { reader, .. }
            | Self::Raw { reader, .. }
            | Self::Named { reader, .. }
            | Self::Untapped { reader }
            | Self::Echo { reader, .. } => Some(reader),
        }
    }
}

/// The client's lines that led to something being done with a response, the innermost first.
#[derive(Deserialize)]
pub(super) struct Stack {
    /// This has only the test.
    #[serde(flatten)]
    pub reader: Reader,
    pub lines: Vec<CodeLine>,
    /// The number of the test's line that called the outermost of them.
    pub test_line: Option<u32>,
    #[serde(flatten)]
    pub head: Head,
    /// False if the tracer can't see who reads the status.
    pub is_status_watched: Option<bool>,
}

/// A struct or a class whose fields a decoder fills.
#[derive(Deserialize)]
pub(super) struct Model {
    pub id: Arc<str>,
    /// A path that ends with the model's folder, or the end of the path of its file.
    pub home: String,
    pub name: String,
    pub fields: Vec<Field>,
    #[serde(default)]
    pub ignores_case: bool,
    #[serde(default)]
    pub can_be_handed: bool,
}

#[derive(Deserialize)]
pub(super) struct Field {
    pub name: String,
    pub keys: Vec<Arc<str>>,
}

/// The decoding of the object at `pointer` into a model.
#[derive(Deserialize)]
pub(super) struct Bound {
    #[serde(flatten)]
    pub reader: Reader,
    pub model: Arc<str>,
    pub document: Arc<str>,
    pub pointer: String,
    /// The client's lines that led to the decoder, the innermost first.
    #[serde(default)]
    pub lines: Vec<CodeLine>,
}

/// A read in a document.
#[derive(Deserialize)]
pub(super) struct Value {
    #[serde(flatten)]
    pub reader: Reader,
    pub how: Access,
    pub document: Arc<str>,
    pub pointer: String,
    /// None for a look at all of the object at `pointer`.
    pub key: Option<Arc<str>>,
    /// Whether `pointer` is that of an XML element named `key`, whose text is read.
    #[serde(default)]
    pub is_text: bool,
    /// Whether a library has chosen the key, which a schema may declare.
    #[serde(default)]
    pub is_by_library: bool,
    /// Whether a library has listed the object's keys, and so may be reading all of them for no schema.
    #[serde(default)]
    pub is_listed_by_library: bool,
}

#[derive(Deserialize)]
pub(super) struct Reader {
    /// None if the read is not the client's, but a test's or a serialiser's.
    #[serde(flatten)]
    pub at: Option<CodeLine>,
    pub test: Option<TestName>,
}

/// What tells one response from another. The method and the URL are empty if they are unknown.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub(super) struct Head {
    pub method: String,
    pub url: String,
    pub status: u16,
}

/// A line that can't be read is left out: a process may have been ended in the middle of it.
pub(super) fn read(folder: &Path) -> Result<Vec<Note>> {
    let mut notes = Vec::new();
    for file in fs::read_dir(folder)? {
        let bytes = fs::read(file?.path())?;
        notes.par_extend(
            bytes
                .par_split(|byte| *byte == b'\n')
                .filter_map(|line| serde_json::from_slice::<Note>(line).ok()),
        );
    }
    Ok(notes)
}
