//! How the responses of one captured recording are to change in one step.
//!
//! A plan is a file in the execution's folder, named like a served file. So a plugin that swaps the
//! served files between two steps swaps the plans with them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use httpmut_protocol::SERVED;
use serde::{Deserialize, Serialize};

use crate::mutation::{Change, LiveChange, Mutant, Placed, RecordingTarget, Reply};

pub(crate) fn plan_path(folder: &Path, recording: usize) -> PathBuf {
    folder.join(format!("{SERVED}captured-{recording}"))
}

/// The changes by exchange. An exchange that has none is left alone.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Plan(BTreeMap<u32, Changes>);

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Changes {
    /// The new status. It doesn't depend on the response of the moment.
    pub status: Option<u16>,
    /// The changes of headers and of values in the body.
    pub at_places: Vec<LiveChange>,
    /// What takes the place of the whole response.
    pub reply: Option<Reply>,
    /// Whether the body is to arrive in other pieces.
    pub is_cut: bool,
    /// Whether the response is only taken apart and put together again, as for a mutant.
    pub is_control: bool,
}

impl Plan {
    pub(crate) fn of_mutants(target: &RecordingTarget, mutants: &[Mutant]) -> Result<Self> {
        let mut plan = Self::default();
        for &mutant in mutants {
            let place = target.places()[mutant.place as usize];
            let changes = plan.0.entry(place.exchange).or_default();
            match target.change(mutant)? {
                Change::Status(status) => changes.status = Some(status),
                _ => changes.at_places.push(target.live_mutant(mutant)),
            }
        }
        Ok(plan)
    }

    pub(crate) fn of_changes(target: &RecordingTarget, all: &[Placed]) -> Self {
        let mut plan = Self::default();
        for (place, change) in all.iter().cloned() {
            let changes = plan.0.entry(target.places()[place as usize].exchange).or_default();
            match change {
                Change::Status(status) => changes.status = Some(status),
                Change::Reply(reply) => changes.reply = Some(*reply),
                Change::Cut => (changes.is_cut, changes.is_control) = (true, true),
                change => changes.at_places.push(target.live_change((place, change))),
            }
        }
        plan
    }

    pub(crate) fn control(target: &RecordingTarget) -> Self {
        let control = |exchange| (exchange, Changes { is_control: true, ..Changes::default() });
        Self((0..).take(target.exchanges().len()).map(control).collect())
    }

    pub(crate) fn encode(&self) -> Result<Vec<u8>> {
        Ok(serde_json::to_vec(self)?)
    }

    /// The changes that the plan in an execution's `folder` has for one exchange.
    pub(super) fn read(folder: &Path, recording: usize, exchange: u32) -> Option<Changes> {
        let bytes = std::fs::read(plan_path(folder, recording)).ok()?;
        serde_json::from_slice::<Self>(&bytes).ok()?.0.remove(&exchange)
    }
}
