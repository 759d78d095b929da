//! node:test, Jest, Mocha, Vitest, Playwright and newman, through a plugin that every Node process loads.

use std::path::Path;

use anyhow::Result;

use crate::language::interface::*;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook {
        name: PLUGIN_FOLDER,
        inject: |folder, invocation| PLUGIN.inject(&folder.join(PLUGIN_FOLDER), invocation),
    }),
    detection: Detection::Processes { find, reports: None },
    build_tool: Some(BuildTool::new(&["npm", "pnpm", "yarn", "tsc"], Builds::CodeOnly)),
    propose,
    ..RunnerKind::EMPTY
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

const PLUGIN_FOLDER: &str = "_httpmut_node";
const FILES: Files = files![
    "source_maps.cjs",
    "stack.cjs",
    "plugin/start.cjs",
    "plugin/collections.cjs",
    "plugin/failures.cjs",
    "plugin/flags.cjs",
    "plugin/jest.cjs",
    "plugin/mocha.cjs",
    "plugin/modules.cjs",
    "plugin/newman.cjs",
    "plugin/node_test.cjs",
    "plugin/notes.cjs",
    "plugin/pauses.cjs",
    "plugin/playwright.cjs",
    "plugin/playwright_reporter.cjs",
    "plugin/steps.cjs",
    "plugin/vitest.cjs",
    "plugin/vitest_reporter.mjs",
    "plugin/vitest_setup.mjs",
];
const PLUGIN: AgentPart = AgentPart { files: &[FILES], load };
const NAME_PATTERN: &str = "--test-name-pattern=";

/// The plugin records each process under the name of its adapter. Only node:test needs a flag to
/// select tests; for the others the plugin does it.
static ADAPTERS: [Adapter; 6] = [
    Adapter { select: select_by_pattern, for_steps: without_file, ..adapter("node:test") },
    adapter("Jest"),
    adapter("Mocha"),
    adapter("Vitest"),
    Adapter { reuse: Reuse::Never, ..adapter("Playwright") },
    adapter(NEWMAN),
];
const NEWMAN: &str = "newman";
/// A script around newman, which each probe runs anew.
static NEWMAN_IN_SCRIPT: Adapter = Adapter { reuse: Reuse::Never, ..adapter(NEWMAN) };

const fn adapter(name: &'static str) -> Adapter {
    Adapter { is_traced: true, ..Adapter::with_plugin(name, "node", Reuse::Warm) }
}

fn load(folder: &Path, invocation: &mut Invocation) -> Result<()> {
    write_stand_ins(&folder.join("bin"), &["node"])?;
    invocation.prepend("PATH", folder.join("bin"), ":");
    preload(folder, &["plugin/start.cjs"], invocation)
}

/// Has every Node process load these `modules` of `folder` first.
pub(super) fn preload(folder: &Path, modules: &[&str], invocation: &mut Invocation) -> Result<()> {
    for module in modules {
        let option = format!("--require {}", serde_json::to_string(&folder.join(module))?);
        invocation.keep_option("NODE_OPTIONS", &option, &["node"]);
    }
    Ok(())
}

fn find(first_run: &FirstRun) -> Result<Vec<TestProcess>> {
    let mut processes = processes_of(first_run, &ADAPTERS)?;
    if let [program] = first_run.programs
        && needs_its_script(&processes, &program.invocation)
    {
        let mut invocation = program.invocation.clone();
        load(&first_run.hook_folder.join(PLUGIN_FOLDER), &mut invocation)?;
        let (label, folder) = Default::default();
        return Ok(vec![TestProcess { adapter: &NEWMAN_IN_SCRIPT, label, invocation, folder }]);
    }
    for process in &mut processes {
        // With this variable, a test file would report to a `node --test` that isn't there.
        process.invocation.env.retain(|(name, _)| name != "NODE_TEST_CONTEXT");
    }
    Ok(processes)
}

/// Whether the `processes` are all newman's, and the `command` doesn't spell out their arguments. A script
/// may start the server, or give each run a fresh user's name, so newman can't be started without it.
fn needs_its_script(processes: &[TestProcess], command: &Invocation) -> bool {
    let is_spelt_out = |process: &TestProcess| {
        let args = &process.invocation.args;
        let start = args.iter().position(|word| word == "run");
        start.is_some_and(|start| command.args.ends_with(&args[start..]))
    };
    processes.iter().all(|process| process.adapter.name == NEWMAN)
        && !processes.iter().all(is_spelt_out)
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
