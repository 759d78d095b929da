//! Chooses the verdicts of the last run that still hold.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;

use super::impact::{Bearing, Tracer, divide, from_here};
use crate::journal::{Earlier, Manifest, Snapshot};
use crate::report::printable;
use crate::schedule::{Census, Entry, Evidence, SubjectNo, TestName};

/// What of the run in `folder` is true of this one too. Says how much that is, or why it is nothing.
pub(crate) fn reusable(
    tracer: &Tracer,
    folder: &Path,
    manifest: &Manifest,
    census: &Census,
    snapshot: &Snapshot,
) -> Result<Vec<Entry>> {
    let afresh = |why: &str| {
        eprintln!("No verdict is reused: {}.", printable(why));
        Ok(Vec::new())
    };
    let earlier = match Earlier::read(folder, manifest, census) {
        Ok(earlier) => earlier,
        Err(why) => return afresh(&why),
    };
    let (mut stale, others) =
        divide(census.all_subjects(), &snapshot.changes_since(&earlier.snapshot));
    stale.extend(census.subjects().filter(|subject| !earlier.same.contains(subject)));
    let was_recording = |path: &Path| earlier.files.iter().any(|it| from_here(it) == path);
    // Nothing shows any longer who read a file that is gone.
    if let Some(gone) = others.iter().find(|path| !path.is_file() && !was_recording(path)) {
        return afresh(&format!("{} is gone", gone.display()));
    }

    if let Some(code) = stale.iter().find_map(|number| census.subject(*number).as_source()) {
        return afresh(&format!("{} changed", code.path().display()));
    }

    if !(stale.is_empty() && others.is_empty()) {
        let impact = tracer.trace(census.all_subjects(), &others)?;
        let readership = &impact.readership;
        let mut tests = BTreeSet::new();
        for (path, bearing) in &impact.bearings {
            match bearing {
                Bearing::On(own) => tests.extend(own.iter().cloned()),
                Bearing::OnAll | Bearing::Built => {
                    return afresh(&format!("{} changed", path.display()));
                }
            }
        }
        let everybody = readership.opens.keys().filter(|_| !stale.is_disjoint(&readership.shared));
        tests.extend(stale.iter().flat_map(|it| readership.openers(*it)).chain(everybody).cloned());

        // A test that has been removed, or that no longer reads a recording, may have been its killer.
        let before = tests_in(census, &earlier.entries);
        let is_changed =
            |test: &TestName| tests.contains(test) || !readership.opens.contains_key(test);
        stale.extend(before.iter().filter(|it| it.1.iter().any(is_changed)).map(|it| *it.0));
        stale.extend(census.subjects().filter(|subject| impact.reaches(&tests, *subject)));
        // Any test may run any code.
        if !tests.is_empty() {
            stale.extend(census.sources());
        }
    }

    let judged: Vec<_> = census.subjects().filter(|it| census.scope.includes(*it)).collect();
    let kept = judged.iter().filter(|it| !stale.contains(it)).count();
    eprintln!("The verdicts of {kept} of {} recordings are reused.", judged.len());
    let mut entries = earlier.entries;
    let has_errors = entries.iter().any(|entry| matches!(entry, Entry::Error { .. }));
    let is_whole = stale.is_empty() && earlier.is_same_run && !has_errors;
    entries.retain(|entry| match (entry, subject_of(census, entry)) {
        (Entry::Error { .. } | Entry::Probes(_), _) => false,
        (Entry::Survived { mutants, .. } | Entry::NeverRun { mutants }, _) => {
            census.by_subject(mutants).all(|run| !stale.contains(&run.0))
        }
        (_, Some(subject)) => !stale.contains(&subject),
        (_, None) => is_whole,
    });
    Ok(entries)
}

/// The tests that read each recording, or killed one of its mutants.
fn tests_in(census: &Census, entries: &[Entry]) -> BTreeMap<SubjectNo, BTreeSet<TestName>> {
    let mut tests = BTreeMap::<_, BTreeSet<_>>::new();
    for entry in entries {
        let named = match entry {
            Entry::Evidence(_, Evidence::Readers(readers)) => readers,
            Entry::Killed { kill, .. } => &kill.tests,
            _ => continue,
        };
        if let Some(subject) = subject_of(census, entry) {
            tests.entry(subject).or_default().extend(named.iter().cloned());
        }
    }
    tests
}

/// The recording that an entry is about, unless it is about the run.
fn subject_of(census: &Census, entry: &Entry) -> Option<SubjectNo> {
    match entry {
        Entry::Survived { mutants, .. }
        | Entry::Error { mutants, .. }
        | Entry::NeverRun { mutants } => mutants.first().map(|mutant| census.subject_of(*mutant)),
        Entry::Killed { mutant, .. }
        | Entry::Unviable { mutant }
        | Entry::Missed { mutant, .. } => Some(census.subject_of(*mutant)),
        Entry::Unreached { subject, .. }
        | Entry::Readers { subject, .. }
        | Entry::Evidence(subject, _) => Some(*subject),
        Entry::Remark(_) | Entry::Probes(_) | Entry::Audit { .. } | Entry::Finished => None,
    }
}
