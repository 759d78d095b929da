//! The flags of `run` and `doctor`.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use super::suite::duration;
use super::{GateArgs, Inputs, Schedule, SourceArgs, SpecificationArgs, SuiteArgs};
use crate::journal::{DEFAULT_FOLDER, Shard};
use crate::model::{Strategy, Subject};

// A flag is skipped in the run's identity only if it can't change a verdict. `--since` and
// `--shard` choose recordings, which runs compare by their contents, and `--mutants` and `--openapi`
// are compared by what their files hold.
#[derive(clap::Args, Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) struct RunArgs {
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    #[serde(skip)]
    pub output: PathBuf,

    /// Decide what the tests check of what the client reads or the API returns, and the findings. Gives no score
    #[arg(long, conflicts_with_all = ["mutants", "kill_matrix", "src_file", "bazel_sources"])]
    pub quick: bool,

    /// Whose tests these are
    #[arg(long, value_enum, default_value_t = Subject::Auto)]
    pub subject: Subject,

    /// Which mutants need a verdict
    #[arg(long, value_enum, default_value_t = Strategy::Fields)]
    pub strategy: Strategy,

    /// How the mutants are run
    #[arg(long, value_enum, default_value_t = Schedule::Auto)]
    pub schedule: Schedule,

    /// Only the mutants whose ids this file has, one a line, each with a verdict of its own
    #[arg(long, value_name = "FILE")]
    #[serde(skip)]
    pub mutants: Option<PathBuf>,

    /// How many executions of the tests run at once [default: all cores, and more while tests
    /// with captured responses sleep]
    #[arg(long, short, value_name = "N")]
    #[serde(skip)]
    pub jobs: Option<NonZeroUsize>,

    /// Stop after this time, such as 60s or 10m. Findings, uses and shallow fields come first
    #[arg(long, value_name = "TIME", value_parser = duration)]
    #[serde(skip)]
    pub time_budget: Option<Duration>,

    /// Run every test that reads a killed mutant, and record those that miss it
    #[arg(long)]
    pub kill_matrix: bool,

    /// Go on with the unfinished run in the output folder
    #[arg(long)]
    #[serde(skip)]
    pub resume: bool,

    /// Only the recordings that the changes since this commit may affect
    #[arg(long, value_name = "GIT_REF", conflicts_with = "mutants")]
    #[serde(skip)]
    pub since: Option<String>,

    /// Reuse the last run's verdicts for the recordings that no change may affect
    #[arg(long, conflicts_with = "resume")]
    #[serde(skip)]
    pub incremental: bool,

    /// Only the Kth of N shares of the recordings, from 1. `merge` joins the results
    #[arg(long, value_name = "K/N")]
    #[serde(skip)]
    pub shard: Option<Shard>,

    /// Balance the shards by the times in this output folder of an earlier run, whole or merged
    #[arg(long, value_name = "DIR", requires = "shard")]
    #[serde(skip)]
    pub shard_weights: Option<PathBuf>,

    #[command(flatten)]
    #[serde(skip)]
    pub specification: SpecificationArgs,

    #[command(flatten)]
    #[serde(skip)]
    pub gates: GateArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub inputs: Inputs,

    #[command(flatten)]
    #[serde(flatten)]
    pub sources: SourceArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub suite: SuiteArgs,
}
