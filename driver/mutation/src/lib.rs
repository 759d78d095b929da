//! The operators, and the mutants that they make of recordings and source files.

mod body_edits;
mod carried;
mod change;
mod custom;
mod effect;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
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

pub use body_edits::edits;
pub use change::{Change, Placed, Reply};
pub use custom::Operator;
pub use effect::Effect;
pub use httpmut_recording::Kind;
pub use live::{LiveChange, LiveTarget};
pub(crate) use mutant::OperatorId;
pub use mutant::{Extent, Mutant, MutantId};
pub use operators::drift::looks_like_enum;
pub use operators::headers::with_charset_toggled;
pub use operators::parts::{has_several_parts, with_other_parts};
pub use operators::unscored::{FILLED_NULL, GRAPHQL_ERROR};
pub use operators::words::in_words;
pub use place::{Part, Place, upwards};
pub use ranges::Ranges;
pub use recording::RecordingTarget;
pub use row::Row;
pub use rules::{Choices, Rules};
pub use site::Site;
pub use source::SourceTarget;
pub use table::TableOperator;
pub use target::Target;
