//! The uses, which are the places where the client takes something from a response or the fields that
//! an API returns, and how well the tests check each.

mod api;
mod fields;
mod handings;
mod line;
mod mistakes;
mod questions;
mod state;
mod wrong_values;

use serde::{Deserialize, Serialize};

pub(crate) use api::{ApiAspect, ApiUse};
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
    /// In the order of their lines or, without a tracer, of their fields. Those of an API come last.
    pub all: Vec<Use>,
    /// What the run's share counts. A client's goes before an API's.
    pub measure: Measure,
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
    #[strum(to_string = "the fields of an API")]
    Api,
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
        let index = verdicts.index;
        let measure = match questions {
            None => Measure::Fields,
            Some(_) if verdicts.lookups().next().is_some() => Measure::Lines,
            Some(_) => Measure::Api,
        };
        // Fields are found by changing them, so none is missed. They must not stand in for a failed trace.
        let has_failed = verdicts.remarks.iter().any(|remark| remark.starts_with(FAILED_TRACE));
        let unseen = match measure {
            Measure::Fields if !has_failed => 0,
            _ => verdicts.unseen().len() + verdicts.left_out,
        };
        let is_of_all_recordings = index.recordings().all(|target| index.scope.includes(target));
        Self { all, measure, fields, unseen, is_of_all_recordings }
    }

    /// Whether any uses are lines of the client.
    pub(crate) fn are_lines(&self) -> bool {
        self.measure == Measure::Lines
    }

    /// Whether the uses were known before any mutant was tried, so that a quick run tries only theirs.
    pub(crate) fn are_known_ahead(&self) -> bool {
        self.measure != Measure::Fields
    }

    /// The uses that a share with this `measure` counts.
    pub(crate) fn counted(&self, measure: Measure) -> impl Iterator<Item = &Use> + Clone {
        let is_of_api = measure == Measure::Api;
        self.all.iter().filter(move |used| used.is_counted() && used.api.is_some() == is_of_api)
    }

    pub(crate) fn count(&self, state: UseState) -> usize {
        self.all.iter().filter(|used| used.state == state).count()
    }

    pub(crate) fn checked(&self) -> Checked {
        self.share(self.measure)
    }

    /// The API's share, also where the run's own is a client's. None if no test is an API's.
    pub(crate) fn checked_of_api(&self) -> Option<Checked> {
        let has_api = self.measure == Measure::Api || self.all.iter().any(|it| it.api.is_some());
        has_api.then(|| self.share(Measure::Api))
    }

    fn share(&self, measure: Measure) -> Checked {
        let count = |state| self.counted(measure).filter(|used| used.state == state).count();
        let checked = count(UseState::Checked) + count(UseState::Weak);
        let used = self.counted(measure).count() - count(UseState::NeverPresent);
        let undecided = count(UseState::Undecided);
        let has_share = used > 0 && undecided == 0 && self.is_of_all_recordings;
        let percent = has_share.then(|| 100.0 * checked as f64 / used as f64);
        Checked { percent, checked, used, undecided, measure, unseen: self.unseen }
    }
}
