//! Loads what a run is about: its tests, and the mutants that `--since` and `--shard` leave.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{Loaded, Loader};
use crate::execute::TestCommand;
use crate::execute::system::Cancel;
use crate::exit::Exit;
use crate::journal::Shard;
use crate::options::Options;
use crate::recording::Skipped;
use crate::run::budget::unless_out_of_time;
use crate::run::{Tracer, shard, since};
use crate::schedule::{Census, Scope};

pub(crate) struct RunInput {
    pub command: TestCommand,
    pub census: Census,
    pub skipped: Vec<Skipped>,
    pub shard: Option<Shard>,
}

impl RunInput {
    /// This runs the tests if no recordings are named, and for `--since`. If the time budget ends
    /// meanwhile, the result has no files.
    pub(crate) fn load(options: &Options, cancel: &Cancel) -> Result<Self> {
        let flags = &options.flags;
        let loader = Loader::new(&flags.inputs, &flags.sources, &options.rules);
        let command = loader.command(&flags.suite)?;
        let chosen = Self::choose_files(options, &loader, command.clone(), cancel);
        Ok(unless_out_of_time(cancel, chosen)?
            .unwrap_or_else(|| Self::without_files(options, command)))
    }

    /// For a run whose time was up before it knew what to judge.
    pub(crate) fn without_files(options: &Options, command: TestCommand) -> Self {
        let Options { flags, rules, .. } = options;
        let scope = Scope { strategy: flags.strategy, only: None, seed: rules.seed(), files: None };
        let census = Census::new(Vec::new(), rules.clone(), scope);
        Self { command, census, skipped: Vec::new(), shard: flags.shard.clone() }
    }

    fn choose_files(
        options: &Options,
        loader: &Loader,
        command: TestCommand,
        cancel: &Cancel,
    ) -> Result<Self> {
        let Options { flags, rules, .. } = options;
        let Loaded { subjects, skipped } = loader.named_or_opened(&flags.suite, cancel)?;

        let stage = &flags.suite.system.stage_options();
        let tracer = Tracer { skipped: &skipped, command: &command, stage, cancel };
        let changed = match &flags.since {
            Some(reference) => Some(since::recordings(&tracer, &subjects, reference, options)?),
            None => None,
        };
        let shard = flags.shard.clone().map(|shard| Shard { among: changed.clone(), ..shard });
        let files = shard.as_ref().map(|shard| shard::share(&subjects, shard)).or(changed);
        let only = options.mutants.clone();
        let scope = Scope { strategy: flags.strategy, only, seed: rules.seed(), files };
        let census = Census::new(subjects, rules.clone(), scope);
        if census.scope.files.is_none() {
            check_mutants(&census)?;
        }
        Ok(Self { command, census, skipped, shard })
    }
}

fn check_mutants(census: &Census) -> Result<()> {
    if let Some(only) = &census.scope.only {
        let found: FxHashSet<_> = census.mutants().map(|mutant| census.id(mutant)).collect();
        if let Some(id) = only.iter().find(|id| !found.contains(id)) {
            return Err(Exit::Usage.because(format!(
                "--mutants: no mutant has the id {id}. Use the working folder, the --fixtures and \
                 the --operators with which it was listed."
            )));
        }
    }
    if census.mutants().len() == 0 {
        return Err(Exit::Usage.because(
            "the files have no mutants. Loosen --operators, --skip-operators or --ignore-path.",
        ));
    }
    Ok(())
}
