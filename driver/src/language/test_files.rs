//! Tells the files of the tests and of their helpers from those of the client.
//!
//! A file belongs to the tests if it has a test's name. So does a file in a folder of tests, and one with
//! code that only tests have, unless the client imports it.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use itertools::Itertools;
use rayon::prelude::*;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::{LANGUAGES, Language, of_file, own_files};

/// The names of folders that hold nothing but tests and helpers, as a rule.
const FOLDERS: &str = r"(^|/)(tests?|__tests__|__mocks__|__fixtures__|test[-_]?(utils?|helpers?))/";
/// A folder with one of these names is one of tests only if there is a test in it.
const DOUBTFUL_FOLDERS: &str = r"(^|/)(specs?|e2e|testing)/";

pub(super) static SOURCE_FILES: LazyLock<Vec<String>> =
    LazyLock::new(|| own_files().filter(|path| of_file(path).is_some()).collect());
static NAMES: LazyLock<Regex> = LazyLock::new(|| joined(|language| language.test_path));
static OWN: LazyLock<TestFiles> = LazyLock::new(|| {
    TestFiles::among(&SOURCE_FILES, |path| fs::read_to_string(path).unwrap_or_default())
});

fn joined(pattern: fn(&Language) -> Option<&'static str>) -> Regex {
    let patterns = LANGUAGES.iter().filter_map(|language| pattern(language));
    Regex::new(&patterns.map(|one| format!("(?:{one})")).join("|")).expect("the patterns are valid")
}

pub(crate) fn has_test_name(path: &str) -> bool {
    NAMES.is_match(path)
}

/// `path` is from the working folder.
pub(crate) fn is_test_file(path: &str) -> bool {
    OWN.has(path)
}

/// [`is_test_file`] as a regular expression for the agents.
pub(crate) fn test_file_pattern() -> String {
    let any_of = |paths: &BTreeSet<String>| {
        let spelt = paths.iter().map(|path| regex::escape(path).replace(r"\-", "-"));
        format!("^(?:{})$", spelt.format("|"))
    };
    let (clients, helpers) = (any_of(&OWN.clients), any_of(&OWN.helpers));
    format!("^(?!{clients}).*(?:{})|{helpers}", OWN.usual.as_str())
}

struct TestFiles {
    /// The paths that suggest a test or a helper.
    usual: Regex,
    /// The client's files that have such a path.
    clients: BTreeSet<String>,
    /// The helpers that don't.
    helpers: BTreeSet<String>,
}

/// What the text of a source file shows.
struct Source<'a> {
    path: &'a str,
    has_test_code: bool,
    /// The words of each statement that imports.
    imports: Vec<Vec<String>>,
}

impl TestFiles {
    fn has(&self, path: &str) -> bool {
        self.helpers.contains(path) || (self.usual.is_match(path) && !self.clients.contains(path))
    }

    fn among(paths: &[String], read: impl Fn(&str) -> String + Sync) -> Self {
        let regex = |pattern: &str| Regex::new(pattern).expect("the pattern is valid");
        let (import, test_code) = (joined(|it| it.import), joined(|it| it.test_code));
        let source = |path| {
            let is_read = of_file(path).is_some_and(|(language, _)| language.import.is_some());
            let text = if is_read && !has_test_name(path) { read(path) } else { String::new() };
            let imports = import.find_iter(&text).map(|found| words(found.as_str())).collect();
            Source {
                path,
                has_test_code: has_test_name(path) || test_code.is_match(&text),
                imports,
            }
        };
        let sources: Vec<_> = paths.par_iter().map(|path| source(path.as_str())).collect();

        let (folders, doubtful) = (regex(FOLDERS), regex(DOUBTFUL_FOLDERS));
        let doubtful_folder = |path| doubtful.find(path).map(|found| &path[..found.end()]);
        let with_tests = sources.iter().filter(|source| source.has_test_code);
        let with_tests: BTreeSet<_> =
            with_tests.filter_map(|it| doubtful_folder(it.path)).collect();
        let (mut of_tests, mut of_client): (Vec<_>, Vec<_>) = sources.iter().partition(|source| {
            source.has_test_code
                || folders.is_match(source.path)
                || doubtful_folder(source.path).is_some_and(|folder| with_tests.contains(folder))
        });

        // A tool's settings at the top, or a script that runs the tests, may import helpers too.
        let is_tooling = regex(
            r"(?i)(^|/)[^/]*(config|setup|test|spec)[^/]*$|(^|/)(scripts|examples|docs|bench\w*)/",
        );
        let mut importers: Vec<_> =
            of_client.iter().copied().filter(|it| !is_tooling.is_match(it.path)).collect();
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for source in of_tests.iter().copied().filter(|source| !has_test_name(source.path)) {
            by_name.entry(module_of(source.path).pop()).or_default().push(source);
        }
        while let Some(importer) = importers.pop() {
            let near = words(importer.path);
            for statement in &importer.imports {
                for name in statement {
                    let Some(named) = by_name.get_mut(&Some(name.clone())) else { continue };
                    // Each folder on the way is named, or is around the importer too.
                    let is_imported = |source: &mut &Source| {
                        let folders =
                            module_of(source.path).into_iter().filter(|word| word != "src");
                        folders
                            .into_iter()
                            .all(|word| statement.contains(&word) || near.contains(&word))
                    };
                    let imported = Vec::from_iter(named.extract_if(.., is_imported));
                    importers.extend(&imported);
                    of_client.extend(imported);
                }
            }
        }
        let of_client: BTreeSet<_> = of_client.iter().map(|source| source.path).collect();
        of_tests.retain(|source| !of_client.contains(source.path));

        let usual = regex(&format!("{}|{FOLDERS}|{DOUBTFUL_FOLDERS}", NAMES.as_str()));
        let helpers =
            of_tests.iter().map(|source| source.path).filter(|path| !usual.is_match(path));
        let clients = of_client.into_iter().filter(|path| usual.is_match(path));
        Self {
            clients: clients.map(String::from).collect(),
            helpers: helpers.map(String::from).collect(),
            usual,
        }
    }
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter));
    words.filter(|word| !word.is_empty()).map(String::from).collect()
}

/// The words by which a file is imported. The main file of a folder goes by the folder's name.
fn module_of(path: &str) -> Vec<String> {
    let mut words = words(&Path::new(path).with_extension("").to_string_lossy());
    words.pop_if(|name| name == "index" || name == "__init__");
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_belongs_to_the_tests_by_what_it_is() {
        let files = [
            ("client.py", "from spec.models import stock\nfrom .tests import shipped", false),
            ("spec/models.py", "from . import units", false),
            ("spec/units.py", "", false),
            ("spec/stock_test.py", "", true),
            ("spec/helper.py", "", true),
            ("tests/shipped.py", "", false),
            ("tests/models.py", "", true),
            ("lib/specs/order.js", "", false),
            ("e2e/login.js", "describe('login', () => {});", true),
            ("e2e/pages.js", "", true),
            ("mocks/handlers.js", "import { http } from 'msw';", true),
            ("jest.config.js", "require('./e2e/pages');", false),
        ];
        let text = |path: &str| files.iter().find(|file| file.0 == path).unwrap().1.to_owned();
        let found = TestFiles::among(&files.map(|file| file.0.to_owned()), text);
        for (path, _, is_test) in files {
            assert_eq!(found.has(path), is_test, "{path}");
        }
    }
}
