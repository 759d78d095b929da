//! The operators, and the mutants that they make of recordings and source files.

mod body_edits;
mod change;
mod custom;
mod effect;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzzing;
mod known;
mod live;
mod mutant;
mod operators;
mod place;
mod ranges;
mod recording;
mod row;
mod rules;
mod site;
mod source;
mod table;
mod target;
#[cfg(test)]
mod tests;
mod values;
mod xml_edits;

pub(crate) use body_edits::edits;
pub(crate) use change::Change;
pub use custom::Operator;
pub use effect::Effect;
pub(crate) use live::{LiveMutant, LiveTarget};
pub(crate) use mutant::{Extent, Mutant, MutantId, OperatorId};
pub(crate) use operators::words::in_words;
pub use place::Part;
pub(crate) use place::Place;
pub(crate) use ranges::Ranges;
pub(crate) use recording::RecordingTarget;
pub(crate) use row::Row;
pub(crate) use rules::{Choices, Rules};
pub use site::Site;
pub(crate) use source::SourceTarget;
pub(crate) use table::TableOperator;
pub(crate) use target::Target;

pub(crate) use crate::recording::Kind;
