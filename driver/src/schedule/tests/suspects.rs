//! Which part of a failed pool is probed next.

use super::super::suspects::Suspects;
use super::*;

/// In each of two recordings, the changed numbers of sixteen keys.
fn pool() -> (Census, Vec<MutantNo>) {
    let keys: serde_json::Map<_, _> = (0..16).map(|at| (format!("k_{at}-x"), json!(1))).collect();
    let census = alike(2, keys.into(), Strategy::Exhaustive);
    let pool = census.mutants().filter(|it| Seen::of(&census, *it).code == "NPR").collect();
    (census, pool)
}

#[test]
fn without_a_clue_about_half_go_first_and_the_rest_are_left() {
    let (census, pool) = pool();
    let mut suspects = Suspects::new(&census, &pool, &failure(), |_| 0.1);
    let half = suspects.take_likelier_half();
    assert!((11..=16).contains(&half.len()), "{}", half.len());
    assert!(!suspects.is_empty());
    assert_eq!([half, suspects.into_mutants()].concat(), pool);
}

#[test]
fn the_last_suspect_is_probed_too() {
    let (census, pool) = pool();
    let mut suspects = Suspects::new(&census, &pool[..1], &failure(), |_| 0.1);
    assert_eq!(suspects.take_likelier_half(), pool[..1]);
    assert!(suspects.is_empty());
}

#[test]
fn a_key_that_the_failure_names_in_a_recording_that_it_read_goes_first_and_alone() {
    let (census, pool) = pool();
    let message = "KeyError: 'k_9-x' (in k_10-xy)".to_owned();
    let failure = Failure { message, read: vec![SubjectNo::new(1)], ..failure() };
    for risk in [0.001, 1.0] {
        let mut suspects = Suspects::new(&census, &pool, &failure, |_| risk);
        assert_eq!(suspects.take_likelier_half(), [pool[16 + 9]]);
    }
}

#[test]
fn the_first_elements_of_a_list_are_suspected_most() {
    let census = alike(1, json!(vec![1; 100]), Strategy::Exhaustive);
    let pool: Vec<_> = census.mutants().filter(|it| Seen::of(&census, *it).code == "NPR").collect();
    let half = Suspects::new(&census, &pool, &failure(), |_| 0.1).take_likelier_half();
    assert!((2..20).contains(&half.len()) && pool.starts_with(&half), "{half:?}");
}

#[test]
fn the_hunt_goes_on_only_while_most_of_the_weight_needs_a_verdict() {
    let (census, pool) = pool();
    for (needed, goes_on) in [(20, true), (12, false)] {
        let mut suspects = Suspects::new(&census, &pool, &failure(), |_| 1.0);
        assert_eq!(suspects.keep(|it| pool[..needed].contains(&it)), goes_on);
        assert_eq!(suspects.into_mutants(), pool[..needed]);
    }
}
