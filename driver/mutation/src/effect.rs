//! What an operator does to a response, in the terms that findings and the contract use.

use serde::{Deserialize, Serialize};

/// The kind of change that an [`Operator`](super::Operator) makes.
///
/// Findings, field classes and the contract are worked out from effects, not from operators' codes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Effect {
    /// A property or a header is no longer there under its name.
    Removes,
    /// A value in the body becomes null.
    Nulls,
    /// A value in the body gets another JSON type, other than null.
    Retypes,
    /// An array becomes empty.
    EmptiesList,
    /// The status becomes an error, from 400 to 599.
    ErrorStatus,
    /// A boolean, a number, a string or a header gets a wrong value that parses as well as the
    /// recorded one, so that only a check of the value can catch the change.
    OtherValue,
    /// None of the effects above.
    #[default]
    Other,
}
