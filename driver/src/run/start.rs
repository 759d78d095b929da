//! Brings set-up to its end: a baseline, what that reached, and the trace.

use anyhow::Result;

use super::input::RunInput;
use super::reach::Reach;
use super::reuse::Reuse;
use super::set_up::SetUp;
use crate::execute::TestBed;
use crate::journal::Folder;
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
        set_up: &mut SetUp,
        input: &mut RunInput,
        reuse: &mut Reuse,
        folder: &Folder,
    ) -> Result<Self> {
        let (subject, command) = (input.subject, set_up.command.clone());
        let RunInput { index, skipped, remarks, left_out, takes_all_responses, .. } = input;
        let stored = reuse.set_up.as_ref().filter(|_| reuse.continues_journal);
        let has_trace = stored.is_some_and(|stored| stored.is_traced)
            || reuse.events.iter().any(|event| matches!(event, RunEvent::Finished));
        set_up.will_trace &= !has_trace;

        let bed = set_up.final_bed(index, skipped)?;
        let reach = Reach::of(index, bed, &command)?;
        stored.and_then(|stored| stored.side_by_side).map_or(Ok(()), |it| bed.take_over(it))?;
        // The traced run takes longer than the baseline, whose core is free meanwhile.
        if !reuse.continues_journal && bed.has_companion() {
            folder.prepare_copies(index);
        }
        if !has_trace {
            let headers = Vec::from_iter(set_up.trace(index, skipped)?.headers(index));
            if index.set_headers(headers) && (reuse.continues_journal || !reuse.events.is_empty()) {
                eprintln!(
                    "No verdict is reused after all: the client reads other headers than before."
                );
                (reuse.continues_journal, reuse.events) = (false, Vec::new());
            }
        }
        let mut trace = set_up.trace.take().filter(|_| !has_trace).unwrap_or_default();
        if !has_trace && index.scope.judges_uses() {
            trace.find_api(index, subject);
        }
        if let Some((count, remark)) = trace.untapped().filter(|_| *takes_all_responses) {
            *left_out += count;
            remarks.push(remark);
        }
        Ok(Self { bed: set_up.bed.take().expect("it was just asked for"), reach, trace })
    }
}
