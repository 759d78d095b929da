//! The uses, which are the places where the client takes something from a response, and how well the
//! tests check each.

mod fields;
mod handings;
mod line;
mod mistakes;
mod questions;
mod state;
mod wrong_values;

use serde::{Deserialize, Serialize};

pub(crate) use fields::FieldStates;
pub(crate) use handings::{Handing, Purpose};
pub(crate) use line::LineTraits;
pub(crate) use mistakes::Mistake;
pub(crate) use questions::{Catches, Questions};
pub(crate) use state::{Gap, Use, UseState};

use super::score::Score;
use super::verdicts::Verdicts;

/// How the remark on tests that fail under the tracer starts.
pub(crate) const FAILED_TRACE: &str = "Some tests fail under the tracer";

pub(crate) struct Uses {
    /// In the order of their lines or, without a tracer, of their fields.
    pub all: Vec<Use>,
    /// Whether the uses are lines of the client, and not fields.
    pub are_lines: bool,
    pub fields: FieldStates,
    /// How many responses the tests get whose reads may be missing from the lines.
    pub unseen: usize,
    /// Whether the run judges every recording. The share of some may be far above that of all.
    is_of_all_recordings: bool,
}

/// What a share counts.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Measure {
    Lines,
    Fields,
}

/// The headline's numbers.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Checked {
    /// None while any use is undecided, if there is none, and if the run leaves recordings out.
    pub percent: Option<f64>,
    pub checked: usize,
    pub used: usize,
    pub undecided: usize,
    pub measure: Measure,
    pub unseen: usize,
}

impl Uses {
    pub(crate) fn of(verdicts: &Verdicts, score: &Score) -> Self {
        let (questions, fields) = (Questions::of(verdicts), FieldStates::of(verdicts, score));
        let all = match &questions {
            Some(questions) => questions.uses(verdicts),
            None if verdicts.index.scope.judges_uses() => fields::uses(verdicts, &fields),
            None => Vec::new(),
        };
        let (index, are_lines) = (verdicts.index, questions.is_some());
        // Fields are found by changing them, so none is missed. They must not stand in for a failed trace.
        let has_failed = verdicts.remarks.iter().any(|remark| remark.starts_with(FAILED_TRACE));
        let unseen =
            if are_lines || has_failed { verdicts.unseen().len() + verdicts.left_out } else { 0 };
        let is_of_all_recordings = index.recordings().all(|target| index.scope.includes(target));
        Self { all, are_lines, fields, unseen, is_of_all_recordings }
    }

    pub(crate) fn measure(&self) -> Measure {
        if self.are_lines { Measure::Lines } else { Measure::Fields }
    }

    pub(crate) fn count(&self, state: UseState) -> usize {
        self.all.iter().filter(|used| used.state == state).count()
    }

    pub(crate) fn checked(&self) -> Checked {
        let checked = self.count(UseState::Checked) + self.count(UseState::Weak);
        let (used, undecided) =
            (self.all.len() - self.count(UseState::NeverPresent), self.count(UseState::Undecided));
        let has_share = used > 0 && undecided == 0 && self.is_of_all_recordings;
        let percent = has_share.then(|| 100.0 * checked as f64 / used as f64);
        Checked { percent, checked, used, undecided, measure: self.measure(), unseen: self.unseen }
    }
}
