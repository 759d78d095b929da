//! C and C++, with GoogleTest programs.

use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::Regex;

use crate::language::interface::*;

pub(super) static LANGUAGE: Language = Language {
    name: "cpp",
    runners: &[&RUNNER],
    extensions: &[("c", &["c", "h"]), ("cpp", &["cc", "cpp", "cxx", "hh", "hpp", "hxx", "inc"])],
    signs: FailureSigns {
        assertions: &["Expected equality of these values", ": Failure\n", "Assertion `"],
        ..FailureSigns::NONE
    },
    assertion_styles: &[AssertionStyle {
        words: &["cc", "cpp", "ctest"],
        constants: ["true", "false", "nullptr"],
        escapes: Escapes::FixedWidth,
        length: |list| format!("{list}.size()"),
        equals: |actual, expected| format!("EXPECT_EQ({actual}, {expected});"),
        ..AssertionStyle::NEUTRAL
    }],
    build_files: &[r"CMakeLists\.txt", r".*\.cmake", r"meson\.build"],
    products: Products {
        compiled: &["o", "a", "so", "lo", "la", "d"],
        build_state: &["CMakeFiles", ".ninja_log", ".ninja_deps"],
        build_markers: &["CMakeCache.txt"],
        ..Products::NONE
    },
    ..Language::EMPTY
};

static RUNNER: RunnerKind = RunnerKind {
    detection: Detection::Processes { find, reports: None },
    announcements: Some(Announcements {
        starts: &["[ RUN      ] "],
        resumes: &[],
        ends: &["[       OK ] ", "[  SKIPPED ] ", "[  FAILED  ] "],
        before_subtest: None,
    }),
    ..RunnerKind::EMPTY
};

static ADAPTER: Adapter =
    Adapter::printing("GoogleTest", select, |output| read_printed(&RESULT_LINES, output));

/// The summary at the end names failed and skipped tests again. It has no times, so it doesn't match.
static RESULT_LINES: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"\[ RUN      \] (?<start>\S+)\n";
    let pass = r"\[       OK \] (?<pass>\S+)";
    let skip = r"\[  SKIPPED \] (?<skip>\S+)";
    let fail = r"\[  FAILED  \] (?<fail>[^\s,]+)(?:, where .*)?";
    Regex::new(&format!(r"{start}|(?:{pass}|{skip}|{fail}) \((?<ms>\d+) ms\)\n"))
        .expect("the pattern is valid")
});

fn find(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    if !first_run.printed("[==========]") {
        return Ok(Vec::new());
    }
    // This is how the namespace `testing` is spelt in a symbol.
    Ok(TestProcess::of_binaries(first_run.programs, "N7testing", &ADAPTER))
}

/// These flags come after the user's own, and so override them.
fn select(invocation: &mut Invocation, tests: Option<&[&str]>) {
    let plain_output = ["--gtest_color=no", "--gtest_print_time=1", "--gtest_output="];
    invocation.args.extend(plain_output.map(Into::into));
    // An older GoogleTest would refuse these two flags, so they are taken out and not overridden.
    let hides_results =
        |word: &str| word.starts_with("--gtest_brief") || word.starts_with("--gtest_fail_fast");
    invocation.args.retain(|word| !hides_results(&word.to_string_lossy()));
    invocation.env.extend(["GTEST_BRIEF", "GTEST_FAIL_FAST"].map(|name| (name.into(), "0".into())));
    if let Some(tests) = tests {
        // In a filter, `-` begins the tests to leave out and `:` parts names. `?` matches either.
        let patterns: Vec<_> = tests.iter().map(|test| test.replace(['-', ':'], "?")).collect();
        let filter = if tests.is_empty() { "-*".to_owned() } else { patterns.join(":") };
        invocation.args.push(format!("--gtest_filter={filter}").into());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_shows_its_results_and_can_name_a_test_with_a_hyphen() {
        let mut invocation =
            Invocation { args: vec!["--gtest_brief=1".into()], ..Default::default() };
        select(&mut invocation, Some(&["Api.get-user", "Api.List"]));
        assert!(!invocation.args.contains(&"--gtest_brief=1".into()));
        assert_eq!(invocation.args.last().unwrap(), "--gtest_filter=Api.get?user:Api.List");
    }

    #[test]
    fn a_skipped_test_is_read_once_and_is_not_a_pass() {
        let output = "[ RUN      ] A.Runs\n[       OK ] A.Runs (0 ms)\n\
                      [ RUN      ] A.Skips\na.cc:3: Skipped\n\n[  SKIPPED ] A.Skips (0 ms)\n\
                      [  SKIPPED ] 1 test, listed below:\n[  SKIPPED ] A.Skips\n";
        let tests = read_printed(&RESULT_LINES, output.as_bytes()).tests;
        let found: Vec<_> =
            tests.iter().map(|test| (&*test.name, test.outcome == TestOutcome::Skipped)).collect();
        assert_eq!(found, [("A.Runs", false), ("A.Skips", true)]);
    }
}
