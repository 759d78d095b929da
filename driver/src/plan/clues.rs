//! What a failure's message says about the mutants that were served.

use rustc_hash::FxHashSet;

use crate::model::{MutantIndex, MutantNo, Reason};
use crate::mutation::Change;

/// A value this short, or a flag, turns up in messages by chance.
const SHORTEST_TELLING_VALUE: usize = 3;

/// How clearly a message points at a mutant, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Clue {
    None,
    /// The message has the mutant's key, or its new value alone, as a dump of the response would.
    Mention,
    /// The message has the recorded value and the new one, but other comparisons could show those too.
    Comparison,
    /// The message compares the values, or has a request with the new one, and the new one is unique.
    Certain,
}

/// The words of a message, in lower case.
pub(super) struct Message {
    words: FxHashSet<String>,
    /// Whether the message quotes a request that the recording lacks, and so has no recorded value.
    is_about_request: bool,
}

fn words(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase)
}

impl Message {
    pub(super) fn new(text: &str) -> Self {
        Self { words: words(text).collect(), is_about_request: false }
    }

    pub(super) fn of_failure(text: &str, reason: Reason) -> Self {
        Self { is_about_request: reason == Reason::ReplayMismatch, ..Self::new(text) }
    }

    pub(super) fn has_words_of(&self, text: &str) -> bool {
        let mut words = words(text).peekable();
        words.peek().is_some() && words.all(|word| self.words.contains(&word))
    }

    pub(super) fn clue(&self, index: &MutantIndex, mutant: MutantNo) -> Clue {
        let by_value = values(index, mutant).map(|(old, new)| self.clue_of_values(&old, &new));
        let has_key = self.has_words_of(&index.key(mutant));
        by_value.unwrap_or(Clue::None).max(if has_key { Clue::Mention } else { Clue::None })
    }

    /// A runner may cut long values short, so only the words in which the two differ are looked for.
    fn clue_of_values(&self, old: &str, new: &str) -> Clue {
        let (old, new) = (Vec::from_iter(words(old)), Vec::from_iter(words(new)));
        let gained: Vec<_> = new.iter().filter(|word| !old.contains(word)).collect();
        let mut lost = old.iter().filter(|word| !new.contains(word));
        let is_flag = |word: &&String| matches!(word.as_str(), "true" | "false" | "null");
        let length: usize = gained.iter().map(|word| word.len()).sum();
        if gained.is_empty() || !gained.iter().all(|word| self.words.contains(*word)) {
            Clue::None
        } else if self.is_about_request && length >= 2 * SHORTEST_TELLING_VALUE {
            Clue::Certain
        } else if !lost.all(|word| self.words.contains(word)) {
            Clue::Mention
        } else if length < SHORTEST_TELLING_VALUE || gained.iter().any(is_flag) {
            Clue::Comparison
        } else {
            Clue::Certain
        }
    }
}

/// The recorded and the new text of a mutant that replaces a scalar. An error names only the status
/// that it got, so the recorded status is left out.
fn values(index: &MutantIndex, number: MutantNo) -> Option<(String, String)> {
    let (target, mutant) = index.locate(number);
    let recording = target.as_recording().filter(|_| !index.place(number).kind.is_container())?;
    let new = match recording.change(mutant).ok()? {
        Change::Status(status) => return Some((String::new(), status.to_string())),
        Change::Header(value) => value?,
        Change::Replace(json) => String::from_utf8_lossy(&json).into_owned(),
        _ => return None,
    };
    Some((recorded_text(index, number)?, new))
}

/// The text of the flag, number, string or header that `mutant` changes.
pub(super) fn recorded_text(index: &MutantIndex, mutant: MutantNo) -> Option<String> {
    let (recording, place) = (index.recording(index.target_of(mutant)), index.mutant(mutant).place);
    match index.place(mutant).kind {
        crate::mutation::Kind::Bool => Some(recording.json(place).is_true().to_string()),
        _ => recording.scalar_text(place),
    }
}
