//! A CSV table of how many mutants each operator makes of each response.

use std::fs::File;
use std::io::{self, BufWriter};
use std::path::Path;

use anyhow::Result;

use super::Sink;
use super::output::Draft;
use super::response::Recorded;
use crate::formula::disarmed;
use crate::mutation::Rules;

pub(super) struct Counts {
    draft: Draft,
    out: csv::Writer<BufWriter<File>>,
    rules: Rules,
    totals: Vec<usize>,
}

impl Counts {
    pub(super) fn new(folder: &Path, rules: &Rules) -> io::Result<Self> {
        let (draft, out) = Draft::create(folder, "mutants.csv")?;
        let mut out = csv::Writer::from_writer(out);
        let codes = rules.operators().iter().map(|&operator| rules.code(operator));
        out.write_record(["id", "request"].into_iter().chain(codes).chain(["total"]))?;
        Ok(Self { draft, out, rules: rules.clone(), totals: vec![0; rules.operator_count()] })
    }

    fn row(&mut self, names: [&str; 2], counts: &[usize]) -> io::Result<()> {
        let columns = self.rules.operators().iter().map(|operator| counts[operator.index()]);
        let numbers = columns.chain([counts.iter().sum()]).map(|count| count.to_string());
        let names = names.map(|name| disarmed(name.into()).into_owned());
        Ok(self.out.write_record(names.into_iter().chain(numbers))?)
    }
}

impl Sink for Counts {
    fn add(&mut self, recorded: &Recorded) -> Result<()> {
        let mut counts = vec![0; self.totals.len()];
        for mutant in recorded.mutants {
            counts[mutant.operator.index()] += 1;
            self.totals[mutant.operator.index()] += 1;
        }
        Ok(self.row([&recorded.id, recorded.exchange.request()], &counts)?)
    }

    fn finish(mut self: Box<Self>) -> io::Result<Vec<String>> {
        self.row(["TOTAL", ""], &self.totals.clone())?;
        self.out.flush()?;
        Ok(vec![self.draft.keep()?])
    }
}
