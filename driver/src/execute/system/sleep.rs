//! Notices that an execution is asleep, as when a client backs off, and lends its turn meanwhile.

use std::fs;
use std::time::{Duration, Instant};

use httpmut_protocol::processes::family_of;

use super::execution_dir::ExecutionDir;
use super::memory::own_bytes;
use crate::turns::{Loan, Turns};

/// Processes are taken to be asleep once they have done no work for this many looks, this far apart.
const IDLE_LOOKS: u32 = 2;
const INTERVAL: Duration = Duration::from_millis(50);

pub(super) struct SleepWatch<'a> {
    turns: &'a Turns,
    execution_dir: &'a ExecutionDir,
    /// The command's first process.
    root: i32,
    /// The processor time of the execution at the last look, unless a thread was running then.
    ticks: Option<u64>,
    idle_looks: u32,
    loan: Option<Loan<'a>>,
}

impl<'a> SleepWatch<'a> {
    pub(super) fn new(turns: &'a Turns, execution_dir: &'a ExecutionDir, root: i32) -> Self {
        Self { turns, execution_dir, root, ticks: None, idle_looks: 0, loan: None }
    }

    /// When to call [`Self::look`] next. A sleeper is looked at less often, since there may be many.
    pub(super) fn next_look(&self) -> Instant {
        Instant::now() + if self.loan.is_some() { INTERVAL * 5 } else { INTERVAL }
    }

    pub(super) fn look(&mut self) {
        let processes = family_of(self.root);
        let ticks = processes.iter().map(|process| ticks_if_idle(*process)).sum();
        let is_idle = std::mem::replace(&mut self.ticks, ticks) == ticks && ticks.is_some();
        self.idle_looks = if is_idle { self.idle_looks + 1 } else { 0 };
        if !is_idle {
            self.loan = None;
        } else if self.loan.is_none()
            && self.idle_looks >= IDLE_LOOKS
            && has_idle_core(self.turns.count())
            && !self.execution_dir.has_used_foreign_service()
        {
            self.loan = self.turns.lend(processes.iter().filter_map(|id| own_bytes(*id)).sum());
        }
    }
}

/// Whether fewer than `cores` threads want to run, apart from the caller. On a busy machine, tests also
/// seem asleep while they wait for their keeper or for a tap.
fn has_idle_core(cores: usize) -> bool {
    let load = fs::read_to_string("/proc/loadavg").unwrap_or_default();
    let runnable = load.split([' ', '/']).nth(3).and_then(|count| count.parse::<usize>().ok());
    runnable.is_some_and(|runnable| runnable <= cores)
}

/// The processor time of a process's threads. None if one of them is running or waiting for a disk.
fn ticks_if_idle(process: i32) -> Option<u64> {
    let mut ticks = 0;
    for thread in fs::read_dir(format!("/proc/{process}/task")).ok()? {
        let status = fs::read_to_string(thread.ok()?.path().join("stat")).ok()?;
        // The fields after the name begin with the state, and have the two times at 11 and 12.
        let fields: Vec<_> = status.rsplit_once(')')?.1.split_whitespace().collect();
        if matches!(fields.first(), Some(&("R" | "D"))) {
            return None;
        }
        ticks +=
            fields.get(11..13)?.iter().filter_map(|time| time.parse::<u64>().ok()).sum::<u64>();
    }
    Some(ticks)
}
