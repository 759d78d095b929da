//! Tells which tests a changed file, other than a recording, affects.

use std::collections::BTreeSet;
use std::path::Path;

use regex::bytes::Regex;
use walkdir::WalkDir;

use crate::execute::TestCommand;
use crate::execute::system::is_elf;
use crate::language;
use crate::model::TestName;
use crate::recording::normalised;

pub(super) enum Affects {
    /// Only these tests, which may be none.
    Tests(BTreeSet<TestName>),
    /// Any test may depend on the file.
    AllTests,
}

/// Decides from one run of `tests`. `openers` has the test behind each open of `path`, or `None`
/// for an open on behalf of all tests, as at import.
pub(super) fn affects(
    path: &Path,
    command: &TestCommand,
    tests: &[TestName],
    openers: &[Option<&TestName>],
) -> Affects {
    let programs = &command.programs;
    let is_program = |test: &TestName| programs.iter().any(|program| program.name == *test);
    let tests_are_programs = tests.iter().all(is_program);
    let mut affected: BTreeSet<TestName> = if tests_are_programs {
        let started = programs.iter().filter(|program| is_same(&program.invocation.program, path));
        started.map(|program| program.name.clone()).collect()
    } else {
        tests.iter().filter(|test| is_module_of(test, path)).cloned().collect()
    };

    let affects_all = if !affected.is_empty() {
        is_code(path) && is_named_by_other_code(path)
    } else if is_code(path) || is_build_file(path) || is_elf(path) {
        // The kernel and the loader read a program or a library without an open that could be seen.
        true
    } else if tests_are_programs {
        // Programs share no memory, so a file matters only to those that open it.
        openers.contains(&None)
    } else {
        // The test that opens a file may keep it in memory for the others.
        !openers.is_empty()
    };
    if affects_all {
        return Affects::AllTests;
    }
    affected.extend(openers.iter().flatten().copied().cloned());
    Affects::Tests(affected)
}

/// Whether `test` is named `MODULE::NAME`, with `path` as the module.
fn is_module_of(test: &TestName, path: &Path) -> bool {
    let Some((module, _)) = test.split_once("::") else { return false };
    let module = Path::new(module);
    if module.is_file() {
        return normalised(module) == path;
    }
    // The runner names its modules from another folder than the working folder.
    path.ends_with(module) || module.ends_with(path)
}

fn is_same(program: impl AsRef<Path>, path: &Path) -> bool {
    let program = which::which(program.as_ref()).ok().and_then(|found| found.canonicalize().ok());
    program.is_some() && program == path.canonicalize().ok()
}

/// Tests can depend on source code without opening it, because it was compiled, cached or installed
/// before they ran.
fn is_code(path: &Path) -> bool {
    language::of_file(path).is_some()
}

fn is_build_file(path: &Path) -> bool {
    static NAMES: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        let names = Vec::from_iter(language::all(|language| language.build_files)).join("|");
        Regex::new(&format!("^({names})$")).expect("the patterns are valid")
    });
    path.file_name().is_some_and(|name| NAMES.is_match(name.as_encoded_bytes()))
}

/// Whether other code may import a test module, which takes no second open. Any mention of the
/// module's name counts, except as the name of a function.
fn is_named_by_other_code(module: &Path) -> bool {
    let stem = module.file_stem().unwrap_or_default().to_string_lossy();
    let Ok(name) = Regex::new(&format!(r"(?:^|\W){}(?:$|[^\w(])", regex::escape(&stem))) else {
        return true;
    };
    // A module outside the working folder is imported from its own folder, if at all.
    let outside = module.parent().filter(|_| module.is_absolute() || module.starts_with(".."));
    [Path::new(".")].into_iter().chain(outside).any(|root| {
        let walk =
            WalkDir::new(root).into_iter().filter_entry(|entry| !language::is_foreign(entry));
        walk.flatten().map(|entry| normalised(entry.path())).any(|path| {
            is_code(&path)
                && path != module
                && path.is_file()
                && std::fs::read(&path).is_ok_and(|text| name.is_match(&text))
        })
    })
}
