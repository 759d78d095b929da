//! Finds the line on which a test is defined, in the code that the run has kept.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::language::{self, Language};
use crate::model::{CodeLine, Verdicts, called_names, test_file, test_title};

type FileAndLine<'a> = (&'a Arc<str>, u32);

pub(super) struct TestDefinitions<'a> {
    verdicts: &'a Verdicts<'a>,
    /// For each name of a function, its first line in each file that has it.
    by_name: OnceCell<FxHashMap<&'a str, Vec<FileAndLine<'a>>>>,
}

impl<'a> TestDefinitions<'a> {
    pub(super) fn new(verdicts: &'a Verdicts<'a>) -> Self {
        Self { verdicts, by_name: OnceCell::new() }
    }

    pub(super) fn of(&self, test: &str) -> Option<CodeLine> {
        let (file, line) = self.in_named_file(test).or_else(|| self.by_title(test))?;
        Some(CodeLine { file: file.clone(), line, function: "".into() })
    }

    /// Looks for each of the titles in the test's name below the one before it.
    fn in_named_file(&self, test: &str) -> Option<FileAndLine<'a>> {
        let (file, titles) = test.split_once("::")?;
        let (file, text) = self.verdicts.code.get_key_value(file)?;
        let titles = language::of_file(&**file)
            .map_or(Language::EMPTY.titles, |(own, _)| own.titles)(titles);
        let (mut lines, mut found) = (text.lines().zip(1..), 1);
        for title in titles {
            let has_title = |line: &str| {
                let mut rests =
                    line.match_indices(title).map(|(start, _)| &line[start + title.len()..]);
                rests.any(|rest| {
                    !rest.starts_with(|letter: char| letter.is_alphanumeric() || letter == '_')
                })
            };
            let mut ahead = lines.clone();
            if let Some((_, number)) = ahead.find(|(line, _)| has_title(line)) {
                (found, lines) = (number, ahead);
            }
        }
        Some((file, found))
    }

    /// None if several files have a function of that title, and the test's name has neither the
    /// folder nor the name of just one.
    fn by_title(&self, test: &str) -> Option<FileAndLine<'a>> {
        let mut places = self.by_name.get_or_init(|| self.index()).get(test_title(test)?)?.clone();
        if places.len() > 1 {
            let stem = |file: &'a Arc<str>| {
                file.rsplit('/').next().and_then(|name| name.split('.').next())
            };
            let is_in_named_folder = |(file, _): &FileAndLine| {
                file.rsplit_once('/').map(|(folder, _)| folder) == test_file(test)
            };
            match places.iter().any(is_in_named_folder) {
                true => places.retain(is_in_named_folder),
                false => places.retain(|(file, _)| stem(file).is_some_and(|it| test.contains(it))),
            }
        }
        places.pop().filter(|_| places.is_empty())
    }

    fn index(&self) -> FxHashMap<&'a str, Vec<FileAndLine<'a>>> {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (file, text) in &self.verdicts.code {
            for (line, number) in text.lines().zip(1..) {
                for name in called_names(line) {
                    let places = by_name.entry(name).or_default();
                    if places.last().is_none_or(|(last, _)| *last != file) {
                        places.push((file, number));
                    }
                }
            }
        }
        by_name
    }
}
