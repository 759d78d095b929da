//! pytest, through a plugin that is injected into whichever command starts it.

use std::path::Path;

use anyhow::Result;

use super::{project, start_up};
use crate::language::interface::*;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook { name: MODULE, inject }),
    detection: Detection::InCommand(InCommand {
        name: "pytest",
        preload_file: "python/preload.txt",
        spend_memory,
    }),
    propose: project::propose,
    ..RunnerKind::EMPTY
};

const MODULE: &str = "_httpmut_pytest";
const PLUGIN: AgentPart = AgentPart {
    files: &[start_up::FILES, start_up::FOR_PLUGINS, files!["_httpmut_pytest.py"]],
    load: start_up::load,
};

/// The plugin has a folder to itself, because everything in that folder can be imported.
fn inject(hook_folder: &Path, invocation: &mut Invocation) -> Result<()> {
    invocation.prepend("PYTEST_PLUGINS", MODULE, ",");
    PLUGIN.inject(&hook_folder.join("python"), invocation)
}

/// Parsing a large recording copies it again and again, each time with the page faults of fresh memory,
/// and makes many objects that are in no cycle. So glibc is told to keep large blocks (the user's own
/// tunables win), and Python to look for cycles less often.
fn spend_memory(invocation: &mut Invocation) {
    let keep = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=536870912";
    invocation.prepend("GLIBC_TUNABLES", keep, ":");
    invocation.env.push(("HTTPMUT_GC_THRESHOLD".into(), "20000".into()));
}
