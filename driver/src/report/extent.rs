//! How much of a run was decided. Every format leads with this unless it is all of the run.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::Results;
use super::wording::{count, counted};
use crate::capture::OVERSIZE;
use crate::mask;
use crate::model::{Fate, Status, UseState};

/// How the remark of a run that ran out of time before its first verdict starts.
pub(crate) const OUT_OF_TIME: &str = "No mutant was judged: the time budget";
const SEARCH_IS_OPEN: &str =
    "The search for bugs in the client was cut short; --resume goes on with it.";
const RECHECKED: &str = "A recheck has updated these results. It tries only findings, so all else is as \
    the run left it, and no gate passes.";

/// The faults of a run, among which each source mutant counts as one. Of a quick run, the uses.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Extent {
    pub decided: usize,
    /// Without those that no test meets, as far as the run has found them.
    pub total: usize,
}

impl Extent {
    /// From 0 to 100. It is rounded down, so that 100 means all.
    pub(super) fn percent(self) -> usize {
        (100 * self.decided).checked_div(self.total).unwrap_or(0)
    }
}

impl Results<'_> {
    pub(crate) fn is_quick(&self) -> bool {
        self.verdicts.index.scope.quick
    }

    /// Whether the run set out to decide only the uses, and not every fault.
    fn counts_uses(&self) -> bool {
        self.is_quick() && self.uses.are_known_ahead()
    }

    pub(crate) fn extent(&self) -> Extent {
        if self.counts_uses() {
            let total = self.uses.all.len();
            return Extent { decided: total - self.uses.count(UseState::Undecided), total };
        }
        let source = self.source.as_ref();
        let decided = self.score.decided() + source.map_or(0, |source| source.decided);
        let undecided =
            self.score.faults(Fate::Undecided) + source.map_or(0, |source| source.undecided());
        Extent { decided, total: decided + undecided }
    }

    /// Whether the run finished, every mutant that needs a verdict has one, and no body was too large.
    /// A quick run of all recordings must also have decided every use.
    pub(crate) fn is_conclusive(&self) -> bool {
        let owes_uses = self.counts_uses() && self.verdicts.index.scope.files.is_none();
        self.verdicts.finished
            && self.missing_verdicts() == 0
            && self.oversize_bodies() == 0
            && !(owes_uses && self.uses.count(UseState::Undecided) > 0)
    }

    fn oversize_bodies(&self) -> usize {
        self.verdicts.remarks.iter().filter(|remark| remark.starts_with(OVERSIZE)).count()
    }

    /// How many mutants lack a verdict that the run needs.
    fn missing_verdicts(&self) -> usize {
        let counts = &self.score.counts;
        counts[&Status::Error] + if self.counts_uses() { 0 } else { counts[&Status::Pending] }
    }

    /// Unless the run is conclusive, how much was decided and why not more, such as
    /// `3 of 40 faults (7%) were decided before it was stopped`.
    pub(crate) fn shortfall(&self) -> Option<String> {
        if self.is_conclusive() {
            return None;
        }
        let extent = self.extent();
        let (one, many) = if self.counts_uses() { ("use", "uses") } else { ("fault", "faults") };
        let (decided, total) = (count(extent.decided), counted(extent.total, one, many));
        let verb = if extent.decided == 1 { "was" } else { "were" };
        let share = match extent.total {
            0 => "no fault was decided".to_owned(),
            _ => format!("{decided} of {total} ({}%) {verb} decided", extent.percent()),
        };
        let without_verdict = self.missing_verdicts();
        let has_all_verdicts = self.verdicts.finished && without_verdict == 0;
        Some(if has_all_verdicts && self.oversize_bodies() > 0 {
            let bodies = counted(self.oversize_bodies(), "body is", "bodies are");
            format!("{share}, but {bodies} over the limit of 32 MiB")
        } else if has_all_verdicts {
            format!("{share}, and the tests gave no answer about the others")
        } else if self.verdicts.finished {
            format!(
                "{share}, and {} no verdict",
                counted(without_verdict, "mutant has", "mutants have")
            )
        } else if extent.total > 0 && extent.decided == extent.total {
            format!("{share}, but it was stopped before its verdicts were confirmed")
        } else {
            format!("{share} before it was stopped")
        })
    }

    /// [`Self::shortfall`] as a sentence, followed by the reason if nothing at all was decided.
    pub(crate) fn partial(&self) -> Option<String> {
        let sentence = format!("The run is partial: {}.", self.shortfall()?);
        Some(match self.why_nothing_was_decided() {
            Some(why) => format!("{sentence} {why}"),
            None => sentence,
        })
    }

    /// One or two sentences, unless something was decided.
    pub(crate) fn why_nothing_was_decided(&self) -> Option<String> {
        if self.extent().decided > 0 {
            return None;
        }
        let (verdicts, counts) = (self.verdicts, &self.score.counts);
        let out_of_time = verdicts.remarks.iter().rfind(|remark| remark.starts_with(OUT_OF_TIME));
        Some(if let Some(remark) = out_of_time.filter(|_| !verdicts.finished) {
            remark.clone()
        } else if let Some(error) = self.errors().first() {
            format!("{error}.")
        } else if !verdicts.finished {
            "It ended before the tests had judged a fault.".to_owned()
        } else if verdicts.index.mutants().len() == 0 {
            "The run had no mutant to judge.".to_owned()
        } else {
            let (unreached, unviable) = (counts[&Status::Unreached], counts[&Status::Unviable]);
            format!(
                "No test met a mutant: {} unreached, {} unviable.",
                count(unreached),
                count(unviable)
            )
        })
    }

    /// For each cause of the status `error`, the commonest first, a clause such as
    /// `3 mutants have no verdict: the tests passed without opening the changed file`.
    pub(crate) fn errors(&self) -> Vec<String> {
        let mut counts = BTreeMap::<&str, usize>::new();
        if self.score.counts[&Status::Error] > 0 {
            for cause in self.verdicts.listed().filter_map(|mutant| self.verdicts.error(mutant)) {
                *counts.entry(cause).or_default() += 1;
            }
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| Reverse(*count));
        let clause = |(cause, count)| {
            let mutants = counted(count, "mutant has", "mutants have");
            format!("{mutants} no verdict: {}", mask::message(cause))
        };
        counts.into_iter().map(clause).collect()
    }

    /// What the run remarked on, masked. Its remark on the time budget is left out: that is given as
    /// the reason why nothing was decided, and is out of date once the run has been resumed.
    pub(super) fn remarks(&self) -> Vec<String> {
        let remarks =
            self.verdicts.remarks.iter().filter(|remark| !remark.starts_with(OUT_OF_TIME));
        let rechecked = self.verdicts.is_rechecked.then(|| RECHECKED.to_owned());
        rechecked
            .into_iter()
            .chain(
                (self.verdicts.finished && self.verdicts.is_bug_search_open())
                    .then(|| SEARCH_IS_OPEN.to_owned()),
            )
            .chain(self.remark_on_unseen())
            .chain(remarks.map(|remark| mask::message(remark).into_owned()))
            .collect()
    }

    /// The request and the recording of each body that the tests depend on, and that nobody was seen to read.
    pub(crate) fn unseen_bodies(&self) -> Vec<String> {
        let described = |(target, exchange): (_, u32)| {
            let recording = self.verdicts.index.recording(target);
            let (request, file) =
                (recording.exchanges()[exchange as usize].request(), recording.path());
            let request = if request.is_empty() { "a response" } else { request };
            mask::text(&format!("{request} in {}", file.display())).into_owned()
        };
        self.verdicts.unseen().into_iter().filter(|_| self.uses.unseen > 0).map(described).collect()
    }

    fn remark_on_unseen(&self) -> Option<String> {
        let first = self.unseen_bodies().into_iter().next().filter(|_| self.verdicts.finished)?;
        Some(format!(
            "The tests depend on the body of {first}, and the tracer saw nothing read it."
        ))
    }

    /// [`Self::remarks`], after the causes of errors.
    pub(super) fn errors_and_remarks(&self) -> Vec<String> {
        let errors = self.errors().into_iter().map(|clause| format!("{clause}."));
        errors.chain(self.remarks()).collect()
    }

    /// If only some recordings were to be judged, which: `the recordings of shard 1/3: 4 of 12`.
    pub(super) fn scope(&self) -> Option<String> {
        let index = self.verdicts.index;
        let chosen = index.scope.files.as_ref()?.len();
        let which = match &self.manifest.shard {
            Some(shard) => format!("of shard {}/{}", shard.index, shard.count),
            None => "that changed".to_owned(),
        };
        Some(format!("the recordings {which}: {chosen} of {}", index.targets().len()))
    }
}
