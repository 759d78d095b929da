//! A mutant and its id.

use std::fmt;
use std::str::FromStr;

/// An operator's number among those that [`super::Rules`] know.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OperatorId(pub(super) u16);

impl OperatorId {
    pub fn index(self) -> usize {
        self.0.into()
    }
}

/// One operator applied at one place of a [`super::Target`]. Its bytes are made only when needed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mutant {
    pub place: u32,
    pub operator: OperatorId,
}

/// Which places a mutant affects, and so which other mutants can be applied together with it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The mutant affects its place and every place below.
    Subtree,
    /// The mutant affects only its place, so the values below can be mutated at the same time.
    Node,
}

/// A mutant's stable name: a hash of the file's path, the exchange, the place and the operator.
#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(into = "String", try_from = "String")]
pub struct MutantId(pub u64);

impl fmt::Display for MutantId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:016x}", self.0)
    }
}

impl fmt::Debug for MutantId {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl FromStr for MutantId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut bytes = [0; 8];
        match hex::decode_to_slice(text, &mut bytes) {
            Ok(()) => Ok(Self(u64::from_be_bytes(bytes))),
            Err(_) => {
                Err(format!("{text:?} is not a mutant's id: 16 hex digits, as `list` prints them"))
            }
        }
    }
}

impl From<MutantId> for String {
    fn from(id: MutantId) -> Self {
        id.to_string()
    }
}

impl TryFrom<String> for MutantId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}
