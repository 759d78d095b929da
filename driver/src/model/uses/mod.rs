//! The uses, which are the places where the client takes something from a response, and how well the
//! tests check each.

mod fields;
mod mistakes;
mod questions;
mod state;

use serde::Serialize;

pub(crate) use fields::FieldStates;
pub(crate) use mistakes::Mistake;
pub(crate) use questions::{Catches, Questions};
pub(crate) use state::{Use, UseState};

use super::score::Score;
use super::verdicts::Verdicts;

pub(crate) struct Uses {
    /// In the order of their lines or, without a tracer, of their fields.
    pub all: Vec<Use>,
    /// Whether the uses are lines of the client, and not fields.
    pub are_lines: bool,
    pub fields: FieldStates,
}

/// The headline's numbers.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Checked {
    /// None while any use is undecided, and if there is none.
    pub percent: Option<f64>,
    pub checked: usize,
    pub used: usize,
    pub undecided: usize,
}

impl Uses {
    pub(crate) fn of(verdicts: &Verdicts, score: &Score) -> Self {
        let (questions, fields) = (Questions::of(verdicts), FieldStates::of(verdicts, score));
        let all = match &questions {
            Some(questions) => questions.uses(verdicts),
            None if verdicts.index.scope.judges_uses() => fields::uses(verdicts, &fields),
            None => Vec::new(),
        };
        Self { all, are_lines: questions.is_some(), fields }
    }

    pub(crate) fn count(&self, state: UseState) -> usize {
        self.all.iter().filter(|used| used.state == state).count()
    }

    pub(crate) fn checked(&self) -> Checked {
        let checked = self.count(UseState::Checked) + self.count(UseState::Weak);
        let (used, undecided) =
            (self.all.len() - self.count(UseState::NeverPresent), self.count(UseState::Undecided));
        let percent = (used > 0 && undecided == 0).then(|| 100.0 * checked as f64 / used as f64);
        Checked { percent, checked, used, undecided }
    }
}
