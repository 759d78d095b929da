//! The words of a run as types: its mutants, what has been learnt of them, and the score.
//!
//! The planner produces these, the journal stores them, and findings and reports are derived from
//! them. Nothing here runs a test or touches a file.

mod answer;
mod api;
mod bug;
mod call;
mod event;
mod evidence;
mod index;
mod lookup;
mod read_map;
mod remedy;
mod score;
mod steadiness;
#[cfg(test)]
pub(crate) mod tests;
mod trust;
pub(crate) mod unchecked;
mod uses;
mod verdict;
mod verdicts;

pub(crate) use answer::{Answer, AnswerKind};
pub(crate) use api::{Route, Subject, Untested};
pub(crate) use bug::{Bug, Ground, ShownResponse, Symptom, Variation};
pub(crate) use call::{Call, Name};
pub(crate) use event::RunEvent;
pub(crate) use evidence::{Acceptance, CheckKind, Chore, Evidence};
pub(crate) use index::{FieldNo, MutantIndex, MutantNo, Scope, Strategy, TargetNo};
pub(crate) use lookup::{
    Access, Aspect, CodeLine, Lookup, Member, UseName, called_names, leads_to_next_page,
    similarity, test_file, test_title,
};
pub(crate) use read_map::ReadMap;
pub(crate) use remedy::{Remedy, was_sent};
pub(crate) use score::{Fate, Score};
pub(crate) use steadiness::{SideBySide, Steadiness};
pub(crate) use trust::{Rung, Trust};
pub(crate) use uses::{
    ApiAspect, ApiUse, Catches, Checked, FAILED_TRACE, FieldStates, Gap, Handing, LineTraits,
    Measure, Mistake, Purpose, Questions, Use, UseState, Uses,
};
pub(crate) use verdict::{Kill, Reason, Status, TestName, Verdict};
pub(crate) use verdicts::Verdicts;

/// How many findings a summary leads with.
pub(crate) const LEADING_FINDINGS: usize = 20;

/// Where every value changes, one stands for all. These names tell a reader best which response is meant.
pub(crate) const DESCRIPTIVE_KEYS: &[&str] = &["name", "title", "status", "state", "id"];
