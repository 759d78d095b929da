//! The unmutated runs with which a run starts: the baseline, and the trace.

use anyhow::Result;

use super::reach::Reach;
use super::reuse::Reuse;
use super::sources;
use crate::execute::system::{Cancel, EnvironmentOptions};
use crate::execute::{TestBed, WatchedFiles};
use crate::load::RunInput;
use crate::model::RunEvent;
use crate::trace::Trace;

pub(crate) struct Started {
    pub(super) bed: TestBed,
    pub(super) reach: Reach,
    pub(super) trace: Trace,
}

impl Started {
    /// The headers that the client turns out to read get their mutants in `input`. If that gives the
    /// mutants other numbers than those in `reuse`, nothing is reused.
    pub(crate) fn new(
        input: &mut RunInput,
        reuse: &mut Reuse,
        environment: &EnvironmentOptions,
        cancel: &Cancel,
    ) -> Result<Self> {
        let RunInput { index, command, skipped, .. } = input;
        let watched = WatchedFiles::of(index.all_targets(), skipped);
        let stamps = sources::Stamps::of(command);
        let bed = TestBed::start(watched, environment, command, cancel)?;
        stamps.check(command)?;
        let reach = Reach::of(index, &bed, command)?;
        if reuse.events.iter().any(|event| matches!(event, RunEvent::Finished)) {
            return Ok(Self { bed, reach, trace: Trace::default() });
        }
        let trace = Trace::take(&bed, index, None)?;
        let is_renumbered = index.set_headers(Vec::from_iter(trace.headers(index)));
        if is_renumbered && (reuse.continues_journal || !reuse.events.is_empty()) {
            eprintln!(
                "No verdict is reused after all: the client reads other headers than before."
            );
            (reuse.continues_journal, reuse.events) = (false, Vec::new());
        }
        Ok(Self { bed, reach, trace })
    }
}
