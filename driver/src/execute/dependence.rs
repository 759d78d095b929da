//! Finds the tests that depend on each recording.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::crew::Crew;
use super::judge::Judge;
use super::transcript::Transcript;
use crate::mutation::{Extent, Part, Place};
use crate::schedule::{Census, Change, MutantNo, SubjectNo, TestName};

type Readers = BTreeMap<SubjectNo, Vec<TestName>>;

/// Gives each recording that the baseline opened its selection of tests.
pub(super) fn select(judge: &mut Judge, crew: &mut Crew) -> Result<()> {
    let baseline = &judge.baseline.transcript;
    let (mut readers, mut shared) = (Readers::new(), BTreeSet::new());
    for opening in &baseline.opened {
        let owners = judge.owners.get(&opening.file).into_iter().flatten();
        for subject in owners.filter(|it| judge.census.mutants_of(**it).len() > 0) {
            let tests = readers.entry(*subject).or_default();
            match opening.by {
                Some(test) => tests.push(baseline.tests[test].name.clone()),
                None => drop(shared.insert(*subject)),
            }
        }
    }
    let (learnt, doubtful) = learn(judge, crew, &Vec::from_iter(shared.iter().copied()))?;
    judge.selections.learnt = &shared - &doubtful;
    for (subject, tests) in learnt {
        readers.entry(subject).or_default().extend(tests);
    }
    for tests in readers.values_mut() {
        *tests = judge.selections.in_order(std::mem::take(tests));
        // Even a recording that no test depends on may keep them all from loading.
        if tests.is_empty() {
            tests.extend(judge.selections.all.first().cloned());
        }
    }
    prove(judge, crew, readers.into_iter().collect())
}

fn run(
    judge: &Judge,
    launcher: &mut super::launcher::Launcher,
    change: &Change,
    tests: &[TestName],
) -> Result<Transcript> {
    if launcher.is_cancelled() {
        return Ok(Transcript { cancelled: true, ..Transcript::default() });
    }
    let serving = judge.serve(change)?;
    let mut orders = judge.orders(vec![tests], true);
    orders.timeout *= 3;
    judge.baseline.runner.some(launcher, &serving, &orders).inspect(|it| judge.note(it))
}

/// Adopts each selection that passes by itself with its recording's control, and widens the others.
pub(super) fn prove(
    judge: &mut Judge,
    crew: &mut Crew,
    mut candidates: Vec<(SubjectNo, Vec<TestName>)>,
) -> Result<()> {
    while !candidates.is_empty() {
        let runs = crew.map(&candidates, |launcher, (subject, tests)| {
            run(judge, launcher, &Change::Control(vec![*subject]), tests)
        });
        for ((subject, tests), transcript) in std::mem::take(&mut candidates).into_iter().zip(runs)
        {
            let transcript = transcript?;
            let served = transcript.opened.iter().any(|opening| opening.served);
            if served && transcript.passed() && transcript.tests.len() == tests.len() {
                let mut footprint = judge.opened(&transcript);
                footprint.retain(|it| *it == subject || !judge.selections.learnt.contains(it));
                judge.sound.get_mut().expect("no job panics").insert(tests.clone(), true);
                let selection = judge.selections.of_mut(subject);
                (selection.tests, selection.footprint) = (tests, footprint);
            } else {
                *judge.selections.of_mut(subject) = Default::default();
                let wider = judge.selections.widen(&tests).filter(|_| !transcript.cancelled);
                candidates.extend(wider.map(|tests| (subject, tests)));
            }
        }
    }
    Ok(())
}

/// A way to change all of a recording at once: which places, and by what.
struct Scramble {
    places: fn(&Place, u32) -> bool,
    /// Operators in order of preference; failing these, any.
    prefers: &'static [&'static str],
}

const SCRAMBLES: [Scramble; 2] = [
    Scramble { places: |place, at| place.end == at + 1, prefers: &["PTC"] },
    Scramble {
        places: |place, _| place.depth == 1 || place.part != Part::Body,
        prefers: &["OPR", "OTPR", "R5XX"],
    },
];

impl Scramble {
    fn of(&self, census: &Census, subjects: &[SubjectNo]) -> Change {
        let mut pool = Vec::new();
        for subject in subjects {
            let all: Vec<MutantNo> = census.mutants_of(*subject).collect();
            for mutants in all.chunk_by(|a, b| census.mutant(*a).place == census.mutant(*b).place) {
                if (self.places)(census.place(mutants[0]), census.mutant(mutants[0]).place) {
                    pool.extend(mutants.iter().min_by_key(|it| self.rank(census, **it)));
                }
            }
        }
        Change::Mutants(pool)
    }

    fn rank(&self, census: &Census, mutant: MutantNo) -> (bool, bool) {
        let (subject, mutant) = census.locate(mutant);
        let preferred = self.prefers.contains(&census.rules.code(mutant.operator));
        (!preferred, subject.extent(mutant) == Extent::Node)
    }
}

/// For recordings that are opened on behalf of all tests: scrambles them and sees which tests fail,
/// halving the recordings and keeping to the tests that failed. Also gives the recordings for
/// which a scramble told nothing.
fn learn(
    judge: &Judge,
    crew: &mut Crew,
    subjects: &[SubjectNo],
) -> Result<(Readers, BTreeSet<SubjectNo>)> {
    let all = &judge.selections.all;
    let mut readers = Readers::new();
    let mut unknown = BTreeMap::<SubjectNo, usize>::new();
    let mut groups: Vec<_> = SCRAMBLES.iter().map(|it| (it, subjects, all.clone())).collect();
    groups.retain(|_| !subjects.is_empty() && all.len() > 1);
    while !groups.is_empty() {
        let runs = crew.map(&groups, |launcher, (scramble, subjects, tests)| {
            run(judge, launcher, &scramble.of(judge.census, subjects), tests)
        });
        for ((scramble, subjects, tests), run) in std::mem::take(&mut groups).into_iter().zip(runs)
        {
            let run = run?;
            if run.cancelled {
                return Ok(Default::default());
            }
            // Tests that couldn't load or finish say nothing of which of them depend on what.
            let is_known = run.outside.is_none() && run.tests.len() == tests.len();
            let failed = run.failures().map(|test| test.name.clone()).collect();
            let tests = if is_known { failed } else { tests };
            match subjects {
                [subject] if is_known => readers.entry(*subject).or_default().extend(tests),
                [subject] => *unknown.entry(*subject).or_default() += 1,
                _ if tests.is_empty() => {}
                _ => {
                    let halves = subjects.chunks(subjects.len().div_ceil(2));
                    groups.extend(halves.map(|half| (scramble, half, tests.clone())));
                }
            }
        }
    }
    let unloadable = unknown.iter().filter(|(_, count)| **count == SCRAMBLES.len());
    readers.extend(unloadable.map(|(subject, _)| (*subject, all.clone())));
    Ok((readers, unknown.into_keys().collect()))
}
