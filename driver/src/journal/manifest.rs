//! What a run was about: its settings, and copies of its recordings.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::copies::{self, Copy, Purpose};
use super::identity::Identity;
use super::migration;
use super::shard::Shard;
use crate::exit::Exit;
use crate::model::{MutantIndex, Scope, TargetNo};
use crate::mutation::{Choices, Operator, Rules, Target};
use crate::recording::{self, Files, Skipped};
use crate::{secrets, whole_file};

pub(super) const FILE: &str = "run.json";

/// The version of the whole folder. `migration` opens the earlier ones.
const FORMAT: u32 = 3;

#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    format: u32,
    /// The arguments that name the tests, as `replay` takes them.
    pub tests: Vec<String>,
    /// This program, then the other flags that `replay` needs.
    pub replay: Vec<String>,
    /// The options that may change a verdict.
    options: Identity,
    version: String,
    pub shard: Option<Shard>,
    pub rules: Rules,
    pub scope: Scope,
    /// Each recording's files, the main one first.
    recordings: Vec<Vec<Copy>>,
    pub skipped: Vec<Skipped>,
}

impl Manifest {
    pub(crate) fn new(
        options: Identity,
        index: &MutantIndex,
        tests: &[String],
        replay: &[String],
        shard: Option<Shard>,
        skipped: Vec<Skipped>,
    ) -> Self {
        let concealed =
            |words: &[String]| words.iter().map(|word| secrets::conceal(word).into()).collect();
        let hidden =
            |file: Skipped| Skipped { reason: secrets::hide_text(&file.reason).into(), ..file };
        Self {
            format: FORMAT,
            tests: concealed(tests),
            replay: concealed(replay),
            options,
            version: env!("CARGO_PKG_VERSION").to_owned(),
            shard,
            rules: index.rules.clone(),
            scope: index.scope.clone(),
            recordings: index.all_targets().iter().map(copies_of).collect(),
            skipped: skipped.into_iter().map(hidden).collect(),
        }
    }

    /// The manifest comes last, so that a folder which has one has the copies too.
    pub(super) fn write(&self, folder: &Path, packed: Vec<copies::Packed>) -> io::Result<()> {
        copies::write(folder, &self.recordings, packed)?;
        whole_file::write(&folder.join(FILE), &serde_json::to_vec_pretty(self)?)
    }

    pub(crate) fn exists_in(folder: &Path) -> bool {
        folder.join(FILE).exists()
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(FILE);
        let bytes = fs::read(&path).map_err(|error| {
            Exit::Usage.because(format!(
                "no results in {}: {error}. Run httpmut-drive first, or give the --output of that run.",
                folder.display()
            ))
        })?;
        let mut value: serde_json::Value =
            serde_json::from_slice(&bytes).map_err(|error| damaged(&path, error))?;
        if value["format"].as_u64().is_some_and(|format| format > FORMAT.into()) {
            return Err(Exit::Usage.because(format!(
                "{} has format {}, which a later httpmut wrote. Upgrade httpmut to read it.",
                path.display(),
                value["format"]
            )));
        }
        migration::complete_manifest(&mut value);
        serde_json::from_value(value).map_err(|error| damaged(&path, error))
    }

    /// The run's mutants, from the copies in `folder`. `operators` are those that the program was built with.
    pub(crate) fn index(
        &self,
        folder: &Path,
        operators: &[Arc<dyn Operator>],
        purpose: Purpose,
    ) -> Result<MutantIndex> {
        let rules = self.rules.attach(operators).map_err(|cause| Exit::Usage.because(cause))?;
        Ok(MutantIndex::new(self.targets(folder, &rules, purpose)?, rules, self.scope.clone()))
    }

    pub(crate) fn targets(
        &self,
        folder: &Path,
        rules: &Rules,
        purpose: Purpose,
    ) -> Result<Vec<Target>> {
        if self.needs_migration() {
            return migration::targets(folder, &self.recordings, rules);
        }
        let read = |path: &Path, files: Files| recording::read(path, files, rules.reading());
        copies::read(folder, &self.recordings, rules, purpose, &read)
    }

    pub(super) fn needs_migration(&self) -> bool {
        self.format == migration::FIRST_FORMAT
    }

    /// Whether `targets` are just what the run judged. A copy with stand-ins for secrets is not.
    pub(crate) fn has_targets(&self, targets: &[Target]) -> bool {
        self.recordings == Vec::from_iter(targets.iter().map(copies_of))
    }

    pub(crate) fn has_specification(&self) -> bool {
        self.options.has("openapi")
    }

    pub(crate) fn has_captured(&self) -> bool {
        self.recordings.iter().flatten().any(|copy| copy.captured)
    }

    /// The files that the tests open.
    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.recordings.iter().flatten().filter(|copy| !copy.captured).map(|copy| copy.path.clone())
    }

    /// The path of the recording at `position`.
    pub(super) fn path_of(&self, position: usize) -> Option<&Path> {
        Some(&self.recordings.get(position)?.first()?.path)
    }

    /// Where each recording is in `other`, if it is there with the same contents.
    pub(super) fn positions_in(&self, other: &Self) -> Vec<Option<TargetNo>> {
        let positions: FxHashMap<_, _> = other.recordings.iter().zip(0..).collect();
        self.recordings
            .iter()
            .map(|copies| positions.get(copies).copied().map(TargetNo::new))
            .collect()
    }

    /// Whether `folder` holds a run to go on with. Fails if that is another run than this one, which
    /// `--resume` must not overwrite.
    pub(crate) fn can_resume(&self, folder: &Path) -> Result<bool> {
        if !Self::exists_in(folder) {
            return Ok(false);
        }
        let earlier = Self::read(folder)?;
        // The earlier run's time was up before it had chosen its files.
        if earlier.recordings.is_empty() {
            return Ok(false);
        }
        // Another version has other options. Its verdicts are not reused, so a looser match will do.
        let difference = if earlier.version == self.version {
            self.difference(&earlier)
        } else {
            self.difference_in_recordings(&earlier)
                .or(self.difference_in_mutants_or_tests(&earlier))
        };
        let Some(what) = difference else { return Ok(true) };
        Err(Exit::Usage.because(format!(
            "cannot resume the run in {}: {what} changed since. Run again without --resume.",
            folder.display()
        )))
    }

    /// What keeps `other` from being the same run, in words that go before "changed".
    pub(super) fn difference(&self, other: &Self) -> Option<String> {
        self.difference_in_recordings(other).or_else(|| self.difference_in_options(other))
    }

    fn difference_in_recordings(&self, other: &Self) -> Option<String> {
        let what = if self.recordings != other.recordings {
            "the recordings have"
        } else if self.shard != other.shard {
            "the shard has"
        } else if self.scope.files != other.scope.files {
            "the choice of recordings has"
        } else {
            return None;
        };
        Some(what.to_owned())
    }

    /// What keeps a verdict of the `other` run from holding for the same recording in this one.
    pub(super) fn difference_in_options(&self, other: &Self) -> Option<String> {
        if self.version != other.version {
            return Some("the version of httpmut has".to_owned());
        }
        self.options.difference(&other.options)
    }

    /// Compares only what means the same in all releases.
    fn difference_in_mutants_or_tests(&self, other: &Self) -> Option<String> {
        let scored = |rules: &Rules| Choices {
            unscored: Vec::new(),
            reading: Default::default(),
            ..rules.choices().clone()
        };
        let what = if scored(&self.rules) != scored(&other.rules) {
            "the operators or the seed have"
        } else if self.scope.strategy != other.scope.strategy {
            "the strategy has"
        } else if self.scope.only != other.scope.only {
            "the choice of mutants has"
        } else if self.tests != other.tests {
            "the test command has"
        } else {
            return None;
        };
        Some(what.to_owned())
    }
}

fn copies_of(target: &Target) -> Vec<Copy> {
    target.files().iter().map(|file| Copy::of(target, file)).collect()
}

pub(super) fn damaged(path: &Path, cause: impl std::fmt::Display) -> anyhow::Error {
    Exit::Usage.because(format!("{} is damaged: {cause}. Run httpmut-drive again.", path.display()))
}
