//! What `suggest` has found for a run's findings, which the reports show and `recheck` tries first.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::folder::{Folder, unwritable};
use super::manifest::damaged;
use crate::model::TestName;
use crate::mutation::MutantId;
use crate::{secrets, whole_file};

pub(super) const FILE: &str = "suggestions.json";

/// The suggestions by the key of their finding.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Suggestions(pub BTreeMap<String, Suggestion>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Suggestion {
    Proved {
        statements: Vec<String>,
        /// The diff that adds only these statements, with credentials masked.
        diff: String,
        /// The test that then fails, and the mutant with which it does unless that is a pool.
        test: TestName,
        mutant: Option<MutantId>,
    },
    /// There is no patch, for this reason.
    None(String),
}

impl Suggestions {
    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let bytes = fs::read(&path).map_err(|error| damaged(&path, error))?;
        let mut json = serde_json::from_slice(&bytes).map_err(|error| damaged(&path, error))?;
        secrets::restore_json(&mut json);
        serde_json::from_value(json).map_err(|error| damaged(&path, error))
    }

    pub(crate) fn write(&self, folder: &Folder) -> Result<()> {
        let mut json = serde_json::to_value(self)?;
        secrets::conceal_json(&mut json, &|key| key != "mutant");
        whole_file::write(&folder.path().join(FILE), &serde_json::to_vec(&json)?)
            .map_err(|error| unwritable(folder.path(), &error))
    }
}
