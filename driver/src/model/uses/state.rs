//! One use, and what the probes have shown of it.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::api::{ApiAspect, ApiUse};
use super::mistakes::Mistake;
use crate::model::index::{FieldNo, MutantNo};
use crate::model::lookup::{CodeLine, leads_to_next_page};
use crate::model::verdict::TestName;
use crate::mutation::Part;

/// A missing key that is at least this similar to a present one looks like a misspelling of it.
const MISSPELLING: f64 = 0.8;

/// How well the tests check a line of the client, or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum UseState {
    /// Some test objects to a plausible wrong value.
    Checked,
    /// The same, but only for values with which a [`Mistake`] in the line would not show.
    Weak,
    Unchecked,
    /// The client looks the key up, and no response has it.
    NeverPresent,
    Undecided,
    /// The tests notice no change in a field, so it is no use. A line is never in this state.
    Ignored,
}

/// Why a use is unchecked, where the reason is not simply that its wrong values pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// No test gives the line an error status.
    NoError,
    /// No test gives the line this status, for which it has a branch.
    NoStatus(u16),
    /// The line never meets its key, although other responses have that key.
    NoValue,
    /// Each wrong value makes the client raise or hang, before any test can object.
    ClientFails,
    /// Tests object to a wrong value only because of another read of it.
    OtherRead,
}

#[derive(Clone, Debug)]
pub(crate) struct Use {
    /// None without a tracer, and for an API.
    pub at: Option<CodeLine>,
    /// This is set if the use is something that an API returns, and not a client's.
    pub api: Option<ApiUse>,
    pub part: Part,
    /// The last step of the path, or a header's name in lower case. A status has none.
    pub key: Option<Arc<str>>,
    pub state: UseState,
    /// The tests in which the client makes the read.
    pub tests: BTreeSet<TestName>,
    pub fields: BTreeSet<FieldNo>,
    /// Whether the line would go on without the key, so that a wrong key raises no error.
    pub is_optional: bool,
    /// Whether the line only passes the value to where the tracer can't follow it.
    pub has_escaped: bool,
    /// Whether the use is the length of a list, whose elements are another use.
    pub is_length: bool,
    pub gap: Option<Gap>,
    /// For a weak use, the mistakes that no test would notice, with the gravest first.
    pub mistakes: Vec<Mistake>,
    /// For a key that the line never meets, the most similar one that is.
    pub nearest: Option<String>,
    /// How likely it is, from 0 to 1, that the line means the nearest key.
    pub(super) likeness: f64,
    /// Whether the line declares a field of a model.
    pub is_member: bool,
    /// A mutant that shows the state, with a test that it was tried on: one that is missed if the use
    /// is unchecked, and otherwise one that is caught.
    pub example: Option<(MutantNo, Option<TestName>)>,
}

impl Use {
    pub(super) fn new(at: Option<CodeLine>, part: Part, key: Option<Arc<str>>) -> Self {
        Self {
            at,
            api: None,
            part,
            key,
            state: UseState::Undecided,
            tests: BTreeSet::new(),
            fields: BTreeSet::new(),
            is_optional: false,
            has_escaped: false,
            is_length: false,
            gap: None,
            mistakes: Vec::new(),
            nearest: None,
            likeness: 0.0,
            is_member: false,
            example: None,
        }
    }

    /// What tells the use from those of other functions and keys, also after its line has moved.
    pub(crate) fn identity(&self) -> (Option<(&str, &str)>, Part, Option<&str>) {
        let of_line = self.at.as_ref().map(|at| (&*at.file, &*at.function));
        let holder = of_line.or(self.api.as_ref().map(|api| (&*api.name, "")));
        (holder, self.part, self.key.as_deref())
    }

    /// Whether a share counts the use. That of an API counts only its fields.
    pub(crate) fn is_counted(&self) -> bool {
        self.api.as_ref().is_none_or(|api| matches!(api.aspect, ApiAspect::Field { .. }))
    }

    /// Whether the key is missing, and looks like a misspelling of one that is there.
    pub(crate) fn looks_misspelt(&self) -> bool {
        self.likeness >= MISSPELLING
    }

    /// Whether the key says where the next page of a list is.
    pub(crate) fn is_paging(&self) -> bool {
        leads_to_next_page(self.part, self.key.as_deref().unwrap_or_default())
    }
}
