//! Go's test binaries: those that the user names, and those that `go test` builds.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::Result;
use regex::bytes::{Regex, regex};
use rustc_hash::FxHashMap;

use crate::language::interface::*;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: WRAPPER_NAME, inject }),
    detection: Detection::Processes { find, reports: None },
    build_tool: Some(BuildTool {
        programs: &["go"],
        may_be_hidden: is_near_module,
        builds: Builds::Nothing,
        cache_variables,
    }),
    announcements: Some(Announcements {
        starts: &["=== RUN "],
        resumes: &["=== CONT ", "=== NAME "],
        ends: &["=== PAUSE ", "--- PASS: ", "--- FAIL: ", "--- SKIP: "],
        before_subtest: Some('/'),
    }),
    propose,
};

fn propose() -> Option<Proposal> {
    existing(&["go.mod"]).map(|_| Proposal::new("go test ./...", "go mod download"))
}

static ADAPTER: Adapter =
    Adapter { for_taps, ..Adapter::printing("Go test binaries", select, read) };

/// A subtest has a slash in its name, so it doesn't match. It counts as part of its test.
static RESULT_LINES: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"=== RUN   (?<start>[^\s/]+)\n";
    let outcome = r"PASS: (?<pass>[^\s/]+)|SKIP: (?<skip>[^\s/]+)|FAIL: (?<fail>[^\s/]+)";
    Regex::new(&format!(r"{start}|--- (?:{outcome}) \((?<s>[\d.]+)s\)\n"))
        .expect("the pattern is valid")
});

/// These flags hide results, or write into a folder that `go test` has removed by now.
const DROPPED_FLAGS: [&str; 5] = [
    "-test.gocoverdir=",
    "-test.coverprofile=",
    "-test.testlogfile=",
    "-test.v=",
    "-test.failfast",
];

/// Linux allows one argument 128 KiB. A pattern can name each test several times, once for each of the
/// user's patterns for subtests. In place of a longer one, all the user's tests run.
const LONGEST_PATTERN: usize = 120 << 10;

const WRAPPER_NAME: &str = "keep-go-test";

/// `go test` deletes each test binary after running it. It is made to start them through this
/// script, which keeps a copy of the binary and records how it was started.
///
/// If responses are captured, the script also does what [`for_taps`] does, and takes the lines that
/// the user didn't ask for out of the output again.
///
/// `go run` starts its programs through the script too. Only a test binary's name ends in `.test`.
const WRAPPER: &str = r#"case $1 in *.test) ;; *) exec "$@" ;; esac
if record=$(mktemp -d "${0%/*}/records/go.XXXXXX" 2>/dev/null); then
  kept=${0%/*}/${record##*/}
  (cp "$1" "$kept" && shift && printf '%s\0' "$(pwd -P)" "$kept" "$@") >"$record/start"
  cat /proc/$$/environ >"$record/environment"
fi
[ -n "${HTTPMUT_TAPS-}" ] || exec "$@"

binary=$1 unasked='^ *(=== (RUN|PAUSE|CONT|NAME) |--- (PASS|SKIP): )'
shift
for word; do
  shift
  case $word in -test.v | -test.v=t*) unasked='.^' ;; -test.parallel=*) continue ;; esac
  set -- "$@" "$word"
done
label=$(pwd -P)
label=${label#"${HTTPMUT_COPY:-$HTTPMUT_WORKING_FOLDER}"}
run() {
  HTTPMUT_LABEL=${label#/} "$binary" -test.v -test.parallel=1 "$@" 2>&1 3>&- 4>&-
  echo $? >&4
}
exec 3>&1
exit "$({ run "$@" | grep -avE "$unasked" >&3; } 4>&1)"
"#;

/// Whether the working folder is in a Go module, or has one directly below it.
fn is_near_module() -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    let has_module = |folder: &Path| folder.join("go.mod").exists();
    let mut below = fs::read_dir(&here).into_iter().flatten().flatten();
    here.ancestors().any(has_module) || below.any(|entry| has_module(&entry.path()))
}

/// `-count=1` turns off Go's cache of passed tests. Go is asked for the user's flags, because they
/// may come from its settings file, which the variable would hide.
fn cache_variables() -> Variables {
    let mut go = Command::new("go");
    go.args(["env", "-json", "GOFLAGS"]).env("GOTOOLCHAIN", "local");
    let Some(settings) = read_settings(&mut go) else { return Vec::new() };
    let flags = format!("{} -count=1", settings["GOFLAGS"].as_str().unwrap_or_default());
    vec![("GOFLAGS".into(), flags.into())]
}

fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    // Only a command that may involve Go has been given `GOFLAGS`.
    let Some(flags) = invocation.variable("GOFLAGS") else { return Ok(()) };
    let has_own_wrapper = flags.to_string_lossy().contains("-exec");
    let wrapper = hook_folder.join(WRAPPER_NAME);
    let needs_quoting = wrapper.to_string_lossy().contains([' ', '\'', '"']);
    if !has_own_wrapper && !needs_quoting {
        fs::write(&wrapper, WRAPPER)?;
        invocation.env.push(("HTTPMUT_WORKING_FOLDER".into(), std::env::current_dir()?.into()));
        invocation.append("GOFLAGS", &format!("'-exec=/bin/sh {}'", wrapper.display()));
    }
    Ok(())
}

fn find(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    let mut processes = recorded_processes(first_run, "go", &ADAPTER)?;
    if processes.is_empty() {
        // Every test binary has this flag.
        return Ok(TestProcess::of_binaries(first_run.programs, "test.paniconexit0", &ADAPTER));
    }
    for process in &mut processes {
        process.label = process.folder.to_string_lossy().into_owned();
    }
    Ok(processes)
}

fn select(invocation: &mut Invocation, tests: Option<&[&str]>) {
    let args = &mut invocation.args;
    args.retain(|word| !DROPPED_FLAGS.iter().any(|flag| word.to_string_lossy().starts_with(flag)));
    if let Some(tests) = tests {
        let users_pattern = take_flag(args, "-test.run");
        let narrowed = narrowed_pattern(&users_pattern, tests);
        let pattern = if narrowed.len() <= LONGEST_PATTERN { narrowed } else { users_pattern };
        args.insert(0, format!("-test.run={pattern}").into());
    }
    args.insert(0, "-test.v".into());
}

/// A pattern for `tests`, with those of their subtests that the user's pattern chooses. To Go, a `|`
/// parts whole patterns, and a `/` parts a test's pattern from that of its subtests.
///
/// Go keeps only its latest compiled expression, so it compiles each alternative again for every test in
/// the package. Alternatives with the same subtests therefore become one.
fn narrowed_pattern(users_pattern: &str, tests: &[&str]) -> String {
    let mut tests_by_subtests = BTreeMap::<&str, BTreeSet<&str>>::new();
    for alternative in split_outside_brackets(users_pattern, '|') {
        let first = split_outside_brackets(alternative, '/')[0];
        let chooses = Regex::new(first).ok();
        let mut chosen = tests.to_vec();
        chosen.retain(|test| chooses.as_ref().is_none_or(|regex| regex.is_match(test.as_bytes())));
        tests_by_subtests.entry(&alternative[first.len()..]).or_default().extend(chosen);
    }
    let pattern = |(subtests, chosen): (&str, BTreeSet<&str>)| {
        format!("^({})${subtests}", Vec::from_iter(chosen).join("|"))
    };
    Vec::from_iter(tests_by_subtests.into_iter().map(pattern)).join("|")
}

fn split_outside_brackets(pattern: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut is_escaped) = (0, false);
    let is_separator = |letter: char| {
        if std::mem::take(&mut is_escaped) {
            return false;
        }
        is_escaped = letter == '\\';
        depth += i32::from("([".contains(letter)) - i32::from(")]".contains(letter));
        letter == separator && depth == 0
    };
    pattern.split(is_separator).collect()
}

/// Has the tests take turns, so that each response has one test.
fn for_taps(process: &mut TestProcess, exact: &mut Invocation) {
    take_flag(&mut process.invocation.args, "-test.parallel");
    process.invocation.args.insert(0, "-test.parallel=1".into());
    process.announce_in(exact);
}

/// Removes every use of `flag`, and returns the value of the last one.
fn take_flag(args: &mut Vec<OsString>, flag: &str) -> String {
    let mut last = String::new();
    let mut words = std::mem::take(args).into_iter();
    while let Some(word) = words.next() {
        if word == flag {
            last = words.next().unwrap_or_default().to_string_lossy().into_owned();
        } else if let Some(value) = word.to_string_lossy().strip_prefix(&format!("{flag}=")) {
            last = value.to_owned();
        } else {
            args.push(word);
        }
    }
    last
}

/// Go reports a test as passed when all its subtests were skipped. Here it counts as skipped.
fn read(output: &[u8]) -> Report {
    let mut all_subtests_skipped = FxHashMap::default();
    let subtest_lines = regex!(r"(?m)^    --- (?<outcome>PASS|SKIP): (?<test>[^\s/]+)/");
    for line in subtest_lines.captures_iter(output) {
        let test = String::from_utf8_lossy(&line["test"]).into_owned();
        *all_subtests_skipped.entry(test).or_insert(true) &= &line["outcome"] == b"SKIP";
    }
    let mut results = read_printed(&RESULT_LINES, output);
    for test in results.tests.iter_mut().filter(|test| test.outcome == TestOutcome::Passed) {
        if all_subtests_skipped.get(&test.name) == Some(&true) {
            test.outcome = TestOutcome::Skipped;
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selection_of_any_size_can_be_started() {
        let names =
            Vec::from_iter((0..5000).map(|number| format!("TestOfAnEndpointByName{number}")));
        let names = Vec::from_iter(names.iter().map(String::as_str));
        for (users_pattern, count) in [("", 5000), ("Test/a|Test/b|Test/c|Test/d|Test/e", 1100)] {
            let args = vec![format!("-test.run={users_pattern}").into()];
            let mut invocation = Invocation { program: "true".into(), args, env: Vec::new() };
            select(&mut invocation, Some(&names[..count]));
            assert!(Command::new("true").args(&invocation.args).status().unwrap().success());
            assert_eq!(take_flag(&mut invocation.args, "-test.run"), users_pattern);
        }
    }

    #[test]
    fn each_alternative_of_the_users_pattern_keeps_its_own_subtests() {
        let narrowed = |pattern| narrowed_pattern(pattern, &["TestA", "TestB"]);
        assert_eq!(narrowed(""), "^(TestA|TestB)$");
        assert_eq!(narrowed("TestA|TestB/x"), "^(TestA)$|^(TestB)$/x");
        assert_eq!(narrowed("Test(A|C)/[/|]|Nothing"), "^()$|^(TestA)$/[/|]");
        assert_eq!(narrowed("TestB|Test|Nothing"), "^(TestA|TestB)$");
    }
}
