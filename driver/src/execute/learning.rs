//! Learns which tests depend on recordings that are opened on behalf of all tests, as at import:
//! scrambles them, sees which tests fail, and goes on with each half and just those tests.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::crew::Crew;
use super::judge::Judge;
use super::launcher::Launcher;
use crate::schedule::{Change, SCRAMBLES, SubjectNo, TestName};

#[derive(Default)]
pub(super) struct Lesson {
    pub readers: BTreeMap<SubjectNo, Vec<TestName>>,
    /// The recordings that were seen to matter to no other test.
    pub certain: BTreeSet<SubjectNo>,
}

/// Recordings, and the tests that may depend on them.
struct Group<'a> {
    scramble: usize,
    subjects: &'a [SubjectNo],
    tests: Vec<TestName>,
    /// It was in a process that failed as a whole, so it gets one of its own.
    suspect: bool,
}

pub(super) fn learn(judge: &Judge, crew: &mut Crew, subjects: &[SubjectNo]) -> Result<Lesson> {
    let all = &judge.selections.all;
    let mut lesson = Lesson::default();
    if subjects.is_empty() || all.len() < 2 {
        return Ok(lesson);
    }
    let whole = |scramble| Group { scramble, subjects, tests: all.clone(), suspect: true };
    let mut groups: Vec<_> = (0..SCRAMBLES.len()).map(whole).collect();
    let mut unknown = BTreeMap::<SubjectNo, usize>::new();
    while !groups.is_empty() {
        let processes = combine(std::mem::take(&mut groups));
        let results = crew.map(&processes, |launcher, groups| failing(judge, launcher, groups));
        if crew.first().is_cancelled() {
            return Ok(Lesson::default());
        }
        for (process, failed) in processes.into_iter().zip(results) {
            let (failed, is_shared) = (failed?, process.len() > 1);
            for mut group in process {
                group.tests.retain(|test| failed.as_ref().is_none_or(|it| it.contains(test)));
                match (group.subjects, &failed) {
                    (_, None) if is_shared => groups.push(Group { suspect: true, ..group }),
                    ([subject], None) => *unknown.entry(*subject).or_default() += 1,
                    ([subject], _) => {
                        lesson.readers.entry(*subject).or_default().extend(group.tests)
                    }
                    _ if group.tests.is_empty() => {}
                    (subjects, _) => {
                        groups.extend(subjects.chunks(subjects.len().div_ceil(2)).map(|subjects| {
                            Group {
                                subjects,
                                tests: group.tests.clone(),
                                suspect: failed.is_none(),
                                ..group
                            }
                        }))
                    }
                }
            }
        }
    }
    lesson.certain = subjects.iter().filter(|it| !unknown.contains_key(it)).copied().collect();
    let unloadable = unknown.into_iter().filter(|(_, count)| *count == SCRAMBLES.len());
    lesson.readers.extend(unloadable.map(|(subject, _)| (subject, all.clone())));
    Ok(lesson)
}

/// A test outside a group is known not to depend on it, so groups with no test in common can be
/// tried in one process.
fn combine(groups: Vec<Group>) -> Vec<Vec<Group>> {
    let mut processes: Vec<(Vec<Group>, FxHashSet<TestName>)> = Vec::new();
    for group in groups {
        let fits = processes.iter().position(|(others, tests)| {
            !(group.suspect || others[0].suspect)
                && group.scramble == others[0].scramble
                && !group.tests.iter().any(|test| tests.contains(test))
        });
        let fits = fits.unwrap_or_else(|| {
            processes.push(Default::default());
            processes.len() - 1
        });
        processes[fits].1.extend(group.tests.iter().cloned());
        processes[fits].0.push(group);
    }
    processes.into_iter().map(|process| process.0).collect()
}

/// The tests that fail. None if they couldn't load or finish, which says nothing of who needs what.
fn failing(
    judge: &Judge,
    launcher: &mut Launcher,
    groups: &[Group],
) -> Result<Option<FxHashSet<TestName>>> {
    let mut subjects: Vec<_> = groups.iter().flat_map(|group| group.subjects).copied().collect();
    subjects.sort_unstable();
    let tests = judge.selections.in_order(groups.iter().flat_map(|it| &it.tests).cloned());
    let (census, scramble) = (judge.census, &SCRAMBLES[groups[0].scramble]);
    let pools =
        subjects.iter().map(|it| scramble.of(census, &Vec::from_iter(census.mutants_of(*it))));
    let serving = judge.serve(&Change::Mutants(pools.flatten().collect()))?;
    let run = judge.baseline.runner.some(launcher, &serving, &judge.patient_orders(&tests))?;
    judge.note(&run);
    let is_known = run.outside.is_none() && run.tests.len() == tests.len();
    Ok(is_known.then(|| run.failures().map(|test| test.name.clone()).collect()))
}
