//! The notes that the tracer writes: a file for each process, and on each line an object whose one key
//! is the kind of note.
//!
//! | Kind | Fields | Meaning |
//! |---|---|---|
//! | `document` | `id`, `text` | The tests parsed this JSON |
//! | `value` | `how`, `document`, `pointer`, `key` | The client read a key of the object at `pointer` |
//! | `head` | `how`, `key`, `method`, `url`, `status` | The client read a header or, without a key, the status |
//! | `echo` | `document` | A test compared something with a value from a document that it loaded itself |
//!
//! All but `document` also have `file`, `line`, `function` and `test`.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use serde::Deserialize;

use crate::model::{Access, CodeLine, TestName};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Note {
    Document {
        id: String,
        text: String,
    },
    Value {
        #[serde(flatten)]
        reader: Reader,
        how: Access,
        document: String,
        pointer: String,
        key: Arc<str>,
    },
    Head {
        #[serde(flatten)]
        reader: Reader,
        how: Access,
        key: Option<Arc<str>>,
        #[serde(flatten)]
        head: Head,
    },
    Echo {
        #[serde(flatten)]
        reader: Reader,
        document: String,
    },
}

#[derive(Deserialize)]
pub(super) struct Reader {
    #[serde(flatten)]
    pub at: CodeLine,
    pub test: Option<TestName>,
}

/// What tells one response from another. The method and the URL are empty if they are unknown.
#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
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
        notes.extend(
            bytes
                .split(|byte| *byte == b'\n')
                .filter_map(|line| serde_json::from_slice::<Note>(line).ok()),
        );
    }
    Ok(notes)
}
