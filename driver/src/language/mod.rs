//! One home for each language: its runners, its agent, what its source looks like, and how its users write
//! an assertion.
//!
//! A language fills in a [`Language`] from the pieces in `interface`, and has one line in [`LANGUAGES`].
//! The functions here put a question to all of them. `docs/agent.md` has the protocol of the agents.
//! Nothing here starts the tests: `execute` does that, as the runners describe.

mod cpp;
mod go;
mod interface;
mod jvm;
mod node;
mod others;
mod php;
mod python;
mod ruby;
mod rust;
mod test_files;

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

pub(crate) use interface::*;
pub(crate) use test_files::{has_test_name, is_test_file, test_file_pattern};

/// Every language that httpmut knows, in the order in which their runners are asked.
pub(crate) static LANGUAGES: &[&Language] = &[
    &python::LANGUAGE,
    &go::LANGUAGE,
    &cpp::LANGUAGE,
    &node::LANGUAGE,
    &jvm::LANGUAGE,
    &rust::LANGUAGE,
    &ruby::LANGUAGE,
    &php::LANGUAGE,
    &others::LANGUAGE,
];

/// The entries of one list of every language.
pub(crate) fn all<T: Copy + 'static>(
    list: fn(&Language) -> &'static [T],
) -> impl Iterator<Item = T> {
    LANGUAGES.iter().flat_map(move |language| list(language)).copied()
}

pub(crate) fn runners() -> impl Iterator<Item = &'static RunnerKind> {
    all(|language| language.runners)
}

/// The language of a source file, and the name by which an editor highlights it.
pub(crate) fn of_file(path: impl AsRef<Path>) -> Option<(&'static Language, &'static str)> {
    let extension = path.as_ref().extension()?.to_str()?;
    LANGUAGES.iter().find_map(|language| {
        let (name, _) = language.extensions.iter().find(|(_, known)| known.contains(&extension))?;
        Some((*language, *name))
    })
}

/// The paths of the files under the working folder, without those of tools and libraries.
pub(crate) fn own_files() -> impl Iterator<Item = String> {
    let foreign = folder_filter(&[Contents::ToolState, Contents::Dependencies]);
    let entries =
        WalkDir::new(".").into_iter().filter_entry(move |entry| !foreign.skips(entry)).flatten();
    entries.filter_map(|entry| Some(entry.path().strip_prefix(".").ok()?.to_str()?.to_owned()))
}

/// One part of every language's agent, written to where the tests can load it.
#[derive(Clone)]
pub(crate) struct Injected(Vec<(PathBuf, &'static AgentPart)>);

impl Injected {
    pub(crate) fn write(folder: &Path, part: fn(&Language) -> &Option<AgentPart>) -> Result<Self> {
        let place = |language: &&'static Language| {
            Some((folder.join(language.name), part(language).as_ref()?))
        };
        let parts = Vec::from_iter(LANGUAGES.iter().filter_map(place));
        parts.iter().try_for_each(|(folder, part)| part.write(folder))?;
        fs::write(folder.join("files.json"), users_files()?)?;
        Ok(Self(parts))
    }
}

/// What an agent needs to tell the client's files from those of the tests and of libraries.
fn users_files() -> Result<String> {
    static SOURCES: LazyLock<Vec<String>> = LazyLock::new(|| {
        let mut sources = test_files::SOURCE_FILES.clone();
        // Of two copies of an installed file, the one in a build folder has the longer path.
        sources.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
        sources
    });
    let files = serde_json::json!({
        "working_folder": std::env::current_dir()?.to_string_lossy(),
        "outer_tests": Vec::from_iter(all(|language| language.test_variables).flat_map(std::env::var)),
        "source_files": *SOURCES,
        "test_path": test_file_pattern(),
    });
    Ok(files.to_string())
}

/// The client's files that the tracer needs rewritten, each with its new text.
pub(crate) fn rewritten_for_tracer() -> Vec<(&'static str, String)> {
    let rewritten = |path: &'static String| {
        let rewrite = of_file(path)?.0.rewrite_for_tracer.filter(|_| !is_test_file(path))?;
        Some((path.as_str(), rewrite(path, &fs::read_to_string(path).ok()?)?))
    };
    test_files::SOURCE_FILES.par_iter().filter_map(rewritten).collect()
}

/// The schemas and the models that the `wanted` source files declare.
pub(crate) fn schemas(wanted: fn(&str) -> bool) -> Vec<(&'static str, Schema)> {
    let in_file = |path: &'static String| {
        let find = of_file(path)?.0.find_schemas.filter(|_| wanted(path))?;
        let schemas = find(path, &fs::read_to_string(path).ok()?);
        Some(Vec::from_iter(schemas.into_iter().map(|schema| (path.as_str(), schema))))
    };
    test_files::SOURCE_FILES.par_iter().filter_map(in_file).flatten().collect()
}

/// The client's source files in one language.
pub(crate) fn client_files(language: &Language) -> impl Iterator<Item = &'static str> {
    let is_own = |path: &&str| of_file(path).is_some_and(|(own, _)| own.name == language.name);
    test_files::SOURCE_FILES
        .iter()
        .map(String::as_str)
        .filter(is_own)
        .filter(|it| !is_test_file(it))
}

/// The source file that defines the test with this name.
pub(crate) fn file_of_test(test: &str) -> Option<String> {
    let named = test.split_once("::").map(|(file, _)| file).filter(|it| Path::new(it).is_file());
    named.map(str::to_owned).or_else(|| LANGUAGES.iter().find_map(|it| (it.file_of_test)(test)))
}

impl Invocation {
    /// Has every process of a language with such a part load `code` first.
    pub(crate) fn load_first(&mut self, code: &Injected) -> Result<()> {
        code.0.iter().try_for_each(|(folder, part)| (part.load)(folder, self))
    }
}

/// None if the file can't be read, or is in a language whose flow is not known.
pub(crate) fn read_flow(path: &str) -> Option<FlowFile> {
    Some(FlowFile::new(of_file(path)?.0.flow.as_ref()?, path, fs::read_to_string(path).ok()?))
}

/// None for a file in a language that gets no patches.
pub(crate) fn patching(path: &str) -> Option<&'static Patching> {
    of_file(path)?.0.patching.as_ref()
}

/// [`TestSource`] explains the arguments. The error says why the file gets no patch.
pub(crate) fn read_test_file(
    path: &str,
    runner: &str,
    is_of_api: bool,
) -> Result<TestFile, String> {
    let patching =
        patching(path).ok_or_else(|| format!("{path} is in a language without patches"))?;
    if !Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        || Path::new(path).is_symlink()
    {
        return Err(format!("{path} is a link, or is outside the working folder"));
    }
    let text = fs::read_to_string(path).map_err(|error| format!("{path}: {error}"))?;
    if text.contains("\n//# sourceMappingURL=") {
        return Err(format!("{path} is compiled from another file"));
    }
    Ok(patching.read(TestSource { path, text: &text, runner, is_of_api }))
}

pub(crate) fn announcements() -> impl Iterator<Item = &'static Announcements> {
    runners().filter_map(|kind| kind.announcements.as_ref())
}

/// The start of every printed line that says which test is running.
pub(crate) fn announced_lines() -> Vec<String> {
    let starts = announcements().flat_map(|known| [known.starts, known.resumes, known.ends]);
    starts.flatten().map(|start| start.to_string()).collect()
}

/// The test commands that the files in the working folder suggest.
pub(crate) fn proposals() -> Vec<Proposal> {
    runners().filter_map(|kind| (kind.propose)()).collect()
}

/// A filter that skips every language's folders with these contents.
pub(crate) fn folder_filter(skipped: &[Contents]) -> FolderFilter {
    let rules = LANGUAGES.iter().flat_map(|language| language.folders);
    FolderFilter::new(rules.filter(|rule| skipped.contains(&rule.contents)).collect())
}

/// Whether a walk has come to a folder that holds none of the user's own files. The folder where it
/// began is never one, since the user named it.
pub(crate) fn is_foreign(entry: &DirEntry) -> bool {
    static FOREIGN: LazyLock<FolderFilter> = LazyLock::new(|| {
        folder_filter(&[Contents::ToolState, Contents::Dependencies, Contents::BuildOutput])
    });
    FOREIGN.skips(entry)
}

/// Chooses how to write an assertion, from `texts` such as a test's name and the command's words.
/// The first word that a language knows decides the language, and all the words decide its style.
pub(crate) fn assertion_style<'a>(
    texts: impl IntoIterator<Item = &'a str>,
) -> &'static AssertionStyle {
    let is_separator = |letter: char| !letter.is_ascii_alphanumeric();
    let words: Vec<_> = texts.into_iter().flat_map(|text| text.split(is_separator)).collect();
    let style_for = |kind: &Language, words: &[&str]| {
        let mut styles = kind.assertion_styles.iter();
        styles.find(|style| words.iter().any(|word| style.words.contains(word)))
    };
    let kind_for = |word: &&str| LANGUAGES.iter().find(|kind| style_for(kind, &[word]).is_some());
    let kind = words.iter().find_map(kind_for);
    kind.and_then(|kind| style_for(kind, &words)).unwrap_or(&AssertionStyle::NEUTRAL)
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn no_code_of_the_engine_names_a_language() {
        let names = Regex::new(concat!(
            r"(?i)python|pytest|\bunittest|node[_:.]?(modules|options|http|test)|jest|vitest|mocha|",
            r"javascript|typescript|\bjava\b|jvm|maven|gradle|ruby|rspec|minitest|\bphp|\bcargo\b|",
            r#"googletest|(?-i:\bGo (program|test|RoundTripper)|\bNode\.|["'.](py|[cm]?js|ts|rb|go|kt)["'$])"#,
        ))
        .unwrap();
        // Source mutation and Bazel know languages of their own, and the report's page is made of scripts.
        let exempt = r"^(language|bazel|report/html)/|(sources?|bazel|stryker/code|tests)(\.rs$|/)";
        let exempt = Regex::new(exempt).unwrap();
        let is_prose = Regex::new(r"^\s*//|httpmut-drive -- |--bazel-query").unwrap();
        let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let mut found = Vec::new();
        for path in WalkDir::new(&sources).into_iter().map(|entry| entry.unwrap().into_path()) {
            let file = path.strip_prefix(&sources).unwrap().to_str().unwrap();
            if file.ends_with(".rs") && !exempt.is_match(file) {
                let text = fs::read_to_string(&path).unwrap();
                let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
                let naming = code.filter(|line| names.is_match(line) && !is_prose.is_match(line));
                found.extend(naming.map(|line| format!("{file}: {line}")));
            }
        }
        assert!(found.is_empty(), "{found:#?}");
    }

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
