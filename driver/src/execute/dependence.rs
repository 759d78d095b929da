//! Finds the tests that depend on each recording.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::crew::Crew;
use super::judge::Judge;
use super::launcher::Launcher;
use super::selection::Selection;
use super::serving::Serving;
use super::transcript::Transcript;
use super::{batch, learning};
use crate::schedule::{Change, SubjectNo, TestName};

/// So many tests are worth a proof that they can be left out.
const MANY_TESTS: usize = 20;

/// Tests for each of some recordings, which have yet to be proved.
pub(super) type Candidates = BTreeMap<SubjectNo, Vec<TestName>>;

/// The tests that seem to depend on each recording that the baseline opened.
pub(super) fn candidates(judge: &mut Judge, crew: &mut Crew) -> Result<Candidates> {
    let baseline = &judge.baseline.transcript;
    let (mut readers, mut shared) = (Candidates::new(), BTreeSet::new());
    for opening in &baseline.opened {
        let owners = judge.owners.get(&opening.file).into_iter().flatten();
        for subject in owners.filter(|it| judge.census.mutants_of(**it).len() > 0) {
            let tests = readers.entry(*subject).or_default();
            match opening.by {
                Some(test) => tests.push(baseline.tests[test].name.clone()),
                // Nothing can be learnt by scrambling code.
                None if judge.census.subject(*subject).as_source().is_some() => {
                    tests.clone_from(&judge.selections.all);
                }
                None => drop(shared.insert(*subject)),
            }
        }
    }
    let lesson = learning::learn(judge, crew, &Vec::from_iter(shared))?;
    judge.selections.learnt = lesson.certain;
    for (subject, tests) in lesson.readers {
        readers.entry(subject).or_default().extend(tests);
    }
    for tests in readers.values_mut() {
        *tests = judge.selections.in_order(std::mem::take(tests));
        // Even a recording that no test depends on may keep them all from loading.
        if tests.is_empty() {
            tests.extend(judge.selections.all.first().cloned());
        }
    }
    Ok(readers)
}

/// Adopts each selection that passes by itself with its recording's control, and widens the others.
pub(super) fn prove(
    judge: &mut Judge,
    crew: &mut Crew,
    mut candidates: Vec<(SubjectNo, Vec<TestName>)>,
) -> Result<()> {
    while !candidates.is_empty() {
        let proofs = crew
            .map(&candidates, |launcher, (subject, tests)| proof(judge, launcher, *subject, tests));
        for ((subject, tests), proof) in std::mem::take(&mut candidates).into_iter().zip(proofs) {
            let proof = proof?;
            if proof.is_none() && !crew.first().is_cancelled() {
                candidates.extend(judge.selections.widen(&tests).map(|tests| (subject, tests)));
            }
            let selection = proof.unwrap_or_default();
            judge.sound.get_mut().expect("no job panics").insert(selection.tests.clone(), true);
            *judge.selections.of_mut(subject) = selection;
        }
    }
    Ok(())
}

/// Runs `tests` with the control, and then once more in the same process if the runner can.
fn proof(
    judge: &Judge,
    launcher: &mut Launcher,
    subject: SubjectNo,
    tests: &[TestName],
) -> Result<Option<Selection>> {
    if launcher.is_cancelled() {
        return Ok(None);
    }
    let control = || judge.serve(&Change::Control(vec![subject]));
    let mut turns = vec![(control()?, judge.patient_orders(tests))];
    if !judge.selections.learnt.contains(&subject) && batch::is_short(judge, tests) {
        let later = [Serving::nothing(), control()?];
        turns.extend(later.map(|serving| (serving, judge.patient_orders(tests))));
    }
    let runs = judge.baseline.runner.in_turns(launcher, &turns)?;
    runs.iter().for_each(|run| judge.note(run));

    let passed = |run: &Transcript| run.passed() && run.tests.len() == tests.len();
    let served = |run: &Transcript| run.opened.iter().filter(|opening| opening.served).count();
    let Some(first) = runs.first().filter(|run| passed(run) && served(run) > 0) else {
        return Ok(None);
    };
    // Fewer opens would mean that something is remembered from one turn to the next.
    let repeatable = runs.iter().map(served).eq([served(first), 0, served(first)])
        && runs.iter().all(|run| passed(run) && run.written.is_empty());
    Ok(Some(Selection::new(tests.to_vec(), judge.opened(first), repeatable)))
}

/// The tests that are selected for any of `subjects`, if the others are many and have no part in
/// them: they pass by themselves, and open none.
pub(super) fn concerned(
    judge: &Judge,
    launcher: &mut Launcher,
    subjects: &BTreeSet<SubjectNo>,
) -> Result<Option<Vec<TestName>>> {
    let selections = subjects.iter().map(|it| &judge.selections.of(*it).tests);
    let tests: BTreeSet<_> = selections.clone().flatten().collect();
    let (tests, others): (Vec<_>, Vec<_>) =
        judge.selections.all.iter().cloned().partition(|it| tests.contains(it));
    // A fork doesn't open again what was opened for all tests.
    let for_all = judge.baseline.transcript.opened.iter().filter(|opening| opening.by.is_none());
    let mut for_all = for_all.filter_map(|opening| judge.owners.get(&opening.file)).flatten();
    if others.len() < MANY_TESTS.max(tests.len() / 2)
        || selections.into_iter().any(Vec::is_empty)
        || for_all.any(|it| subjects.contains(it))
    {
        return Ok(None);
    }
    let orders = judge.patient_orders(&others);
    let run = judge.baseline.runner.some(launcher, &Serving::nothing(), &orders)?;
    judge.note(&run);
    let passed = run.passed() && run.tests.len() == others.len();
    Ok((passed && judge.opened(&run).is_disjoint(subjects)).then_some(tests))
}
