//! Has edited test files take effect. In a compiled language that takes one build for all of them.

use std::ops::Deref;

use anyhow::Result;
use regex::Regex;

use crate::exit::Exit;
use crate::language::patching;
use crate::run::revisit::Revisit;

/// The tests with some files edited.
pub(super) struct Edited<'r, 'a> {
    original: &'r Revisit<'a>,
    rebuilt: Option<Revisit<'a>>,
}

/// A build, or its unmutated tests, that failed with the edits.
pub(super) struct Rejection {
    pub error: anyhow::Error,
    /// Each edited file that the output names, with the text of each line that it names there.
    pub blamed: Vec<(String, Vec<String>)>,
}

impl<'r, 'a> Edited<'r, 'a> {
    /// `texts` has the path and the new text of each file.
    pub(super) fn serve(
        original: &'r Revisit<'a>,
        texts: Vec<(&str, String)>,
    ) -> Result<Result<Self, Rejection>> {
        if !texts.iter().any(|(path, _)| patching(path).is_some_and(|it| it.is_compiled)) {
            original.bed.serve_edited(texts);
            return Ok(Ok(Self { original, rebuilt: None }));
        }
        match original.rebuilt(texts.clone()) {
            Ok(rebuilt) => Ok(Ok(Self { original, rebuilt: Some(rebuilt) })),
            Err(error) if Exit::of(&error) != Exit::Baseline => Err(error),
            Err(error) => {
                let output = error.to_string();
                let blamed = texts
                    .iter()
                    .map(|(path, text)| (path.to_string(), named_lines(path, text, &output)));
                let blamed = blamed.filter(|(_, lines)| !lines.is_empty()).collect();
                Ok(Err(Rejection { error, blamed }))
            }
        }
    }

    /// Whether the user's command is known to pass with the edits.
    pub(super) fn has_passed(&self) -> bool {
        self.rebuilt.is_some()
    }
}

impl<'a> Deref for Edited<'_, 'a> {
    type Target = Revisit<'a>;

    fn deref(&self) -> &Revisit<'a> {
        self.rebuilt.as_ref().unwrap_or(self.original)
    }
}

/// Compilers and runners name a line after its file, as in `api_test.x:12` or `ApiTest.x:[12,5]`.
fn named_lines(path: &str, text: &str, output: &str) -> Vec<String> {
    let name = regex::escape(path.rsplit('/').next().unwrap_or(path));
    let place = Regex::new(&format!(r"\b{name}:\[?(\d+)")).expect("the name is escaped");
    let numbers = place.captures_iter(output).filter_map(|found| found[1].parse::<usize>().ok());
    let lines = numbers.filter_map(|number| text.lines().nth(number.checked_sub(1)?));
    lines.map(|line| line.trim().to_owned()).collect()
}
