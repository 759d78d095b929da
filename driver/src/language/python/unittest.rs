//! Python's unittest and Django's runner for it, through a plugin that every Python process loads.

use super::start_up;
use crate::language::interface::*;

pub(super) static RUNNER: RunnerKind = RunnerKind {
    hook: Some(Hook {
        name: "_httpmut_unittest",
        inject: |folder, invocation| PLUGIN.inject(&folder.join("python-unittest"), invocation),
    }),
    detection: Detection::Processes {
        find: |first_run| recorded_processes(first_run, ADAPTER.name, &ADAPTER),
        reports: None,
    },
    ..RunnerKind::EMPTY
};

const FILES: Files = files![
    "_httpmut_unittest/__init__.py",
    "_httpmut_unittest/for_django.py",
    "_httpmut_unittest/runner.py"
];
const PLUGIN: AgentPart =
    AgentPart { files: &[start_up::FILES, start_up::FOR_PLUGINS, FILES], load: start_up::load };

static ADAPTER: Adapter =
    Adapter { is_traced: true, ..Adapter::with_plugin("unittest", "unittest", Reuse::Forks) };
