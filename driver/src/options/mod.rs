//! The flags and settings of a run, resolved once.
//!
//! [`Options`] is also what identifies a run for `--resume`, `--incremental` and `merge`. Every
//! field of it, and of the groups of flags in it, is part of that `Identity` unless it is marked
//! `#[serde(skip)]`. So a new flag keeps verdicts from being reused until someone decides that it
//! can't change one.

mod gates;
mod identity;
mod inputs;
mod run;
mod schedule;
mod sources;
mod specification;
mod suite;

use std::path::{Path, PathBuf};

use anyhow::Result;
use httpmut_sequence::Specification;
use serde::Serialize;

use crate::exit::Exit;
use crate::model::Strategy;
use crate::mutation::{MutantId, Rules};
pub(crate) use gates::GateArgs;
pub(crate) use inputs::{Inputs, MutantSettings};
pub(crate) use run::RunArgs;
pub(crate) use schedule::Schedule;
pub(crate) use sources::SourceArgs;
pub(crate) use specification::{SpecificationArgs, usual_specification};
pub(crate) use suite::SuiteArgs;

/// Everything that the user asked of a run.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct Options {
    /// The seed and the operators, from the flags and the settings file's tables.
    pub rules: Rules,
    /// The codes of the chosen operators, which include those that the program was built with.
    operators: Vec<String>,
    /// The ids in the file that `--mutants` names.
    pub mutants: Option<Vec<MutantId>>,
    /// What `--openapi` names. Runs compare it by its contents.
    #[serde(
        rename = "openapi",
        skip_serializing_if = "Option::is_none",
        serialize_with = "identity::digest"
    )]
    pub specification: Option<Specification>,
    #[serde(flatten)]
    pub flags: RunArgs,
    /// The settings file, if one was read. Its contents are in the other fields.
    #[serde(skip)]
    pub settings_file: Option<PathBuf>,
}

impl Options {
    pub(crate) fn resolve(
        flags: RunArgs,
        settings: &MutantSettings,
        settings_file: Option<PathBuf>,
    ) -> Result<Self> {
        if flags.shard.is_some() && flags.gates.any() {
            return Err(Exit::Usage.because(
                "a shard is a partial run, on which no gate passes. Give --min-checked, --min-score and \
                 --baseline to `merge`; in httpmut.toml, put them under [merge].",
            ));
        }
        if flags.quick && flags.gates.min_score.is_some() {
            return Err(Exit::Usage.because(
                "--quick gives no score for --min-score. Use --min-checked, or leave out --quick.",
            ));
        }
        if flags.strategy == Strategy::Random && (flags.quick || flags.gates.min_checked.is_some())
        {
            return Err(Exit::Usage.because(
                "--strategy random decides no uses, so it goes with neither --quick nor --min-checked.",
            ));
        }
        if flags.since.is_some() && flags.gates.min_checked.is_some() {
            return Err(Exit::Usage.because(
                "--min-checked needs every recording, since one line may read them all. Use \
                 --incremental in place of --since.",
            ));
        }
        let rules = match flags.strategy {
            Strategy::Random => flags.inputs.rules(settings)?,
            Strategy::Fields | Strategy::Exhaustive => flags.inputs.rules_to_judge(settings)?,
        };
        let operators = rules.operators().iter().map(|id| rules.code(*id).to_owned()).collect();
        let mutants = flags.mutants.as_deref().map(read_ids).transpose()?;
        let specification = flags.specification.load()?;
        Ok(Self { rules, operators, mutants, specification, flags, settings_file })
    }

    /// Whether the run has all the mutants that it takes to judge a use.
    pub(crate) fn judges_uses(&self) -> bool {
        self.mutants.is_none() && self.flags.strategy != Strategy::Random
    }

    pub(crate) fn jobs(&self) -> usize {
        self.flags.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }
}

fn read_ids(path: &Path) -> Result<Vec<MutantId>> {
    let wrong =
        |cause: String| Exit::Usage.because(format!("--mutants {}: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| wrong(error.to_string()))?;
    let mut ids = Vec::new();
    for (line, number) in text.trim_start_matches('\u{FEFF}').lines().map(str::trim).zip(1..) {
        if !line.is_empty() && !line.starts_with('#') {
            let advice = "`httpmut-drive list` gives the ids";
            let bad = |_| wrong(format!("line {number}, {line:?}, is not a mutant's id; {advice}"));
            ids.push(line.parse().map_err(bad)?);
        }
    }
    if ids.is_empty() {
        return Err(wrong("it has no ids; write one a line".to_owned()));
    }
    Ok(ids)
}
