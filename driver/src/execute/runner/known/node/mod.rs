//! node:test, Jest, Mocha and Vitest, through a plugin that every Node process loads.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::execute::launch::Reuse;
use crate::execute::launcher::Launcher;
use crate::execute::runner::assertion_style::AssertionStyle;
use crate::execute::runner::build_tool::{BuildTool, Builds};
use crate::execute::runner::first_run::FirstRun;
use crate::execute::runner::folders::{Contents, FolderRule};
use crate::execute::runner::hooks;
use crate::execute::runner::kind::{Detection, FailureSigns, Hook, RunnerKind};
use crate::execute::runner::proposal::{Proposal, existing, text_of};
use crate::execute::runner::test_process::{Adapter, TestProcess};
use crate::execute::system::Invocation;
use crate::injected::{files, stand_ins};
use crate::literal::Escapes;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: PLUGIN_FOLDER, inject }),
    detection: Detection::Processes { find, reports: None },
    build_tool: Some(BuildTool::new(&["npm", "pnpm", "yarn", "tsc"], Builds::CodeOnly)),
    signs: FailureSigns {
        assertions: &["AssertionError", "ERR_ASSERTION", "expect(received)"],
        exceptions: &["TypeError"],
        ..FailureSigns::NONE
    },
    announcements: None,
    folders: &[FolderRule::named(Contents::Dependencies, "node_modules")],
    assertion_styles: &[
        AssertionStyle {
            words: &["jest", "vitest"],
            equals: |actual, expected| format!("expect({actual}).toBe({expected})"),
            ..STYLE
        },
        STYLE,
    ],
    propose,
};

fn propose() -> Option<Proposal> {
    let manifest: serde_json::Value =
        serde_json::from_str(text_of("package.json").trim_start_matches('\u{feff}')).ok()?;
    // `npm init` writes a script that only says that there are no tests.
    manifest["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified"))?;
    let install = match existing(&["package-lock.json", "pnpm-lock.yaml", "yarn.lock"]) {
        Some("package-lock.json") => "npm ci",
        Some("pnpm-lock.yaml") => "corepack pnpm install",
        Some(_) => "corepack yarn install",
        None => "npm install",
    };
    Some(Proposal::new("npm test", install).traced())
}

const STYLE: AssertionStyle = AssertionStyle {
    words: &["js", "mjs", "cjs", "ts", "node", "npm", "npx", "mocha", "nock"],
    escapes: Escapes::Braced,
    length: |list| format!("{list}.length"),
    equals: |actual, expected| format!("assert.strictEqual({actual}, {expected})"),
    ..AssertionStyle::NEUTRAL
};

const PLUGIN_FOLDER: &str = "_httpmut_node";
const FILES: [(&str, &str); 11] = files![
    "start.cjs",
    "flags.cjs",
    "jest.cjs",
    "mocha.cjs",
    "modules.cjs",
    "node_test.cjs",
    "notes.cjs",
    "steps.cjs",
    "vitest.cjs",
    "vitest_reporter.mjs",
    "vitest_setup.mjs",
];
const NAME_PATTERN: &str = "--test-name-pattern=";

/// The plugin records each process under the name of its adapter. Only node:test needs a flag to
/// select tests; for the others the plugin does it.
static ADAPTERS: [Adapter; 4] = [
    Adapter { select: select_by_pattern, for_steps: without_file, ..adapter("node:test") },
    adapter("Jest"),
    adapter("Mocha"),
    adapter("Vitest"),
];

const fn adapter(name: &'static str) -> Adapter {
    Adapter::with_plugin(name, "node", Reuse::Warm)
}

fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    let folder = hook_folder.join(PLUGIN_FOLDER);
    if !folder.exists() {
        fs::create_dir_all(&folder)?;
        FILES.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    }
    let programs = folder.join("bin");
    stand_ins::write(&programs, &["node"])?;
    hooks::prepend(invocation, "PATH", &programs, ":");
    hooks::preload_in_node(invocation, &folder.join(FILES[0].0))
}

fn find(first_run: &FirstRun, _: &mut Launcher) -> Result<Vec<TestProcess>> {
    hooks::processes_of(first_run, &ADAPTERS)
}

/// node:test has no hook that can leave a test out, so tests are selected by a pattern. The pattern
/// has only the last title of each name, because older versions of Node match nothing more.
fn select_by_pattern(invocation: &mut Invocation, tests: Option<&[&str]>) {
    // Without `node --test` in front, the plugin can't tell by itself that this is a test file.
    invocation.env.push(("HTTPMUT_NODE_TEST".into(), "1".into()));
    let last_title = |test: &&str| {
        let (_file, titles) = test.split_once("::")?;
        titles.rsplit(" > ").next().map(regex::escape)
    };
    let titles: Vec<_> = tests.into_iter().flatten().filter_map(last_title).collect();
    if !titles.is_empty() {
        invocation.args.retain(|word| !word.to_string_lossy().starts_with(NAME_PATTERN));
        invocation.args.insert(0, format!("{NAME_PATTERN}(?:^| )(?:{})$", titles.join("|")).into());
    }
}

/// One warm process runs all of node:test's files, each of which had a process with it as the last word.
fn without_file(invocation: &mut Invocation) {
    invocation.args.pop();
    invocation.args.retain(|word| !word.to_string_lossy().starts_with(NAME_PATTERN));
    invocation.args.push("--eval=process[Symbol.for('httpmut.takeSteps')]()".into());
}
