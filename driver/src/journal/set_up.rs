//! How far a run's set-up got, so that `--resume` need not repeat it.
//!
//! The results themselves are elsewhere: the recordings with the manifest, and the trace in the journal.

use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::folder::{Folder, unwritable};
use crate::model::SideBySide;
use crate::{secrets, whole_file};

pub(super) const FILE: &str = "set-up.json";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct StoredSetUp {
    /// A hash of httpmut's version and the options, with those that only choose recordings.
    pub asked: String,
    /// What the summary must say of responses that the run leaves out.
    pub remarks: Vec<String>,
    pub is_traced: bool,
    pub side_by_side: Option<SideBySide>,
}

impl StoredSetUp {
    pub(crate) fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(folder.join(FILE)).ok()?).ok()
    }

    pub(crate) fn keep(mut self, folder: &Folder) -> Result<()> {
        self.remarks.iter_mut().for_each(|text| *text = secrets::hide_text(text).into_owned());
        whole_file::write(&folder.path().join(FILE), &serde_json::to_vec(&self)?)
            .map_err(|error| unwritable(folder.path(), &error))
    }
}
