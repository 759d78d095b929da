//! The pool that changes every value of some recordings to a plausible other.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Mutant, MutantId, Rules, Subject};

/// The operators that give a boolean, a number and a string a plausible other value.
pub(crate) const OTHER_VALUE: [&str; 3] = ["BPR", "NPR", "PVR"];

impl Rules {
    /// Whether the chosen operators can change a value of any type.
    pub(crate) fn changes_every_value(&self) -> bool {
        OTHER_VALUE.iter().all(|code| self.operators().iter().any(|it| self.code(*it) == *code))
    }
}

impl Subject {
    /// One mutant for each boolean, number and string.
    pub(crate) fn other_values(&self) -> impl Iterator<Item = Mutant> {
        self.mutants()
            .iter()
            .copied()
            .filter(|it| OTHER_VALUE.contains(&self.rules().code(it.operator)))
    }

    /// The name of the pool of these recordings, which are in order. It depends only on the paths.
    pub(crate) fn pool_id<'a>(subjects: impl IntoIterator<Item = &'a Self>) -> MutantId {
        let paths = subjects.into_iter().map(|it| it.recording().path().as_os_str());
        MutantId(paths.fold(1, |id, path| xxh3_64_with_seed(path.as_encoded_bytes(), id)))
    }
}
