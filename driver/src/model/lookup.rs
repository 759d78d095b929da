//! What the tracer saw the client read.

use std::sync::Arc;

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};

use super::verdict::TestName;
use crate::mutation::Part;

/// A line in one of the user's files.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct CodeLine {
    /// The path from the working folder.
    pub file: Arc<str>,
    pub line: u32,
    /// The function or class that the line is in. It is empty at the top of a file.
    pub function: Arc<str>,
}

/// The way in which a line asked for a key, and what it got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Access {
    /// The line takes the value, and would fail without the key.
    Required,
    /// The line takes the value, and would go on without the key.
    Optional,
    /// The same, and the value equals the one with which the line would go on.
    Default,
    /// The line asks only whether the key is there, and it is.
    Presence,
    /// The key is not there.
    Missing,
    /// The value goes from the line to where the tracer can't follow it.
    Escaped,
}

/// What a use is about, of the value that its line reads. A list has two uses.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Aspect {
    #[default]
    Whole,
    Length,
    Elements,
}

impl Aspect {
    fn is_whole(&self) -> bool {
        *self == Self::Whole
    }
}

/// All the reads of one key in one recording that one line made in one test, in one way.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Lookup {
    #[serde(flatten)]
    pub at: CodeLine,
    pub part: Part,
    /// The key, or a header's name in lower case. A status has none.
    pub key: Option<Arc<str>>,
    /// None if any test may depend on the read, as at import.
    pub test: Option<TestName>,
    pub access: Access,
    /// The places that were read, in order. There are none for a key that is missing.
    pub places: Vec<u32>,
    /// For a key that is missing, the most similar one beside it. For a model's field, no other field takes that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub nearest: Option<String>,
    /// For a key that is missing, whether any other response has it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_other_responses: bool,
    #[serde(default, skip_serializing_if = "Aspect::is_whole")]
    pub aspect: Aspect,
    /// Whether another line, or the test itself, takes the same value from the response. A catch may
    /// then be due to that other read.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_shared: bool,
    /// Whether the tracer can hand the line a wrong value, which the rest of the client doesn't get.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub can_be_handed: bool,
    /// The line that takes the value from the response, if that is not `at`: the call of a schema that
    /// `at` declares, or the line that puts a status into the variable that `at` compares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub through: Option<CodeLine>,
    /// The field of a model that `at` declares, if a decoder has put the value there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub member: Option<Member>,
}

/// A field of a model.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Member {
    /// The field's name in the source.
    pub name: Arc<str>,
    /// What the tracer calls the model.
    pub model: Arc<str>,
}

/// What tells one use from all others.
pub(crate) type UseName = (CodeLine, Part, Option<Arc<str>>);

impl Lookup {
    /// A lookup of a whole value by one line alone, at no place yet.
    pub(crate) fn new((at, part, key): UseName, test: Option<TestName>, access: Access) -> Self {
        Self {
            at,
            part,
            key,
            test,
            access,
            places: Vec::new(),
            nearest: None,
            is_in_other_responses: false,
            aspect: Aspect::Whole,
            is_shared: false,
            can_be_handed: false,
            through: None,
            member: None,
        }
    }

    /// How likely it is, from 0 to 1, that the line means the `other` key and not its own.
    pub(crate) fn likeness(&self, other: &str) -> f64 {
        const UNITS: [&str; 7] =
            ["ms", "millis", "milliseconds", "sec", "secs", "seconds", "bytes"];
        let key = self.key.as_deref().unwrap_or_default();
        let Some(member) = &self.member else { return similarity(key, other) };
        // A key may repeat its model's name, as `statusDate` does in `Status`, or end in a unit.
        let (model, words) = (self.at.function.to_snake_case(), other.to_snake_case());
        let says_more =
            |word: &&str| !UNITS.contains(word) && !model.split('_').any(|it| it == *word);
        let bare: String = words.split('_').filter(says_more).collect();
        let to_either = |own: &str| similarity(own, other).max(similarity(own, &bare).floor());
        to_either(key).max(to_either(&member.name))
    }

    /// The elements of the list `tags` go by the key `tags/*`, and its length by `tags`.
    pub(crate) fn use_name(&self) -> UseName {
        let key = match (&self.key, self.aspect) {
            (Some(key), Aspect::Elements) => Some(format!("{key}/*").into()),
            (key, _) => key.clone(),
        };
        (self.at.clone(), self.part, key)
    }
}

/// Whether a header or a property with this `key` says where the next page of a list is.
pub(crate) fn leads_to_next_page(part: Part, key: &str) -> bool {
    const LEADS_ON: [&str; 3] = ["next", "cursor", "continuation"];
    const BESIDE: [&str; 11] =
        ["x", "odata", "end", "page", "token", "marker", "offset", "url", "uri", "link", "href"];
    let name = key.to_snake_case();
    let (leading, others): (Vec<_>, Vec<_>) =
        name.split('_').partition(|word| LEADS_ON.contains(word));
    (part == Part::Header && name == "link")
        || (!leading.is_empty() && others.iter().all(|word| BESIDE.contains(word)))
}

/// How alike two keys are, from 0 to 1. Case and separators hardly count.
pub(crate) fn similarity(one: &str, other: &str) -> f64 {
    let plain = |key: &str| key.to_lowercase().replace(['_', '-'], "");
    strsim::normalized_damerau_levenshtein(&plain(one), &plain(other))
}

/// The file that a test's name starts with, as under pytest and Node's runners.
pub(crate) fn test_file(test: &str) -> Option<&str> {
    test.split_once("::").map(|(file, _)| file)
}

/// The name of a test's function, such as `TestGet` in `api::TestGet/empty`, if its name has one.
pub(crate) fn test_title(test: &str) -> Option<&str> {
    let title = test.rsplit("::").next()?.split(['/', '(', '[']).next()?;
    (!title.is_empty() && title.chars().all(is_in_name)).then_some(title)
}

/// The names in some code that are followed by a parenthesis.
pub(crate) fn called_names(code: &str) -> impl Iterator<Item = &str> {
    code.match_indices('(')
        .filter_map(|(end, _)| code[..end].rsplit(|letter| !is_in_name(letter)).next())
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}
