//! The flags and settings that choose recordings and mutants.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde::Serialize;

use crate::exit::Exit;
use crate::mutation::{Choices, Operator, Ranges, Rules, TableOperator};
use crate::recording::{Layout, Reading};

// These flags are skipped in the run's identity because runs compare what comes of them: the
// recordings, and the `Rules`.
#[derive(clap::Args, Clone, Debug, Serialize)]
#[command(next_help_heading = "Recordings and mutants")]
pub(crate) struct Inputs {
    /// A recording, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH")]
    #[serde(skip)]
    pub fixtures: Vec<PathBuf>,

    /// Only the files that fit this glob; may be repeated
    #[arg(long, value_name = "GLOB")]
    #[serde(skip)]
    pub include: Vec<String>,

    /// Not the files that fit this glob; may be repeated
    #[arg(long, value_name = "GLOB")]
    #[serde(skip)]
    pub exclude: Vec<String>,

    /// The files that fit this glob are one response's body, whatever they look like; may be repeated
    #[arg(long, value_name = "GLOB")]
    #[serde(skip)]
    body: Vec<String>,

    /// Decides the mutants' values
    #[arg(long, default_value_t = Choices::default().seed)]
    #[serde(skip)]
    seed: u64,

    /// Only these operators: codes, or the sets default, drift, status, source and all
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    #[serde(skip)]
    operators: Vec<String>,

    /// Not these operators
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    #[serde(skip)]
    skip_operators: Vec<String>,

    /// Leave alone what is at and below this JSON pointer glob, or this header; may be repeated
    #[arg(long, value_name = "GLOB")]
    #[serde(skip)]
    ignore_path: Vec<String>,

    /// Defaults for a kind of API
    #[arg(long)]
    #[serde(skip)]
    preset: Option<Preset>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Preset {
    /// Every default operator
    Rest,
    /// No status operators, except those that --operators names
    Graphql,
}

/// What decides the mutants beside the flags.
#[derive(Default)]
pub(crate) struct MutantSettings {
    pub ranges: Ranges,
    /// The `[[operator]]` tables.
    pub tables: Vec<TableOperator>,
    /// The operators that the program was built with.
    pub operators: Vec<Arc<dyn Operator>>,
    pub endpoints: Vec<String>,
    /// The `[[format]]` tables.
    pub formats: Vec<Layout>,
}

impl Inputs {
    /// The rules with no unscored operators but those that are named.
    pub(crate) fn rules(&self, settings: &MutantSettings) -> Result<Rules> {
        self.rules_with(settings, |_| {})
    }

    /// The rules for a listing, in which `--operators` gives just what it names.
    pub(crate) fn rules_to_list(&self, settings: &MutantSettings) -> Result<Rules> {
        self.rules_with(settings, Choices::add_unscored_to_default)
    }

    /// The rules of a run that judges uses.
    pub(crate) fn rules_to_judge(&self, settings: &MutantSettings) -> Result<Rules> {
        self.rules_with(settings, |choices| {
            choices.add_unscored_to_default();
            choices.pair_number_operators();
        })
    }

    fn rules_with(&self, settings: &MutantSettings, adjust: fn(&mut Choices)) -> Result<Rules> {
        let tidy = |codes: &[String]| -> Vec<String> {
            codes.iter().map(|code| code.trim().to_owned()).collect()
        };
        let mut choices = Choices {
            seed: self.seed,
            operators: tidy(&self.operators),
            skip_operators: tidy(&self.skip_operators),
            ignore_paths: self.ignore_path.clone(),
            endpoints: settings.endpoints.clone(),
            ranges: settings.ranges.clone(),
            tables: settings.tables.clone(),
            unscored: Vec::new(),
            reading: Reading { formats: settings.formats.clone(), bodies: self.body.clone() },
        };
        adjust(&mut choices);
        let usage = |cause| Exit::Usage.because(cause);
        if self.preset == Some(Preset::Graphql) {
            choices.skip_status_operators(&settings.operators).map_err(usage)?;
        }
        Rules::new(choices, &settings.operators).map_err(usage)
    }
}
