//! What probes have shown of single tests and whole recordings, beyond the verdicts.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::bug::Bug;
use super::call::Call;
use super::lookup::{CodeLine, Lookup};
use super::verdict::TestName;
use crate::mutation::{MutantId, Part};

/// A kind of per-test check: a change that every test which plays the exchange should notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CheckKind {
    /// The fetched list becomes empty.
    Empty,
    /// A successful status becomes an error.
    Error,
    /// Every value is replaced by another.
    Values,
    /// A value that a later request carries is replaced by another.
    Link,
}

/// Work that mostly shows nothing, and so would leave no trace in the journal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Chore {
    FindingUnplayed,
    /// A quick run serves misses to the exact command.
    ServingMisses,
    /// A quick run repeats a kill with the exact command.
    RepeatingKill,
    ChoosingLegalResponses,
    ServingLegalResponses,
}

/// A fact about one recording.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Evidence {
    /// The tests that open the recording or, if it is opened for all tests, that were seen to depend
    /// on it.
    Readers(Vec<TestName>),
    /// Every check of this kind has been run on the recording's readers.
    Asked(CheckKind),
    Accepted(Acceptance),
    /// A resumed run need not do this again for the recording.
    Done(Chore),
    /// The recording's survivors have been confirmed. The value is the exclusive or of their ids, so
    /// that a different set of survivors is confirmed again.
    Confirmed(MutantId),
    /// All that the tracer saw the client read of the recording.
    Lookups(Vec<Lookup>),
    /// On this line a test compares something with a value that it loaded from the recording itself.
    Echo {
        test: Option<TestName>,
        at: CodeLine,
    },
    /// The tracer saw nobody take anything from the bodies of these exchanges.
    Unread(Vec<u32>),
    /// How the tracer saw the client ask for the recording's responses.
    Calls(Vec<Call>),
    /// The client goes wrong with a legal variant of one of the responses.
    Bug(Box<Bug>),
    /// The test has been given these legal responses. A resumed run need not serve them again.
    Served {
        test: Option<TestName>,
        ids: Vec<MutantId>,
    },
    /// The tests pass whatever the bodies of these exchanges hold.
    Unneeded(Vec<u32>),
    /// What a test made of wrong values that one use alone was handed. No test stands for all.
    Handed {
        at: CodeLine,
        part: Part,
        key: Option<Arc<str>>,
        test: Option<TestName>,
        has_objected: bool,
    },
    /// These exchanges are what an API returns to its tests. No client reads them.
    OfApi(Vec<u32>),
    /// The test has been handed a change in each part of the strings whose uses were still unchecked.
    PartsTried {
        test: Option<TestName>,
    },
}

impl Evidence {
    /// Whether this says that the tests let a change pass.
    pub(super) fn is_miss(&self) -> bool {
        matches!(self, Self::Handed { has_objected: false, .. } | Self::PartsTried { .. })
    }
}

/// A test that plays an exchange passed, on its own, with that exchange changed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Acceptance {
    #[serde(rename = "lapse")]
    pub kind: CheckKind,
    pub test: TestName,
    /// `place` and `operator` name the mutant or, if a pool was served, an example from it.
    pub place: u32,
    pub operator: String,
    pub pool: Option<MutantId>,
    /// Whether other tests may catch the change. The command that replays the finding then names this
    /// test, since the whole suite would fail.
    pub contested: bool,
    /// Whether the test also passes if the file is unreadable, so that it may only load it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignores_file: bool,
}
