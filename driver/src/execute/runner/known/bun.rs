//! Bun, which loads none of httpmut's code for Node. Its tests run as one program.

use anyhow::Result;

use crate::execute::launcher::Launcher;
use crate::execute::runner::first_run::FirstRun;
use crate::execute::runner::kind::{Detection, RunnerKind};
use crate::execute::runner::test_process::TestProcess;

pub(super) static RUNNER: RunnerKind =
    RunnerKind { detection: Detection::Processes { find, reports: None }, ..RunnerKind::EMPTY };

fn find(first_run: &FirstRun, _: &mut Launcher) -> Result<Vec<TestProcess>> {
    // The command itself may only say `npm test`. This is how the output of Bun's runner starts.
    if first_run.printed("bun test v") {
        return first_run.give_up("httpmut has no plugin for Bun");
    }
    Ok(Vec::new())
}
