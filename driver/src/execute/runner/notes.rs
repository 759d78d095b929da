//! Reads results from the notes that a plugin writes to the event log, where their order tells
//! which test opened which file.

use serde::Deserialize;

use super::results::{Results, result};
use crate::execute::system::{Event, Execution, Invocation};
use crate::schedule::TestName;

#[derive(Deserialize)]
#[serde(tag = "note", rename_all = "lowercase")]
enum Note {
    /// A file or a class begins. What it opens outside its tests is for all of them.
    Enter,
    Leave,
    Start {
        test: TestName,
    },
    Stop {
        test: TestName,
    },
    /// May come long after the test has stopped.
    Result {
        test: TestName,
        raised: Option<String>,
        seconds: f64,
    },
    Broken {
        group: TestName,
        raised: String,
    },
}

#[derive(Default)]
struct Group {
    tests: Vec<TestName>,
    events: Vec<usize>,
}

/// Tells a plugin that it conducts the run, and which tests to keep.
pub(super) fn select(invocation: &mut Invocation, tests: Option<&[&str]>) {
    invocation.env.push(("HTTPMUT_DIRECT".into(), "1".into()));
    invocation.env.extend(tests.map(|tests| ("HTTPMUT_TESTS".into(), tests.join("\n").into())));
}

pub(super) fn read(execution: &Execution) -> Results {
    let mut results = Results::default();
    let (mut groups, mut running) = (Vec::<Group>::new(), Vec::new());
    for (at, event) in execution.events.iter().enumerate() {
        let Event::Note(text) = event else {
            match groups.last_mut() {
                _ if !running.is_empty() => drop(results.causes.insert(at, running.clone())),
                Some(group) => group.events.push(at),
                None => {}
            }
            continue;
        };
        match serde_json::from_str(text) {
            Ok(Note::Enter) => groups.push(Group::default()),
            Ok(Note::Leave) => {
                let Group { tests, events } = groups.pop().unwrap_or_default();
                results.causes.extend(events.into_iter().map(|at| (at, tests.clone())));
            }
            Ok(Note::Start { test }) => running.push(test),
            Ok(Note::Stop { test }) => running.retain(|it| *it != test),
            Ok(Note::Result { test, raised, seconds }) => {
                running.retain(|it| *it != test);
                groups.iter_mut().for_each(|group| group.tests.push(test.clone()));
                results.ended.push(result(test, raised, seconds));
            }
            Ok(Note::Broken { group, raised }) => {
                results.broken.get_or_insert(result(group, Some(raised), 0.0));
            }
            Err(_) => {}
        }
    }
    results.interrupted = running.pop().filter(|_| running.is_empty());
    results
}
