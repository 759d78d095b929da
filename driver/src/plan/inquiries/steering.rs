//! Keeps apart the wrong values that could hide each other in a pool.
//!
//! Say that a test has `if user.kind == "org": assert user.name == "Acme"`. With a wrong `kind` beside a
//! wrong `name` it passes, although it checks the name. So a value that may steer the test or the client
//! shares no pool with the values that it may steer them past.

use std::collections::BTreeMap;
use std::sync::Arc;

use heck::ToSnakeCase;
use regex::regex;
use rustc_hash::FxHashMap;

use crate::model::{MutantIndex, MutantNo, TestName, Verdicts, test_file};
use crate::mutation::{Effect, GRAPHQL_ERROR, Kind, Part};
use crate::plan::clues::{Message, recorded_text};

/// Mutants share a pool only with those of their group.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Group {
    Values,
    Flags,
    /// The changes that add or take away a value.
    Shapes,
    /// Identifiers and the type of the content, with which the client may come by other data.
    Routes,
    /// The headers that say which request comes next, and the values of an API that later requests carry.
    Onward,
    /// The values with this key, which a condition in the user's code names.
    InCondition(String),
    /// The values of an API that so many other routes have too, in the same test.
    Twins(usize),
    Alone(MutantNo),
}

/// A test may compare two routes' responses, as in `assert fetched == created`. It passes if a flag is
/// negated in both, a number gets the same neighbour, or a key goes from both. So of the `mutants` of one
/// recording, each that another route could cancel gets the number of the earlier routes with its value.
pub(super) fn twins(verdicts: &Verdicts, mutants: &[MutantNo]) -> FxHashMap<MutantNo, usize> {
    let (index, mut fields_by_value) = (verdicts.index, FxHashMap::<_, Vec<_>>::default());
    let rank = |&mutant: &MutantNo| {
        let (target, place) = (index.target_of(mutant), index.mutant(mutant).place);
        let (recording, own) = (index.recording(target), index.place(mutant));
        let is_removal = index.effect(mutant) == Effect::Removes;
        let can_coincide = is_removal || matches!(own.kind, Kind::Bool | Kind::Number);
        if !(can_coincide && own.part == Part::Body && verdicts.is_of_api(target, place)) {
            return None;
        }
        // The `owner_id` of one response is the `id` of another.
        let key = recording.key(place).to_snake_case();
        let key = if key.ends_with("_id") { "id".to_owned() } else { key };
        let value = (key, (!is_removal).then(|| recording.json(place).meaning()));
        let (fields, field) = (fields_by_value.entry(value).or_default(), own.field);
        let known = fields.iter().position(|other| *other == field);
        fields.extend(known.is_none().then_some(field));
        Some((mutant, known.unwrap_or(fields.len() - 1))).filter(|(_, rank)| *rank > 0)
    };
    mutants.iter().filter_map(rank).collect()
}

/// The words in the conditions of the user's code.
pub(super) struct Conditions {
    by_file: BTreeMap<Arc<str>, Message>,
    /// The quoted strings that any condition has.
    literals: Message,
}

impl Conditions {
    pub(super) fn of(verdicts: &Verdicts) -> Self {
        let condition = regex!(
            r"\b(if|elif|elsif|unless|while|switch|match|case|when|filter|find)\b|\s\?\s|&&"
        );
        let compared_string = regex!(r#"(==|\bin|\bcase|\bwhen)\W*["'][^"']*"#);
        let (mut by_file, mut literals) = (BTreeMap::new(), String::new());
        for (file, text) in &verdicts.code {
            let lines: Vec<_> = text.lines().filter(|line| condition.is_match(line)).collect();
            let text = lines.join("\n");
            literals
                .extend(compared_string.find_iter(&text).flat_map(|found| [found.as_str(), "\n"]));
            // `user.isAdmin` may stand for the key `admin`.
            let pieces = text.to_snake_case().replace('_', " ");
            by_file.insert(file.clone(), Message::new(&format!("{text} {pieces}")));
        }
        Self { by_file, literals: Message::new(&literals) }
    }

    /// The conditions in the files of `tests`.
    pub(super) fn in_files_of(&self, tests: &[TestName]) -> Vec<&Message> {
        let mut files: Vec<_> = tests.iter().filter_map(|test| test_file(test)).collect();
        files.dedup();
        files.into_iter().filter_map(|file| self.by_file.get(file)).collect()
    }

    /// `in_tests` are the conditions of the tests that get `mutant`.
    pub(super) fn group(
        &self,
        index: &MutantIndex,
        in_tests: &[&Message],
        mutant: MutantNo,
    ) -> Group {
        let (place, key) =
            (index.place(mutant), index.key(mutant).to_snake_case().replace('_', "-"));
        let is_compared = || {
            let text = recorded_text(index, mutant).filter(|_| place.kind == Kind::String);
            text.is_some_and(|text| self.literals.has_words_of(&text))
        };
        match (place.part, index.effect(mutant)) {
            _ if index.code(mutant) == GRAPHQL_ERROR => Group::Alone(mutant),
            (Part::Header, _) if key.starts_with("content-") => Group::Routes,
            (Part::Header, _) if key == "link" || key == "location" => Group::Onward,
            (Part::Header | Part::Body, _)
                if in_tests.iter().any(|words| words.has_words_of(&key)) || is_compared() =>
            {
                Group::InCondition(key)
            }
            (Part::Body, Effect::OtherValue) if key.rsplit('-').next() == Some("id") => {
                Group::Routes
            }
            (Part::Body, Effect::OtherValue) if place.kind == Kind::Bool => Group::Flags,
            (Part::Header | Part::Body, Effect::OtherValue) => Group::Values,
            (Part::Header | Part::Body, _) => Group::Shapes,
            _ => Group::Alone(mutant),
        }
    }
}
