//! pytest, through a plugin that is slipped into whichever command starts it.

use std::ffi::OsString;
use std::time::Duration;

use anyhow::Result;
use httpmut_protocol::SERVED;
use serde::Deserialize;
use serde_json::json;

use super::{Orders, Runner, Survey};
use crate::execute::command::TestCommand;
use crate::execute::launcher::{ForkPoint, Launch, Launcher};
use crate::execute::serving::Serving;
use crate::execute::system::{Ending, Event, Execution, FileIndex, Invocation, TriggerOn, prepend};
use crate::execute::transcript::{Complaint, TestRun, Transcript, complaint_of};
use crate::schedule::TestName;

const PLUGIN: &str = "_httpmut_pytest";

/// A line that the plugin writes.
#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Note {
    Session,
    Worker,
    Unloadable { test: TestName, raised: String },
    Collected,
    Start { test: TestName },
    End { failed: bool, seconds: f64, raised: String, code: String },
    Sharing { on: bool },
    Imported { modules: Vec<String> },
}

/// What the notes say of the session as a whole.
#[derive(Default)]
struct Session {
    sessions: usize,
    has_workers: bool,
    /// The files that were opened before the first test.
    early: Vec<FileIndex>,
    imported: Vec<String>,
}

struct Pytest {
    name: TestName,
    exact: Invocation,
    conducted: Invocation,
    early: Vec<FileIndex>,
    start_up: Duration,
}

fn serial() -> (OsString, OsString) {
    ("HTTPMUT_SERIAL".into(), "1".into())
}

/// Reading a large recording makes copy after copy of it, each with the page faults of fresh memory,
/// and many objects that are in no cycle. So glibc keeps large blocks, unless the user's own tunables
/// say otherwise, and Python looks for cycles less often. Under a memory limit that could fail a test.
fn memory_for_time() -> [(OsString, OsString); 2] {
    let keep = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=536870912";
    [prepend("GLIBC_TUNABLES", keep, ":"), ("HTTPMUT_COLLECT_EVERY".into(), "20000".into())]
}

/// A command such as `make test` doesn't show whether it runs pytest, so the plugin is offered to
/// every command.
pub(super) fn detect(
    command: &TestCommand,
    launcher: &mut Launcher,
    earlier: &mut Option<Transcript>,
) -> Result<Option<Survey>> {
    let [program] = command.programs.as_slice() else { return Ok(None) };
    let folder = launcher.stage().dir().join("pytest");
    std::fs::create_dir_all(&folder)?;
    std::fs::write(folder.join(format!("{PLUGIN}.py")), include_str!("_httpmut_pytest.py"))?;
    let mut exact = program.invocation.clone();
    exact.env.extend([prepend("PYTHONPATH", &folder, ":"), prepend("PYTEST_PLUGINS", PLUGIN, ",")]);

    let nothing = Serving::nothing();
    let execution = launcher.run(&Launch::fresh(&exact, &nothing, command.timeout))?;
    let (mut transcript, mut session) = transcribe(&program.name, &execution);
    if session.sessions != 1 {
        // Unless the plugin itself was in the way, as under `python -I`, this run is the baseline.
        if memchr::memmem::find(&execution.output, PLUGIN.as_bytes()).is_none() {
            earlier.insert(Transcript::default()).add_program(&program.name, &execution);
        }
        return Ok(None);
    }

    let ready = folder.join("ready");
    std::fs::write(&ready, session.imported.join("\n"))?;
    let mut conducted = exact.clone();
    conducted.env.extend([serial(), ("HTTPMUT_CONDUCT".into(), ready.into())]);
    if launcher.stage().options().memory_limit.is_none() {
        conducted.env.extend(memory_for_time());
    }
    let name = program.name.clone();
    let mut pytest = Pytest { name, exact, conducted, early: Vec::new(), start_up: Duration::ZERO };
    if session.has_workers && transcript.passed() {
        // Tests that run side by side leave it open which of them opened a file.
        let mut in_turn = pytest.exact.clone();
        in_turn.env.push(serial());
        let execution = launcher.run(&Launch::fresh(&in_turn, &nothing, None))?;
        (transcript, session) = transcribe(&pytest.name, &execution);
    }
    pytest.early = session.early;
    pytest.start_up = transcript.wall * 4 + Duration::from_secs(10);
    Ok(Some(Survey { runner: Box::new(pytest), transcript }))
}

fn transcribe(command: &TestName, execution: &Execution) -> (Transcript, Session) {
    let (mut transcript, mut session) = (Transcript::default(), Session::default());
    let (mut running, mut sharing, mut collected) = (None, 0, false);
    // By process, since the tests of xdist's workers overlap.
    let mut unfinished: Vec<(u32, usize)> = Vec::new();
    for event in &execution.events {
        let Event::Note(text) = event else {
            if let (Event::Opened { file, .. }, false) = (event, collected) {
                session.early.push(*file);
            }
            transcript.witness(event, running.filter(|_| sharing == 0));
            continue;
        };
        let Ok((process, note)) = serde_json::from_str::<(u32, Note)>(text) else { continue };
        match note {
            Note::Session => session.sessions += 1,
            Note::Worker => session.has_workers = true,
            Note::Collected => collected = true,
            Note::Imported { modules } => session.imported = modules,
            Note::Sharing { on } => sharing += if on { 1 } else { -1 },
            Note::Unloadable { test, raised } => {
                let complaint = Some(Complaint { raised, ..Complaint::default() });
                transcript.outside.get_or_insert(TestRun { complaint, ..TestRun::new(test) });
            }
            Note::Start { test } => {
                running = Some(transcript.tests.len());
                unfinished.push((process, transcript.tests.len()));
                transcript.tests.push(TestRun::new(test));
            }
            Note::End { failed, seconds, raised, code } => {
                let Some(at) = unfinished.iter().rposition(|it| it.0 == process) else { continue };
                let test = &mut transcript.tests[unfinished.remove(at).1];
                test.wall = Duration::try_from_secs_f64(seconds).unwrap_or_default();
                test.complaint = failed.then_some(Complaint { raised, code, ending: None });
                running = None;
            }
        }
    }
    transcript.close(execution);

    // A test that never ended has no result, unless the process failed in it.
    let complaint = complaint_of(execution);
    for (_, test) in unfinished.into_iter().rev() {
        match &complaint {
            Some(complaint) => transcript.tests[test].complaint = Some(complaint.clone()),
            None => transcript.tests.truncate(test),
        }
    }
    if complaint.is_some() && transcript.failures().next().is_none() {
        transcript.outside = Some(TestRun { complaint, ..TestRun::new(command.clone()) });
    }
    (transcript, session)
}

impl Pytest {
    /// Gives at least the first turn's transcript.
    fn conduct(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
        later: &[(Serving, Orders)],
    ) -> Result<Vec<Transcript>> {
        // Each later turn has a slot, whose files the plugin moves into its own.
        let slots = later.iter().map(|turn| turn.0.slot(launcher.stage()));
        let slots = slots.collect::<Result<Vec<_>>>()?;
        let first = json!({ "jobs": orders.jobs, "slot": null });
        let others = later.iter().zip(&slots);
        let others = others.map(|(turn, slot)| json!({ "jobs": turn.1.jobs, "slot": slot.dir() }));
        let turns: Vec<_> = [first].into_iter().chain(others).collect();
        let text = json!({ "turns": turns, "keep_going": orders.keep_going, "prefix": SERVED });
        let text = text.to_string();

        // A file that is read at import needs a fork from before that. Any other needs none until
        // the tests are collected, where the plugin asks for it.
        let is_early = serving.files.iter().any(|(file, _)| self.early.contains(file));
        let fork = orders.may_fork.then(|| ForkPoint {
            key: (usize::from(is_early), None),
            triggers: if is_early { &self.early } else { &[] },
            on: TriggerOn::Open,
            to_exit: false,
            timeout: self.start_up,
        });
        // Every turn's limit allows for a start-up, so a few of them are ample for all.
        let timeout = orders.timeout * (later.len() as u32 + 1).min(3);
        let fresh = Launch::fresh(&self.conducted, serving, Some(timeout));
        let execution = launcher.run(&Launch { orders: Some(text.as_bytes()), fork, ..fresh })?;
        let turns = by_turn(execution).into_iter();
        Ok(turns.map(|turn| transcribe(&self.name, &turn).0).collect())
    }
}

/// Cuts an execution where the plugin noted a new turn. The last one ends as the process did.
fn by_turn(mut execution: Execution) -> Vec<Execution> {
    let mut turns = Vec::new();
    let mut events = Vec::new();
    for event in std::mem::take(&mut execution.events) {
        if matches!(&event, Event::Note(text) if text == "turn") {
            let (events, changed) = (std::mem::take(&mut events), execution.changed.clone());
            turns.push(Execution { events, changed, ..Execution::default() });
        } else {
            events.push(event);
        }
    }
    turns.push(Execution { events, ..execution });
    // The shim may say so only at the end, and its fault spoils every turn.
    let faults = turns.iter().flat_map(|turn| &turn.events);
    if let Some(fault) = faults.rev().find(|event| matches!(event, Event::Fault(_))).cloned() {
        turns.iter_mut().for_each(|turn| turn.events.push(fault.clone()));
    }
    turns
}

impl Runner for Pytest {
    fn name(&self) -> &'static str {
        "pytest"
    }

    fn exact(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        timeout: Option<Duration>,
    ) -> Result<Transcript> {
        let execution = launcher.run(&Launch::fresh(&self.exact, serving, timeout))?;
        let (mut transcript, _) = transcribe(&self.name, &execution);
        // The command has the last word, whatever a script around pytest made of its failures.
        if execution.ending == Ending::Code(0) {
            transcript.tests.iter_mut().for_each(|test| test.complaint = None);
            transcript.outside = None;
        }
        Ok(transcript)
    }

    fn some(
        &self,
        launcher: &mut Launcher,
        serving: &Serving,
        orders: &Orders,
    ) -> Result<Transcript> {
        Ok(self.conduct(launcher, serving, orders, &[])?.swap_remove(0))
    }

    fn in_turns(
        &self,
        launcher: &mut Launcher,
        turns: &[(Serving, Orders)],
    ) -> Result<Vec<Transcript>> {
        let Some(((serving, orders), later)) = turns.split_first() else { return Ok(Vec::new()) };
        self.conduct(launcher, serving, orders, later)
    }

    fn shares(&self) -> bool {
        true
    }
}
