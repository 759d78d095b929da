//! Which part of a failed group is tried next.

use super::*;
use crate::plan::bisect::{Bisection, Suspects};
use crate::plan::clues;
use crate::plan::probe::{Failure, Outcome};
use crate::plan::switches::{Attempt, find_build};

fn equally_likely(members: &[u32]) -> Suspects<u32> {
    Suspects::weighted(members.iter().map(|member| (*member, 1.0)).collect())
}

#[test]
fn every_cause_is_found_and_every_other_member_passes_in_some_trial() {
    let all: Vec<u32> = (0..100).collect();
    for (causes, most_trials) in [(vec![], 20), (vec![99], 12), (vec![0, 41, 42, 77], 45)] {
        let (mut found, mut passed, mut trials_run) = (Vec::new(), Vec::<u32>::new(), 0);
        let mut bisection = Bisection::new();
        bisection.add_failing(equally_likely(&all), ());
        while let trials = bisection.next_trials(|_| true)
            && !trials.is_empty()
        {
            for trial in trials {
                trials_run += 1;
                if !trial.members.iter().any(|member| causes.contains(member)) {
                    passed.extend(&trial.members);
                    bisection.passed(trial);
                    continue;
                }
                match trial.members[..] {
                    [cause] => found.push(cause),
                    _ => bisection.add_failing(equally_likely(&trial.members), ()),
                }
                bisection.failed(trial);
            }
        }
        found.sort_unstable();
        assert_eq!((found.len() + passed.len(), found), (all.len(), causes));
        assert!(trials_run <= most_trials, "{trials_run} trials");
    }
}

#[test]
fn a_group_is_tried_whole_again_once_most_of_its_weight_is_settled() {
    let all: Vec<u32> = (0..32).collect();
    for (open, tried) in [(20, 8), (12, 12)] {
        let mut bisection = Bisection::new();
        bisection.add_failing(equally_likely(&all), ());
        assert_eq!(bisection.next_trials(|member| member < open)[0].members, all[..tried]);
    }
}

/// The first trial after a pool of all the changed numbers has failed with `message`.
fn first_trial(index: &MutantIndex, message: &str, read: Vec<TargetNo>) -> Vec<Seen> {
    let pool: Vec<_> = index.mutants().filter(|m| Seen::of(index, *m).code == "NPR").collect();
    let failure = Outcome::Failed(Failure {
        tests: Vec::new(),
        skipped: Vec::new(),
        complete: false,
        reason: Reason::Exit,
        answer: Default::default(),
        message: message.to_owned(),
        read,
        trust: Trust::default(),
        output: String::new(),
    });
    let mut bisection = Bisection::new();
    bisection.add_failing(clues::suspects(index, &pool, &failure, |_| 0.1), ());
    bisection.next_trials(|_| true)[0].members.iter().map(|m| Seen::of(index, *m)).collect()
}

#[test]
fn a_key_that_the_failure_names_in_a_recording_that_it_read_goes_first_and_alone() {
    let index = alike(2, numbered_keys("k-_", 16, json!(1)), Strategy::Exhaustive);
    let trial = first_trial(&index, "KeyError: 'k-_9' (in k-_10x)", vec![TargetNo::new(1)]);
    assert!(matches!(&trial[..], [only] if only.file == 1 && only.path == "/k-_9"), "{trial:?}");
}

#[test]
fn the_first_elements_of_a_list_are_suspected_most() {
    let trial = first_trial(&alike(1, json!(vec![1; 100]), Strategy::Exhaustive), "", Vec::new());
    assert!((2..20).contains(&trial.len()) && trial[0].path == "/0", "{trial:?}");
}

#[test]
fn a_build_with_switches_leaves_out_what_the_compiler_blames_and_what_bisection_finds() {
    let [blamed, silent] = [3, 50].map(MutantNo::new);
    let found = find_build((0..64).map(MutantNo::new).collect(), |tried| {
        Ok(if tried.contains(&blamed) {
            Attempt::Fails { blamed: [blamed].into(), why: "a blamed error".into() }
        } else if tried.contains(&silent) {
            Attempt::Fails { blamed: BTreeSet::new(), why: "a silent error".into() }
        } else {
            Attempt::Works(tried.to_vec())
        })
    });
    let found = found.unwrap();
    let build = found.build.unwrap();
    assert!(build.len() >= 60 && !build.contains(&blamed) && !build.contains(&silent));
    assert_eq!(found.obstacle.as_deref(), Some("a silent error"));
}
