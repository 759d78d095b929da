//! Finds the runner of the user's command. It asks the runners of every language, and falls back on
//! JUnit XML or on exit codes.

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::interface::Detected;
use super::{bazel, caches, direct, in_command, programs, whole_command};
use crate::execute::command::TestCommand;
use crate::execute::companion::Companion;
use crate::execute::launcher::Launcher;
use crate::execute::process_results::ProcessResults;
use crate::execute::system::{Ending, Event, Execution};
use crate::exit::Exit;
use crate::language::{
    Contents, Detection, FirstRun, Hook, Program, RECORDS, ReportPaths, TestProcess, folder_filter,
    runners, test_file_pattern,
};

const PLUGIN_NOT_LOADED: &str = "its tests fail with httpmut's plugin, as they do if a script replaces \
    the import path and starts the interpreter by its path";

/// What the first run of the command, which has every hook, is good for besides finding the runner.
#[derive(Default)]
pub(in crate::execute) struct FirstLook {
    /// Each program is taken for one test.
    pub results: ProcessResults,
    /// Whether the taps knew the tests by the same names as they will in the runner's exact command.
    pub is_like_exact: bool,
    /// Whether a better runner or back end might be found without the taps.
    pub may_be_hampered_by_taps: bool,
}

/// Fills in `look`. If the command is fit for a `companion`, starts that beside the first run.
pub(in crate::execute) fn detect(
    command: &TestCommand,
    launcher: &mut Launcher,
    mut companion: Option<&mut Companion>,
    look: &mut FirstLook,
) -> Result<Detected> {
    if let Some(detected) = bazel::detect(command, launcher)? {
        return Ok(detected);
    }
    let named_reports = command.extras.junit.as_deref().map(checked_report_path).transpose()?;
    let prepared = command.prepared(launcher)?;
    let command = prepared.built();

    // Run the command once with every hook, to see which runners it starts.
    let hook_folder = new_hook_folder(launcher)?;
    fs::create_dir(hook_folder.join(RECORDS))?;
    let mut hooks = applicable_hooks(&command);
    let skipped_folders = folder_filter(&[Contents::ToolState, Contents::Dependencies]);
    let obstacle = OnceCell::new();
    let started = hook_folder.metadata()?.modified()?;
    let hooked = inject(&command, &hooks, &hook_folder)?;
    // A command that builds in place would do that twice at once.
    if let Some(companion) = companion.as_deref_mut()
        && !caches::builds_in_place(&prepared)
        && companion.may_run(&prepared)
    {
        // Its hooks have no folder for records, and so leave none.
        companion.start(inject(&command, &hooks, &new_hook_folder(launcher)?)?.programs)?;
    }
    let mut executions = programs::launch_all(&hooked, launcher)?;
    *look = FirstLook {
        results: programs::transcript_of(&command, &executions),
        ..FirstLook::default()
    };
    let environment = launcher.environment();
    let first_run_of = |executions: &[Execution]| FirstRun {
        programs: &command.programs,
        words: command.words(),
        outputs: executions.iter().map(|execution| execution.output.clone()).collect(),
        is_tapping: environment.options().tapping.is_some(),
        started,
        hook_folder: &hook_folder,
        built: environment.baseline_build(),
        skipped_folders: &skipped_folders,
        obstacle: &obstacle,
    };
    let first_run = first_run_of(&executions);
    for kind in runners() {
        if let (Detection::InCommand(plugin), Some(hook)) = (&kind.detection, &kind.hook)
            && let Some(detected) =
                in_command::detect((*plugin, hook), &first_run, &executions, launcher)?
        {
            look.is_like_exact = true;
            return Ok(detected);
        }
    }

    // A hook may itself break the command, as when an interpreter is told to ignore its import path.
    let has_failed = executions.iter().any(|execution| execution.ending != Ending::Code(0));
    if has_failed && hooks.iter().any(|hook| first_run.printed(hook.name)) {
        hooks.retain(|hook| !first_run.printed(hook.name));
        obstacle.get_or_init(|| PLUGIN_NOT_LOADED);
        executions = programs::launch_all(&inject(&command, &hooks, &hook_folder)?, launcher)?;
        look.results = programs::transcript_of(&command, &executions);
    }
    let mut exact = programs::transcript_of(&command, &executions);
    if !exact.passed() {
        return Ok(programs::detect(&command, exact));
    }
    let found = find_processes(&first_run_of(&executions), can_start_directly(&command))?;
    fs::remove_dir_all(hook_folder.join(RECORDS))?;

    // The first run has built what the tests need. Later runs start from that build and keep nothing,
    // so that no mutant gets into a build folder or a report.
    let builds = prepared.extras.build.is_none() && caches::builds_in_place(&prepared);
    if builds || named_reports.is_some() {
        caches::watch_copies(environment, launcher.notices())?;
        environment.set_builds()?;
        if found.reports.is_none() {
            exact = programs::transcript_of(&command, &programs::launch_all(&command, launcher)?);
        }
    }
    let hooked = inject(&command, &found.hooks, &hook_folder)?;
    if exact.passed() && !found.processes.is_empty() {
        let are_traced = found.processes.iter().all(|process| process.adapter.is_traced);
        let back_end = environment.options().intercept;
        // Compiled tests are traced beside their first run without the build tool.
        let are_compiled = found.processes.iter().all(|process| process.adapter.is_compiled);
        let mut companion = companion.filter(|it| are_traced && are_compiled && it.is_safe());
        if let Some(companion) = &mut companion {
            let name = &command.programs[0].name;
            let program = |it: &TestProcess| Program {
                name: name.clone(),
                invocation: it.command_line(None),
            };
            companion.start(found.processes.iter().map(program).collect())?;
        }
        let detected =
            direct::detect(&hooked, found.processes, found.reports.is_some(), &exact, launcher)?;
        if !detected.as_ref().is_ok_and(|it| it.runner.start_up().is_some()) {
            companion.map_or(Ok(()), Companion::reset)?;
        }
        match detected {
            Ok(detected) => {
                // The agent of a language with a tracer names the tests without any change to the command.
                look.is_like_exact = are_traced;
                look.may_be_hampered_by_taps = environment.options().intercept != back_end;
                return Ok(detected);
            }
            Err(why) => obstacle.get_or_init(|| why),
        };
    }
    let mut events = executions.iter().flat_map(|execution| &execution.events);
    let has_hook_spoken = events.any(|event| matches!(event, Event::Note(_)));
    look.is_like_exact = !has_hook_spoken && found.hooks.is_empty();
    look.may_be_hampered_by_taps = obstacle.get().is_some();
    let detected = match named_reports.or(found.reports) {
        Some(reports) => whole_command::detect(&hooked, reports, launcher)?,
        None => programs::detect(&command, exact),
    };
    let why = match obstacle.get() {
        Some(why) => why,
        None if command.extras.build.is_some() => "it needs --build-cmd",
        None => "it starts no test runner that httpmut can choose tests in",
    };
    // Several programs are tests of their own, and a probe runs only those that open its file.
    Ok(Detected { fallback: (command.programs.len() == 1).then_some(why), ..detected })
}

/// A folder with the files that every hook expects beside itself.
fn new_hook_folder(launcher: &Launcher) -> Result<PathBuf> {
    let folder = tempfile::tempdir_in(launcher.environment().dir())?.keep();
    fs::write(folder.join("test-path"), test_file_pattern())?;
    fs::write(folder.join("pauses"), "")?;
    Ok(folder)
}

/// Whether test processes may be started without the rest of the command. With `--build-cmd` each
/// would need a build of its own, and with `--list-tests` each test is a process already.
fn can_start_directly(command: &TestCommand) -> bool {
    command.extras.build.is_none() && command.extras.listing.is_none()
}

/// The hooks whose runners could be used for `command`. Several programs get none, since they are
/// test binaries or listed tests.
fn applicable_hooks(command: &TestCommand) -> Vec<&'static Hook> {
    if command.programs.len() != 1 {
        return Vec::new();
    }
    let usable = runners().filter(|kind| match kind.detection {
        Detection::Processes { .. } => can_start_directly(command),
        _ => true,
    });
    usable.filter_map(|kind| kind.hook.as_ref()).collect()
}

fn inject(command: &TestCommand, hooks: &[&Hook], hook_folder: &Path) -> Result<TestCommand> {
    let mut hooked = command.clone();
    if let [program] = hooked.programs.as_mut_slice() {
        for hook in hooks {
            (hook.inject)(hook_folder, &mut program.invocation)?;
        }
    }
    Ok(hooked)
}

#[derive(Default)]
struct FoundProcesses {
    processes: Vec<TestProcess>,
    /// The hooks of the runners that the processes or the reports belong to.
    hooks: Vec<&'static Hook>,
    reports: Option<ReportPaths>,
}

fn find_processes(first_run: &FirstRun, can_start: bool) -> Result<FoundProcesses> {
    let mut found = FoundProcesses::default();
    for kind in runners() {
        let Detection::Processes { find, reports } = kind.detection else { continue };
        let reports = reports.and_then(|find_reports| find_reports(first_run));
        let has_reports = reports.is_some();
        found.reports = found.reports.or(reports);
        if can_start {
            let processes = find(first_run)?;
            if !processes.is_empty() || has_reports {
                found.hooks.extend(&kind.hook);
            }
            found.processes.extend(processes);
        }
    }
    Ok(found)
}

/// Checks the path of `--junit`. Reports are looked for only in the working folder.
fn checked_report_path(report: &Path) -> Result<ReportPaths> {
    let inside = report.strip_prefix(std::env::current_dir()?).unwrap_or(report);
    if inside.is_absolute() || inside.iter().any(|component| component == "..") {
        return Err(Exit::Usage.because(format!(
            "--junit {}: have the tests write their report inside the working folder",
            report.display()
        )));
    }
    Ok(ReportPaths(vec![PathBuf::from(inside)]))
}
