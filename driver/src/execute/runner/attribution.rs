//! Learns a part's tests from unmutated runs, and which of them opens what.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::Result;

use super::part::Part;
use crate::execute::build::through_shell;
use crate::execute::launcher::{Launch, Launcher};
use crate::execute::serving::Serving;
use crate::execute::system::{Event, FileIndex};
use crate::execute::transcript::{Opening, Transcript};
use crate::schedule::TestName;

/// Tests are first tried so many together, since most of a suite may read no recording.
const GROUP: usize = 16;

/// All the tests of `part`, unless they fail when they are started directly.
pub(super) fn survey(
    part: &Part,
    launcher: &mut Launcher,
    limit: Duration,
) -> Result<Option<Transcript>> {
    // Through a file, because the middle of a long output is not kept.
    let file = tempfile::NamedTempFile::new_in(launcher.stage().dir())?;
    let script = r#"out=$1; shift; exec "$@" >"$out" 2>&1"#;
    let invocation = through_shell(script, [file.path()], &part.start(None));
    let mut execution =
        launcher.run(&Launch::fresh(&invocation, &Serving::nothing(), Some(limit)))?;
    execution.output = std::fs::read(file.path())?;
    let mut transcript = part.results(&execution).transcribe(&part.name(""), &execution);
    if !transcript.passed() {
        return Ok(None);
    }
    if !part.dialect.attributes && !transcript.opened.is_empty() {
        by_subsets(part, &mut transcript, launcher, limit)?;
    }
    Ok(Some(transcript))
}

/// Runs the tests apart. What is opened with no test at all stays without an owner.
fn by_subsets(
    part: &Part,
    transcript: &mut Transcript,
    launcher: &mut Launcher,
    limit: Duration,
) -> Result<()> {
    let mut opened_by = |tests: &[&TestName]| -> Result<BTreeSet<FileIndex>> {
        let invocation = part.start(Some(tests));
        let execution =
            launcher.run(&Launch::fresh(&invocation, &Serving::nothing(), Some(limit)))?;
        let file = |event: &Event| match event {
            Event::Opened { file, .. } => Some(*file),
            _ => None,
        };
        Ok(execution.events.iter().filter_map(file).collect())
    };
    let shared = opened_by(&[])?;
    let names: Vec<_> = transcript.tests.iter().map(|test| &test.name).collect();
    let (mut owned, mut openings) = (BTreeSet::new(), Vec::new());
    for (group, first) in names.chunks(GROUP).zip((0..).step_by(GROUP)) {
        if names.len() > GROUP && opened_by(group)?.is_subset(&shared) {
            continue;
        }
        for (test, at) in group.iter().zip(first..) {
            for &file in opened_by(&[test])?.difference(&shared) {
                owned.insert(file);
                openings.push(Opening { file, served: false, by: Some(at) });
            }
        }
    }
    transcript.opened.retain(|opening| !owned.contains(&opening.file));
    transcript.opened.extend(openings);
    Ok(())
}
