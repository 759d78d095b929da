//! The registry of runners, and the questions that are put to all of them together.

mod bazel;
mod bun;
mod cargo;
mod go;
mod googletest;
mod jvm;
mod node;
mod others;
mod php;
mod pytest;
mod python_project;
mod ruby;
mod unittest;

pub(in crate::execute) use bazel::Bazel;

use super::assertion_style::AssertionStyle;
use super::folders::{Contents, FolderFilter};
use super::kind::{Announcements, FailureSigns, RunnerKind};
use super::proposal::Proposal;

/// Every runner that httpmut knows, in the order in which they are asked.
pub(super) static REGISTRY: &[&RunnerKind] = &[
    &bazel::RUNNER,
    &pytest::RUNNER,
    &unittest::RUNNER,
    &go::RUNNER,
    &googletest::RUNNER,
    &node::RUNNER,
    &jvm::maven::RUNNER,
    &jvm::gradle::RUNNER,
    &cargo::RUNNER,
    &ruby::RUNNER,
    &php::RUNNER,
    &bun::RUNNER,
    &others::RUNNER,
];

pub(in crate::execute) fn failure_signs() -> impl Iterator<Item = &'static FailureSigns> {
    REGISTRY.iter().map(|kind| &kind.signs)
}

pub(super) fn announcements() -> impl Iterator<Item = &'static Announcements> {
    REGISTRY.iter().filter_map(|kind| kind.announcements.as_ref())
}

/// The start of every printed line that says which test is running.
pub(in crate::execute) fn announced_lines() -> Vec<String> {
    let starts = announcements().flat_map(|known| [known.starts, known.resumes, known.ends]);
    starts.flatten().map(|start| start.to_string()).collect()
}

/// The test commands that the files in the working folder suggest.
pub(crate) fn proposals() -> Vec<Proposal> {
    REGISTRY.iter().filter_map(|kind| (kind.propose)()).collect()
}

/// A filter that skips every runner's folders with these contents.
pub(crate) fn folder_filter(skipped: &[Contents]) -> FolderFilter {
    let rules = REGISTRY.iter().flat_map(|kind| kind.folders);
    FolderFilter::new(rules.filter(|rule| skipped.contains(&rule.contents)).collect())
}

/// Chooses how to write an assertion, from `texts` such as a test's name and the command's words.
/// The first word that a runner knows decides the runner, and all the words decide its style.
pub(crate) fn assertion_style<'a>(
    texts: impl IntoIterator<Item = &'a str>,
) -> &'static AssertionStyle {
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric();
    let words: Vec<_> = texts.into_iter().flat_map(|text| text.split(is_separator)).collect();
    let style_for = |kind: &RunnerKind, words: &[&str]| {
        let mut styles = kind.assertion_styles.iter();
        styles.find(|style| words.iter().any(|word| style.words.contains(word)))
    };
    let kind_for = |word: &&str| REGISTRY.iter().find(|kind| style_for(kind, &[word]).is_some());
    let kind = words.iter().find_map(kind_for);
    kind.and_then(|kind| style_for(kind, &words)).unwrap_or(&AssertionStyle::NEUTRAL)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use walkdir::WalkDir;

    use super::*;

    #[test]
    fn a_command_that_names_jest_outweighs_the_extension_of_a_test() {
        let equals = |texts: &[&str]| (assertion_style(texts.iter().copied()).equals)("a", "b");
        assert_eq!(equals(&["a.test.js::b", "npx", "jest"]), "expect(a).toBe(b)");
        assert_eq!(equals(&["a.test.js::b", "npm", "test"]), "assert.strictEqual(a, b)");
        assert_eq!(equals(&["test_a.py::test_jest", "pytest"]), "assert a == b");
    }

    #[test]
    fn a_walk_skips_only_the_kinds_of_folder_that_it_asks_to() {
        let top = tempfile::tempdir().unwrap();
        let files = [
            ".git/x",
            "api/go.mod",
            "api/vendor/x",
            "data/vendor/x",
            "env/pyvenv.cfg",
            "node_modules/x",
            "target/CACHEDIR.TAG",
        ];
        for file in files.map(|file| top.path().join(file)) {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, "").unwrap();
        }
        let skipped = |contents| {
            let filter = folder_filter(&[contents]);
            let walk = WalkDir::new(top.path()).into_iter();
            let entries = walk.filter_entry(|entry| !filter.skips(entry)).flatten();
            let seen: Vec<_> = entries.map(|entry| entry.into_path()).collect();
            Vec::from_iter(files.into_iter().filter(|file| !seen.contains(&top.path().join(file))))
        };
        assert_eq!(skipped(Contents::ToolState), [".git/x"]);
        assert_eq!(
            skipped(Contents::Dependencies),
            ["api/vendor/x", "env/pyvenv.cfg", "node_modules/x"]
        );
        assert_eq!(skipped(Contents::BuildOutput), ["target/CACHEDIR.TAG"]);
    }
}
