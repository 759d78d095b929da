//! Makes random edits to a small suite, and compares `--incremental` and `--since` with fresh runs.
//!
//! `HTTPMUT_EDIT_SEEDS=N` tries the seeds from 0 to N - 1 in place of the usual few.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;
use serde_json::{Value, json};

use crate::changes::{commit, judged};
use crate::project::{Project, installed, toolchain};
use crate::shop::{caught, keys, report};

const RECORDINGS: usize = 3;
const MODULES: usize = 4;

/// How a test gets a recording's data.
#[derive(Clone, Copy, Debug)]
enum Route {
    Direct,
    /// From a helper, which checks the value itself while it is strict.
    Helper,
    /// From a cache, so that only the first such test opens the file.
    Cache,
    /// From a fixture with the scope of the session.
    Fixture,
}

#[derive(Clone, Copy, Debug)]
enum Check {
    Value,
    /// The key must be there, with any value.
    Presence,
    /// The value must be that of this other recording.
    SameAs(usize),
    /// The body of the test is empty.
    Nothing,
}

#[derive(Clone, Copy, Debug)]
struct Test {
    recording: usize,
    route: Route,
    check: Check,
}

#[derive(Clone, Debug)]
struct Suite {
    /// A module without tests has no file.
    modules: [Vec<Test>; MODULES],
    helper_is_strict: bool,
    /// For each recording, whether it has a field that no test uses.
    has_extra: [bool; RECORDINGS],
    /// For each recording, whether tests are to compare it with others.
    is_compared: [bool; RECORDINGS],
}

#[derive(Clone, Copy)]
enum Runner {
    Pytest,
    Programs,
}

impl Test {
    fn random(random: &mut Random) -> Self {
        let routes = [Route::Direct, Route::Helper, Route::Cache, Route::Cache, Route::Fixture];
        let other = Check::SameAs(random.random_range(0..RECORDINGS));
        let checks = [Check::Value, Check::Value, Check::Presence, other];
        Self {
            recording: random.random_range(0..RECORDINGS),
            route: routes[random.random_range(0..routes.len())],
            check: checks[random.random_range(0..checks.len())],
        }
    }

    fn python(self, number: usize) -> String {
        let r = self.recording;
        let (parameter, data) = match self.route {
            Route::Direct => (String::new(), format!("load({r})")),
            Route::Helper => (String::new(), format!("checked({r})")),
            Route::Cache => (String::new(), format!("cached({r})")),
            Route::Fixture => (format!("wide{r}"), format!("wide{r}")),
        };
        let body = match self.check {
            Check::Value => format!("assert {data}['name'] == 'Rex'"),
            Check::Presence => format!("{data}['name']"),
            Check::SameAs(other) => format!(
                "mine, other = {data}, cached({other})\n    \
                 assert not mine.get('compared') or mine['name'] == other['name']"
            ),
            Check::Nothing => return format!("def test_{number}():\n    pass\n"),
        };
        format!("def test_{number}({parameter}):\n    {body}\n")
    }

    /// A program has no cache or fixture, so it reads the file itself in their place.
    fn shell(self) -> String {
        let file = format!("data/r{}.json", self.recording);
        let helper = match self.route {
            Route::Helper => format!(". ./helper.sh; checked {file}\n"),
            _ => String::new(),
        };
        let name = |file: &str| format!(r#""$(grep -o '"name":"[^"]*"' {file})""#);
        let check = match self.check {
            Check::Value => format!(r#"grep -q '"name":"Rex"' {file}"#),
            Check::Presence => format!(r#"grep -q '"name":' {file}"#),
            Check::SameAs(other) => format!(
                "if grep -q '\"compared\":true' {file}; then [ {} = {} ]; fi",
                name(&file),
                name(&format!("data/r{other}.json"))
            ),
            Check::Nothing => return ":\n".to_owned(),
        };
        format!("{helper}{check}\n")
    }
}

impl Suite {
    fn random(random: &mut Random) -> Self {
        let module = |_| (0..random.random_range(1..=2)).map(|_| Test::random(random)).collect();
        Self {
            modules: std::array::from_fn(module),
            helper_is_strict: true,
            has_extra: [false; RECORDINGS],
            is_compared: [true; RECORDINGS],
        }
    }

    fn edit(&mut self, random: &mut Random) {
        let recording = random.random_range(0..RECORDINGS);
        let module = &mut self.modules[random.random_range(0..MODULES)];
        let at = random.random_range(0..module.len().max(1));
        match random.random_range(0..10) {
            0 => self.helper_is_strict ^= true,
            1 => self.has_extra[recording] ^= true,
            2 => self.is_compared[recording] ^= true,
            _ if module.is_empty() => module.push(Test::random(random)),
            3 => module.push(Test::random(random)),
            4 => module.clear(),
            5 => _ = module.remove(at),
            6 => module[at].check = Check::Nothing,
            7 | 8 => {
                let is_strong = matches!(module[at].check, Check::Value);
                module[at].check = if is_strong { Check::Presence } else { Check::Value };
            }
            _ => module[at] = Test::random(random),
        }
    }

    fn files(&self, runner: Runner) -> BTreeMap<String, String> {
        let mut files = BTreeMap::new();
        for r in 0..RECORDINGS {
            let mut body = json!({"name": "Rex", "compared": self.is_compared[r]});
            if self.has_extra[r] {
                body["colour"] = "brown".into();
            }
            files.insert(format!("data/r{r}.json"), body.to_string());
        }
        // A run needs a test that opens a recording, whatever else is deleted.
        let anchor = vec![Test { recording: 0, route: Route::Direct, check: Check::Presence }];
        for (m, tests) in self.modules.iter().chain([&anchor]).enumerate() {
            match runner {
                Runner::Pytest if tests.is_empty() => {}
                Runner::Pytest => {
                    let tests: String = tests.iter().zip(0..).map(|(t, n)| t.python(n)).collect();
                    files
                        .insert(format!("test_m{m}.py"), format!("from support import *\n{tests}"));
                }
                Runner::Programs => {
                    let tests: String = tests.iter().map(|test| test.shell()).collect();
                    files.insert(format!("m{m}"), format!("#!/bin/sh\nset -e\n{tests}"));
                }
            }
        }
        match runner {
            Runner::Pytest => {
                let check = if self.helper_is_strict { "data['name'] == 'Rex'" } else { "True" };
                files.insert("support.py".into(), SUPPORT.replace("CHECK", check));
                let fixture = |r| {
                    format!(
                        "@pytest.fixture(scope='session')\ndef wide{r}():\n    return cached({r})\n"
                    )
                };
                let fixtures: String = (0..RECORDINGS).map(fixture).collect();
                let imports = "import pytest\nfrom support import cached\n";
                files.insert("conftest.py".into(), format!("{imports}{fixtures}"));
            }
            Runner::Programs => {
                let pattern = if self.helper_is_strict { r#""name":"Rex""# } else { "." };
                files
                    .insert("helper.sh".into(), format!("checked() {{ grep -q '{pattern}' $1; }}"));
            }
        }
        files
    }
}

const SUPPORT: &str = "
import functools, json

def load(number):
    with open(f'data/r{number}.json') as file:
        return json.load(file)

def checked(number):
    data = load(number)
    assert CHECK
    return data

cached = functools.lru_cache(None)(load)
";

/// Writes only what differs, as an editor would.
fn update(project: &Project, old: &BTreeMap<String, String>, new: &BTreeMap<String, String>) {
    for name in old.keys().filter(|name| !new.contains_key(*name)) {
        std::fs::remove_file(project.path(name)).unwrap();
    }
    for (name, text) in new.iter().filter(|(name, text)| old.get(*name) != Some(text)) {
        match text.strip_prefix("#!/bin/sh\n") {
            Some(body) => project.script(name, body),
            None => project.write(name, text),
        };
    }
}

/// Each mutant's file, id and status.
fn verdicts(project: &Project, output: &str) -> BTreeSet<[String; 3]> {
    let rows = project.drive(&format!("report --output {output} --format jsonl")).success().rows();
    let verdict =
        |row: &Value| ["file", "id", "status"].map(|key| row[key].as_str().unwrap().into());
    rows.iter().map(verdict).collect()
}

/// Returns how many of the edits changed a verdict.
fn try_edits(runner: Runner, command: &str, seed: u64, edits: usize) -> usize {
    let mut random = Random::seed_from_u64(seed);
    let mut suite = Suite::random(&mut random);
    let project = Project::new();
    let run = |flags: &str| {
        let mutants = "--fixtures data --operators PVR,OPR --strategy exhaustive";
        project.drive(&format!("{mutants} {flags} {command}"))
    };
    let mut files = suite.files(runner);
    update(&project, &BTreeMap::new(), &files);
    run("--incremental").success();

    let mut effective = 0;
    for step in 0..edits {
        let before = verdicts(&project, "httpmut.out");
        project.drive("accept --baseline accepted.json").success();
        commit(&project);
        let old_suite = suite.clone();
        while suite.files(runner) == files {
            suite.edit(&mut random);
        }
        let edited = suite.files(runner);
        update(&project, &files, &edited);
        files = edited;
        let case = format!("seed {seed}, edit {step}:\n{old_suite:?}\n{suite:?}");

        let fresh = run("--output fresh --baseline accepted.json");
        let after = verdicts(&project, "fresh");
        run("--incremental").success();
        assert_eq!(verdicts(&project, "httpmut.out"), after, "{case}");
        assert_eq!(caught(&project, "httpmut.out"), caught(&project, "fresh"), "{case}");
        let (reused, whole) = (report(&project, "httpmut.out"), report(&project, "fresh"));
        assert_eq!(keys(&reused), keys(&whole), "{case}");
        for key in ["complete", "score", "faults", "fields"] {
            assert_eq!(reused[key], whole[key], "{key}, {case}");
        }

        let since = run("--output since --since HEAD --baseline accepted.json");
        assert!(
            matches!((fresh.code, since.code), (Some(0), Some(0 | 1)) | (Some(1), Some(1))),
            "{case}\n{fresh:?}\n{since:?}"
        );
        assert!(verdicts(&project, "since").is_subset(&after), "{case}");
        // No gate can miss a changed verdict if its recording is judged.
        let taken = judged(&project, "since");
        for [file, ..] in after.difference(&before) {
            assert!(taken.contains(file), "--since leaves out {file}; {case}\n{}", since.stderr);
        }
        effective += usize::from(after != before);
    }
    effective
}

fn seeds(usual: Range<u64>) -> Range<u64> {
    match std::env::var("HTTPMUT_EDIT_SEEDS") {
        Ok(count) => 0..count.parse().expect("HTTPMUT_EDIT_SEEDS is a number"),
        Err(_) => usual,
    }
}

#[test]
fn edits_to_test_programs_are_never_missed() {
    if !toolchain(["git"]) {
        return;
    }
    let command = "--schedule solo --test-exe ./m0 ./m1 ./m2 ./m3 ./m4";
    let effective: usize =
        seeds(0..1).map(|seed| try_edits(Runner::Programs, command, seed, 4)).sum();
    assert!(effective > 0, "no edit changed a verdict");
}

#[test]
fn edits_to_a_pytest_suite_are_never_missed() {
    let pytest = installed("pytest/bin/pytest");
    if !toolchain([pytest.as_path(), "git".as_ref()]) {
        return;
    }
    // Without its plugins, pytest starts several times faster.
    let command = format!(
        "--schedule pooled -- env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {} -q",
        pytest.display()
    );
    let effective: usize =
        seeds(0..1).map(|seed| try_edits(Runner::Pytest, &command, seed, 2)).sum();
    assert!(effective > 0, "no edit changed a verdict");
}
