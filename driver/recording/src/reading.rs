//! The settings that decide what a file is taken to be. A run stores them with its rules.

use std::path::Path;

use globset::GlobBuilder;
use serde::{Deserialize, Serialize};

use super::formats::Layout;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    /// The user's `[[format]]` tables.
    pub formats: Vec<Layout>,
    /// Globs for the files that are only a body, whatever they look like.
    pub bodies: Vec<String>,
}

impl Reading {
    /// An error is a message for the user.
    pub fn check(&self) -> Result<(), String> {
        for pattern in &self.bodies {
            matcher(pattern).map_err(|error| format!("--body: {error}"))?;
        }
        self.formats.iter().try_for_each(Layout::check)
    }

    pub(super) fn is_body(&self, path: &Path) -> bool {
        self.bodies.iter().flat_map(|pattern| matcher(pattern)).any(|glob| glob.is_match(path))
    }
}

/// As with `--include`, a pattern fits at any depth, and one that fits a folder takes in all below it.
fn matcher(pattern: &str) -> Result<globset::GlobSet, globset::Error> {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    let globs = [format!("**/{pattern}"), format!("**/{pattern}/**")];
    let globs = globs.iter().map(|glob| GlobBuilder::new(glob).literal_separator(true).build());
    globset::GlobSet::new(globs.collect::<Result<Vec<_>, _>>()?)
}
