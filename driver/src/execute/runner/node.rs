//! node:test, Jest, Mocha and Vitest, through a plugin that every Node process loads.

use std::path::Path;

use anyhow::Result;

use super::clues::Clues;
use super::notes;
use super::offers;
use super::part::{Dialect, Part};
use crate::execute::launcher::Launcher;
use crate::execute::system::Invocation;

const PLUGIN: &str = "_httpmut_node.cjs";
const PATTERN: &str = "--test-name-pattern";

const fn dialect(name: &'static str, select: fn(&mut Invocation, Option<&[&str]>)) -> Dialect {
    Dialect { name, select, read: notes::read, attributes: true }
}

/// The plugin's records have these names.
static DIALECTS: [Dialect; 4] = [
    dialect("node:test", select_by_pattern),
    dialect("Jest", notes::select),
    dialect("Mocha", notes::select),
    dialect("Vitest", notes::select),
];

pub(super) fn offer(folder: &Path, invocation: &mut Invocation) -> Result<()> {
    std::fs::write(folder.join(PLUGIN), include_str!("_httpmut_node.cjs"))?;
    let reporter = format!("import it from './{PLUGIN}'; export default it.VitestReporter;");
    std::fs::write(folder.join("_httpmut_vitest.mjs"), reporter)?;
    let path = serde_json::to_string(&folder.join(PLUGIN))?;
    offers::append(invocation, "NODE_OPTIONS", &format!("--require {path}"));
    Ok(())
}

pub(super) fn detect(clues: &Clues, _: &mut Launcher) -> Result<Vec<Part>> {
    let parts = DIALECTS.iter().map(|dialect| offers::recorded(clues, dialect.name, dialect));
    Ok(parts.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// node:test has no hook that can leave a test out. Its patterns see a test's own title only.
fn select_by_pattern(invocation: &mut Invocation, tests: Option<&[&str]>) {
    notes::select(invocation, None);
    invocation.env.push(("HTTPMUT_NODE_TEST".into(), "1".into()));
    let titles = tests
        .into_iter()
        .flatten()
        .filter_map(|test| test.split_once("::")?.1.rsplit(" > ").next());
    let titles: Vec<_> = titles.map(regex::escape).collect();
    if !titles.is_empty() {
        invocation.args.retain(|word| !word.to_string_lossy().starts_with(&format!("{PATTERN}=")));
        invocation.args.insert(0, format!("{PATTERN}=(?:^| )(?:{})$", titles.join("|")).into());
    }
}
