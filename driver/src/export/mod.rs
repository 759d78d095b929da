//! Mutants written out without running tests.

mod counts;
mod har;
mod jsonl;
mod output;
mod response;

use std::io;
use std::path::Path;

use crate::mutation::{RecordingTarget, Rules};
use response::Recorded;

pub(crate) use output::is_output;

#[derive(clap::ValueEnum, Clone, Copy, Debug)]
pub(crate) enum Format {
    /// A mutated response a line, in HttpMutator's shape
    Jsonl,
    /// The same, compressed, in shards of 50,000 rows
    #[value(name = "jsonl.zst")]
    JsonlZst,
    /// HAR 1.2, with an entry a mutant
    Har,
    /// The number of mutants for each response and operator
    Csv,
}

/// One export format. It is given the responses one by one, and keeps none of them.
trait Sink {
    fn add(&mut self, recorded: &Recorded) -> anyhow::Result<()>;

    /// Gives the files their names, in place of those of an earlier export, and returns them.
    fn finish(self: Box<Self>) -> io::Result<Vec<String>>;
}

pub(crate) struct Exporter {
    sink: Box<dyn Sink>,
    pub(crate) responses: usize,
    pub(crate) mutants: usize,
}

impl Exporter {
    pub(crate) fn new(
        format: Format,
        folder: &Path,
        with_meta: bool,
        rules: &Rules,
    ) -> io::Result<Self> {
        std::fs::create_dir_all(folder)?;
        let sink: Box<dyn Sink> = match format {
            Format::Jsonl => Box::new(jsonl::Plain::new(folder, with_meta)?),
            Format::JsonlZst => Box::new(jsonl::Sharded::new(folder, with_meta)?),
            Format::Har => Box::new(har::Har::new(folder, with_meta)?),
            Format::Csv => Box::new(counts::Counts::new(folder, rules)?),
        };
        Ok(Self { sink, responses: 0, mutants: 0 })
    }

    /// `first` is the number, in its file, of the target's first exchange.
    pub(crate) fn add(&mut self, target: &RecordingTarget, first: u32) -> anyhow::Result<()> {
        let listed: Vec<_> = target.listed_mutants().collect();
        let mut rest = listed.as_slice();
        for (exchange, index) in target.exchanges().iter().zip(0..) {
            let mutants;
            (mutants, rest) = rest.split_at(
                rest.partition_point(|one| target.places()[one.place as usize].exchange == index),
            );
            let unnamed = || format!("{}#{}", target.path().display(), first + index);
            let id = exchange.label().map_or_else(unnamed, String::from);
            self.sink.add(&Recorded { target, exchange, mutants, id })?;
            self.responses += 1;
            self.mutants += mutants.len();
        }
        Ok(())
    }

    /// The names of the files written.
    pub(crate) fn finish(self) -> io::Result<Vec<String>> {
        self.sink.finish()
    }
}
