//! Bun, which loads none of httpmut's code for Node. Its tests run as one program.

use anyhow::Result;

use crate::language::interface::*;

pub(super) static RUNNER: RunnerKind =
    RunnerKind { detection: Detection::Processes { find, reports: None }, ..RunnerKind::EMPTY };

fn find(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    // The command itself may only say `npm test`. This is how the output of Bun's runner starts.
    if first_run.printed("bun test v") {
        return first_run.give_up("httpmut has no plugin for Bun");
    }
    Ok(Vec::new())
}
