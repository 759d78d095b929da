//! Says what may have broken tests that passed at first, and now fail unmutated.

use std::fmt;

use itertools::Itertools;

use super::Planner;
use crate::model::{MutantIndex, MutantNo, TargetNo};
use crate::mutation::{Part, Target};
use crate::plan::probe::{Change, Failure};
use crate::plan::suite::Leftovers;

/// The other suspects are only counted, and are in the debug log.
const NAMED_SUSPECTS: usize = 12;

#[derive(Debug)]
pub(crate) struct Breakage {
    failure: Failure,
    leftovers: Leftovers,
    /// A line for each change that was served since the tests last passed, the earliest first.
    suspects: Vec<String>,
}

impl Planner<'_, '_> {
    pub(super) fn breakage(&self, failure: Failure) -> Breakage {
        let history = self.waves.history.borrow();
        let changes = history.before_failure_of(&failure.tests).iter();
        let suspects = Vec::from_iter(changes.flat_map(|it| lines(self.index, it)).unique());
        for line in &suspects {
            tracing::debug!("served before the tests broke: {}", crate::mask::text(line));
        }
        Breakage { failure, leftovers: self.suite.leftovers, suspects }
    }
}

impl fmt::Display for Breakage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { failure, leftovers, suspects } = self;
        write!(
            out,
            "the tests passed at first, but now fail unmutated ({}), so no kill since they last \
             passed counts. Their output:\n\n{}\n\n",
            failure.tests[..failure.tests.len().min(3)].join(", "),
            failure.output.trim_end()
        )?;
        if !suspects.is_empty() {
            writeln!(
                out,
                "A change may have made them leave something behind, as when a test fails before \
                 its clean-up.\nThey were served these since they last passed, the earliest first. \
                 `replay` takes the ids:\n"
            )?;
            suspects.iter().take(NAMED_SUSPECTS).try_for_each(|line| writeln!(out, "  {line}"))?;
            if suspects.len() > NAMED_SUSPECTS {
                writeln!(out, "  and {} more, in debug.log", suspects.len() - NAMED_SUSPECTS)?;
            }
            out.write_str(match leftovers {
                Leftovers::UntilReset => "\nIf so, the command of --reset must undo that too.\n",
                _ => "\nIf so, give --reset with a command that puts the service back.\n",
            })?;
        }
        write!(
            out,
            "{} that they need, such as a service, may have gone. Make them pass again, and go on \
             with --resume.",
            if suspects.is_empty() { "Something" } else { "Or something" }
        )
    }
}

fn lines(index: &MutantIndex, change: &Change) -> Vec<String> {
    let path = |target: &TargetNo| index.target(*target).path().display();
    match change {
        Change::Mutants(mutants) => mutants.iter().map(|it| line_of_mutant(index, *it)).collect(),
        Change::OtherValues(targets) => {
            let id = Target::pool_id(targets.iter().map(|target| index.target(*target)));
            let exchanges = targets.iter().flat_map(|target| index.target(*target).exchanges());
            let endpoints = exchanges.map(|exchange| exchange.endpoint()).unique().join(", ");
            vec![format!("{id}  {endpoints}  every value")]
        }
        Change::Legal { target, changes, .. } => {
            let endpoint = |place: u32| index.recording(*target).exchange_at(place).endpoint();
            changes.iter().map(|it| format!("a legal response to {}", endpoint(it.0))).collect()
        }
        _ => change.targets(index).iter().map(|it| format!("a change to {}", path(it))).collect(),
    }
}

fn line_of_mutant(index: &MutantIndex, mutant: MutantNo) -> String {
    let row = index.target(index.target_of(mutant)).describe(index.mutant(mutant));
    let place = match row.part {
        Part::Status => format!("the status {}", row.after),
        Part::Body if row.path.is_empty() => "the body".to_owned(),
        _ => row.path,
    };
    format!("{}  {}  {place} ({})", row.id, row.request.unwrap_or(row.file), row.operator)
}
