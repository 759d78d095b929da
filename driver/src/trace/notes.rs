//! Reads the notes that the tracers write. `docs/agent.md` describes them.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use serde::Deserialize;

use crate::model::{Access, CodeLine, TestName};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Note {
    Document {
        id: String,
        text: String,
    },
    Declined {
        keys: BTreeSet<String>,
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
        notes.par_extend(
            bytes
                .par_split(|byte| *byte == b'\n')
                .filter_map(|line| serde_json::from_slice::<Note>(line).ok()),
        );
    }
    Ok(notes)
}
