//! node:test, Jest, Mocha and Vitest, through a plugin that every Node process loads.

use std::path::Path;

use anyhow::Result;

use crate::execute::launcher::Launcher;
use crate::execute::runner::assertion_style::AssertionStyle;
use crate::execute::runner::build_tool::{BuildTool, Builds};
use crate::execute::runner::first_run::FirstRun;
use crate::execute::runner::folders::{Contents, FolderRule};
use crate::execute::runner::hooks;
use crate::execute::runner::kind::{Detection, FailureSigns, Hook, RunnerKind};
use crate::execute::runner::test_process::{Adapter, Reporting, TestProcess};
use crate::execute::system::Invocation;
use crate::literal::Escapes;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: PLUGIN_FILE, inject }),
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
};

const STYLE: AssertionStyle = AssertionStyle {
    words: &["js", "mjs", "cjs", "ts", "node", "npm", "npx", "mocha", "nock"],
    escapes: Escapes::Braced,
    length: |list| format!("{list}.length"),
    equals: |actual, expected| format!("assert.strictEqual({actual}, {expected})"),
    ..AssertionStyle::NEUTRAL
};

const PLUGIN_FILE: &str = "_httpmut_node.cjs";
const PLUGIN: Reporting = Reporting::Plugin("node");

/// The plugin records each process under the name of its adapter. Only node:test needs a flag to
/// select tests; for the others the plugin does it.
static ADAPTERS: [Adapter; 4] = [
    Adapter {
        name: "node:test",
        select: select_by_pattern,
        reporting: PLUGIN,
        for_taps: |_, _| {},
    },
    Adapter { name: "Jest", select: |_, _| {}, reporting: PLUGIN, for_taps: |_, _| {} },
    Adapter { name: "Mocha", select: |_, _| {}, reporting: PLUGIN, for_taps: |_, _| {} },
    Adapter { name: "Vitest", select: |_, _| {}, reporting: PLUGIN, for_taps: |_, _| {} },
];

fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    let plugin = hook_folder.join(PLUGIN_FILE);
    std::fs::write(&plugin, include_str!("_httpmut_node.cjs"))?;
    // Vitest takes a reporter only as the default export of an ES module.
    let reporter =
        format!("import plugin from './{PLUGIN_FILE}'; export default plugin.VitestReporter;");
    std::fs::write(hook_folder.join("_httpmut_vitest.mjs"), reporter)?;
    let setup = "process[Symbol.for('httpmut.vitest')]?.();";
    std::fs::write(hook_folder.join("_httpmut_vitest_setup.mjs"), setup)?;
    hooks::preload_in_node(invocation, &plugin)
}

fn find(first_run: &FirstRun, _: &mut Launcher) -> Result<Vec<TestProcess>> {
    let mut processes = Vec::new();
    for adapter in &ADAPTERS {
        processes.extend(hooks::recorded_processes(first_run.hook_folder, adapter.name, adapter)?);
    }
    Ok(processes)
}

/// node:test has no hook that can leave a test out, so tests are selected by a pattern. The pattern
/// has only the last title of each name, because older versions of Node match nothing more.
fn select_by_pattern(invocation: &mut Invocation, tests: Option<&[&str]>) {
    const FLAG: &str = "--test-name-pattern=";
    // Without `node --test` in front, the plugin can't tell by itself that this is a test file.
    invocation.env.push(("HTTPMUT_NODE_TEST".into(), "1".into()));
    let last_title = |test: &&str| {
        let (_file, titles) = test.split_once("::")?;
        titles.rsplit(" > ").next().map(regex::escape)
    };
    let titles: Vec<_> = tests.into_iter().flatten().filter_map(last_title).collect();
    if !titles.is_empty() {
        invocation.args.retain(|word| !word.to_string_lossy().starts_with(FLAG));
        invocation.args.insert(0, format!("{FLAG}(?:^| )(?:{})$", titles.join("|")).into());
    }
}
