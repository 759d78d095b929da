//! Tells the user of an execution that has no time limit and takes long, and ends one that hangs.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use anyhow::Result;
use httpmut_protocol::LOG;
use httpmut_protocol::processes::family_of;

use super::execution_dir::ExecutionDir;
use super::output::Output;
use crate::exit::Exit;
use crate::printable::printable;
use crate::process_info;

/// The user is first told after this time, and again whenever the time has doubled.
const FIRST_NOTICE: Duration = Duration::from_secs(20);
/// Tests are taken to hang if they have neither printed nor got a response for this long.
const LONGEST_SILENCE: Duration = Duration::from_secs(30 * 60);

pub(super) struct Patience<'a> {
    /// The command's first process.
    root: i32,
    execution_dir: &'a ExecutionDir,
    started: Instant,
    next_notice: Duration,
    next_look: Instant,
    /// How many bytes the tests had printed and logged at the last look, and since when.
    activity: (u64, Instant),
}

impl<'a> Patience<'a> {
    pub(super) fn new(root: i32, execution_dir: &'a ExecutionDir) -> Self {
        let started = Instant::now();
        let next_notice = FIRST_NOTICE;
        Self {
            root,
            execution_dir,
            started,
            next_notice,
            next_look: started + next_notice / 4,
            activity: (0, started),
        }
    }

    pub(super) fn next_look(&self) -> Instant {
        self.next_look
    }

    /// Fails if the tests hang.
    pub(super) fn look_if_due(&mut self, output: &Output, now: Instant) -> Result<()> {
        if now < self.next_look {
            return Ok(());
        }
        self.next_look = now + FIRST_NOTICE / 4;
        let logged = self.execution_dir.dir().join(LOG).metadata().map_or(0, |log| log.len());
        let bytes = logged + output.length() as u64;
        if bytes != self.activity.0 {
            self.activity = (bytes, now);
        }
        let (running, silent) = (now - self.started, now - self.activity.1);
        if silent >= LONGEST_SILENCE {
            return Err(Exit::Baseline.because(format_args!(
                "the tests seem to hang: they have printed nothing and read no response for {silent:.0?}. \
                 Still running: {}. If they need longer, give --timeout",
                self.programs()
            )));
        }
        if running >= self.next_notice {
            self.next_notice *= 2;
            eprintln!(
                "Still waiting for the unmutated tests after {running:.0?}, the last {silent:.0?} of them \
                 in silence. Running: {}. --timeout sets a limit.",
                self.programs()
            );
        }
        Ok(())
    }

    fn programs(&self) -> String {
        let names =
            BTreeSet::from_iter(family_of(self.root).into_iter().filter_map(process_info::name_of));
        printable(&Vec::from_iter(names).join(", "))
    }
}
