//! The requests to the plugins in test runners, and their notes. `docs/agent.md` describes both.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use httpmut_protocol::SERVED;
use serde::{Deserialize, Serialize};

use super::results::ReportedResults;
use crate::execute::process_results::{FailureDetail, TestRun};
use crate::execute::system::{Event, Execution, FileIndex};
use crate::model::TestName;

#[derive(Serialize)]
pub(super) struct Step<'a> {
    pub files: Option<StepFiles<'a>>,
    pub keep_going: bool,
    pub name: &'a str,
    pub lists: Vec<Vec<&'a str>>,
}

/// The changed files of a step after the first.
#[derive(Serialize)]
pub(super) struct StepFiles<'a> {
    folder: &'a Path,
    prefix: &'static str,
}

impl<'a> StepFiles<'a> {
    pub(super) fn in_folder(folder: &'a Path) -> Self {
        Self { folder, prefix: SERVED }
    }
}

/// The contents of the request's file.
pub(super) fn encode_request(steps: &[Step]) -> Result<Vec<u8>> {
    let mut request = Vec::new();
    for step in steps {
        serde_json::to_writer(&mut request, step)?;
        request.push(b'\n');
    }
    Ok(request)
}

#[derive(Deserialize)]
pub(super) struct NoteLine {
    plugin: String,
    #[serde(default)]
    pub process: u32,
    #[serde(flatten)]
    pub note: Note,
}

#[derive(Deserialize)]
#[serde(tag = "note", rename_all = "lowercase")]
pub(super) enum Note {
    Session {
        worker: bool,
    },
    Loaded,
    Enter,
    Leave,
    Shared {
        on: bool,
    },
    Owner {
        name: Option<String>,
        #[serde(default)]
        is_runner: bool,
    },
    Start {
        test: TestName,
    },
    Resume {
        test: TestName,
        subtest: String,
    },
    Stop {
        test: TestName,
    },
    Result {
        test: TestName,
        outcome: NotedOutcome,
        seconds: Option<f64>,
        #[serde(flatten)]
        failure: FailureDetail,
    },
    Paused {
        test: TestName,
    },
    Broken {
        group: TestName,
        #[serde(flatten)]
        failure: FailureDetail,
    },
    Done,
    Preload {
        modules: Vec<String>,
    },
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum NotedOutcome {
    Passed,
    Failed,
    Skipped,
}

/// Parses a note of `plugin`. A command may start several runners, whose notes share the log.
fn parse_note(plugin: &str, text: &str) -> Option<NoteLine> {
    serde_json::from_str(text).ok().filter(|line: &NoteLine| line.plugin == plugin)
}

/// What one plugin's notes say.
#[derive(Default)]
pub(super) struct Notes {
    pub results: ReportedResults,
    /// How many times the runner was started, not counting its workers.
    pub sessions: usize,
    pub has_workers: bool,
    /// The files that were opened before the tests were all loaded.
    pub opened_while_loading: Vec<FileIndex>,
    pub modules_to_preload: Vec<String>,
}

/// Reads the notes of `plugin`, and works out which tests each of the other events belongs to.
pub(super) fn read_notes(plugin: &str, execution: &Execution) -> Notes {
    let mut reader = Reader::default();
    for (position, event) in execution.events.iter().enumerate() {
        if let Event::Note(text) = event {
            if let Some(line) = parse_note(plugin, text) {
                reader.take_note(line.process, line.note);
            }
        } else {
            reader.take_event(position, event);
        }
    }
    reader.finish()
}

#[derive(Default)]
struct Reader {
    notes: Notes,
    is_loaded: bool,
    /// How many `shared` notes are on. They nest.
    shared_depth: usize,
    /// The files and classes that were entered and not yet left, with the innermost last.
    groups: Vec<Group>,
    /// The tests that have started and are not over, by process.
    running: BTreeMap<u32, Vec<TestName>>,
    /// The tests in which the client has backed off, and which have no result yet.
    paused: BTreeSet<TestName>,
}

#[derive(Default)]
struct Group {
    tests: Vec<TestName>,
    /// The positions of the events that happened in the group, outside its tests.
    events: Vec<usize>,
}

impl Reader {
    fn take_event(&mut self, position: usize, event: &Event) {
        if let Event::Opened { file, .. } = event
            && !self.is_loaded
        {
            self.notes.opened_while_loading.push(*file);
        }
        let can_have_owner = matches!(
            event,
            Event::Opened { .. }
                | Event::Delivered(_)
                | Event::Refused { .. }
                | Event::Connected { .. }
        );
        if !can_have_owner || self.shared_depth > 0 {
            return;
        }
        let running: Vec<_> = self.running.values().flatten().cloned().collect();
        if !running.is_empty() {
            self.notes.results.event_owners.insert(position, running);
        } else if let Some(group) = self.groups.last_mut() {
            group.events.push(position);
        }
    }

    fn take_note(&mut self, process: u32, note: Note) {
        match note {
            Note::Session { worker: true } => self.notes.has_workers = true,
            Note::Session { worker: false } => self.notes.sessions += 1,
            Note::Owner { .. } => {}
            Note::Loaded => self.is_loaded = true,
            Note::Enter => self.groups.push(Group::default()),
            Note::Leave => {
                let group = self.groups.pop().unwrap_or_default();
                for position in group.events {
                    self.notes.results.event_owners.insert(position, group.tests.clone());
                }
            }
            Note::Shared { on: true } => self.shared_depth += 1,
            Note::Shared { on: false } => self.shared_depth = self.shared_depth.saturating_sub(1),
            Note::Start { test } => self.running.entry(process).or_default().push(test),
            Note::Resume { test, .. } => _ = self.running.insert(process, vec![test]),
            Note::Stop { test } => self.stop(process, &test),
            Note::Result { test, outcome, seconds, mut failure } => {
                self.stop(process, &test);
                for group in &mut self.groups {
                    group.tests.push(test.clone());
                }
                failure.has_backed_off = self.paused.remove(&test);
                self.notes.results.tests.push(TestRun {
                    failure: (outcome == NotedOutcome::Failed).then_some(failure),
                    skipped: outcome == NotedOutcome::Skipped,
                    wall: Duration::try_from_secs_f64(seconds.unwrap_or_default())
                        .unwrap_or_default(),
                    ..TestRun::new(test)
                });
            }
            Note::Broken { group, failure } => {
                let broken = TestRun { failure: Some(failure), ..TestRun::new(group) };
                self.notes.results.broken_group.get_or_insert(broken);
            }
            Note::Paused { test } => _ = self.paused.insert(test),
            Note::Done => self.notes.results.outweighs_exit_code = true,
            Note::Preload { modules } => self.notes.modules_to_preload = modules,
        }
    }

    fn stop(&mut self, process: u32, test: &TestName) {
        self.running.entry(process).or_default().retain(|running| running != test);
    }

    fn finish(mut self) -> Notes {
        // If a process ended during several concurrent tests, none of them can be blamed for it.
        let alone = self.running.into_values().filter(|tests| tests.len() == 1);
        self.notes.results.unfinished = alone.flatten().collect();
        self.notes
    }
}

/// Cuts the execution of a request with `step_count` steps into one for each step that began. The
/// last of them gets the output, the time and the ending of the process.
pub(super) fn split_steps(
    plugin: &str,
    mut execution: Execution,
    step_count: usize,
) -> Vec<Execution> {
    let all_events = std::mem::take(&mut execution.events);
    // Interception may report its own failure only at the end, but that spoils every step.
    let spoiler = all_events.iter().rfind(|event| matches!(event, Event::Error(_))).cloned();
    let is_done = |event: &Event| match event {
        Event::Note(text) => {
            parse_note(plugin, text).is_some_and(|line| matches!(line.note, Note::Done))
        }
        _ => false,
    };
    let (mut steps, mut events) = (Vec::new(), Vec::new());
    for event in all_events {
        let is_last_step = steps.len() + 1 >= step_count;
        let ends_step = !is_last_step && is_done(&event);
        events.push(event);
        if ends_step {
            events.extend(spoiler.clone());
            let events = std::mem::take(&mut events);
            steps.push(Execution { events, ..Execution::default() });
        }
    }
    events.extend(spoiler);
    steps.push(Execution { events, ..execution });
    steps
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::execute::process_results::ProcessResults;
    use crate::execute::system::Ending;

    fn note(kind: &str, mut fields: Value) -> Event {
        fields["note"] = kind.into();
        fields.as_object_mut().unwrap().entry("plugin").or_insert("ours".into());
        Event::Note(fields.to_string())
    }

    fn start(test: &str) -> Event {
        note("start", json!({ "test": test }))
    }

    fn result(test: &str, outcome: &str) -> Event {
        note("result", json!({ "test": test, "outcome": outcome, "seconds": 1, "raised": "no" }))
    }

    fn bare(kind: &str) -> Event {
        note(kind, json!({}))
    }

    fn opened(file: FileIndex) -> Event {
        Event::Opened { file, served: false }
    }

    fn execution(code: i32, events: Vec<Event>) -> Execution {
        Execution { ending: Ending::Code(code), events, ..Execution::default() }
    }

    fn read(execution: &Execution) -> ProcessResults {
        read_notes("ours", execution).results.into_process_results(&"command".into(), execution)
    }

    fn outcomes(results: &ProcessResults) -> Vec<String> {
        let all = results.tests.iter().chain(&results.outside);
        all.map(|test| match (&test.failure, test.skipped) {
            (None, false) => format!("{} passed", test.name),
            (None, true) => format!("{} skipped", test.name),
            (Some(_), false) => format!("{} failed", test.name),
            (Some(_), true) => panic!("{} both failed and was skipped", test.name),
        })
        .collect()
    }

    fn openers(results: &ProcessResults) -> Vec<(FileIndex, Option<&str>)> {
        let name = |position: usize| &*results.tests[position].name;
        results.opened.iter().map(|opening| (opening.file, opening.by.map(name))).collect()
    }

    #[test]
    fn a_request_has_a_line_for_each_step_with_its_lists_last() {
        let files = Some(StepFiles::in_folder(Path::new("/next")));
        let steps = [
            Step {
                files: None,
                keep_going: true,
                name: "pool",
                lists: vec![vec!["a", "b\n"], vec!["c"]],
            },
            Step { files, keep_going: false, name: "control", lists: vec![] },
        ];
        let request = String::from_utf8(encode_request(&steps).unwrap()).unwrap();
        let expected = [
            r#"{"files":null,"keep_going":true,"name":"pool","lists":[["a","b\n"],["c"]]}"#,
            r#"{"files":{"folder":"/next","prefix":"served-"},"keep_going":false,"name":"control","lists":[]}"#,
        ];
        assert_eq!(Vec::from_iter(request.lines()), expected);
    }

    #[test]
    fn a_test_with_several_results_is_skipped_only_if_all_of_them_are() {
        let pairs = [("a", "skipped"), ("b", "passed"), ("c", "failed")];
        let events = pairs.map(|(test, second)| [result(test, "skipped"), result(test, second)]);
        let results = read(&execution(1, events.concat()));
        assert_eq!(outcomes(&results), ["a skipped", "b passed", "c failed"]);
    }

    #[test]
    fn an_open_belongs_to_the_running_test_or_else_to_its_group_unless_it_is_shared() {
        let shared = |on: bool| note("shared", json!({ "on": on }));
        let events = [
            vec![opened(0), bare("loaded"), bare("enter"), opened(1)],
            vec![start("a"), shared(true), opened(2), shared(false), opened(3)],
            vec![result("a", "passed"), result("b", "passed"), bare("leave")],
        ];
        let execution = execution(0, events.concat());
        let expected = [(0, None), (1, Some("a")), (1, Some("b")), (2, None), (3, Some("a"))];
        assert_eq!(openers(&read(&execution)), expected);
        assert_eq!(read_notes("ours", &execution).opened_while_loading, [0]);
    }

    #[test]
    fn a_connection_counts_for_each_running_test_and_once_in_all() {
        let connected = |times| Event::Connected { times };
        let events = [
            vec![connected(1), start("a"), connected(2), start("b"), connected(4)],
            vec![result("a", "passed"), result("b", "passed")],
        ];
        let results = read(&execution(0, events.concat()));
        let counts: Vec<_> = results.tests.iter().map(|test| test.connections).collect();
        assert_eq!((counts, results.connections), (vec![6, 4], 7));
    }

    #[test]
    fn a_test_that_ends_its_process_fails_with_it_or_has_no_result() {
        let events = vec![start("a"), result("a", "passed"), start("b"), opened(0)];
        let crashed = read(&execution(3, events.clone()));
        assert_eq!(outcomes(&crashed), ["a passed", "b failed"]);
        assert_eq!(openers(&crashed), [(0, Some("b"))]);
        let exited = read(&execution(0, events));
        assert_eq!(outcomes(&exited), ["a passed"]);
        assert_eq!(openers(&exited), [(0, None)]);
    }

    #[test]
    fn a_worker_that_dies_takes_only_its_own_test_with_it() {
        let events = vec![
            note("start", json!({ "test": "a", "process": 1 })),
            note("start", json!({ "test": "b", "process": 2 })),
            note("result", json!({ "test": "b", "process": 2, "outcome": "passed" })),
        ];
        assert_eq!(outcomes(&read(&execution(1, events))), ["b passed", "a failed"]);
    }

    #[test]
    fn a_failure_with_exit_code_zero_stands_only_in_a_step_that_is_done() {
        let broken = note("broken", json!({ "group": "file", "raised": "no" }));
        let mut events = vec![result("a", "failed"), broken];
        assert!(outcomes(&read(&execution(0, events.clone()))).is_empty());
        events.push(bare("done"));
        assert_eq!(outcomes(&read(&execution(0, events))), ["a failed", "file failed"]);
    }

    #[test]
    fn notes_of_other_plugins_and_lines_that_are_no_notes_are_ignored() {
        let theirs =
            note("result", json!({ "plugin": "theirs", "test": "b", "outcome": "failed" }));
        let events = vec![theirs, Event::Note("{torn".into()), result("a", "passed")];
        assert_eq!(outcomes(&read(&execution(1, events))), ["a passed", "command failed"]);
    }

    #[test]
    fn only_the_last_step_ends_as_the_process_did_but_lost_events_spoil_all() {
        let events = [
            vec![result("a", "failed"), bare("done")],
            vec![result("a", "passed"), bare("done"), Event::Error("lost".into())],
        ];
        let steps = split_steps("ours", execution(2, events.concat()), 2);
        let steps: Vec<_> = steps.iter().map(read).collect();
        let found: Vec<_> = steps.iter().map(outcomes).collect();
        assert_eq!(found, [vec!["a failed"], vec!["a passed", "command failed"]]);
        assert!(steps.iter().all(|step| step.error.is_some()));
    }
}
