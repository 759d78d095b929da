//! The chance that a rider is killed after all.

use super::super::surprise::Surprises;
use super::*;

fn two_files() -> Census {
    alike(2, json!({ "a": "x", "b": "y" }), Strategy::Fields)
}

#[test]
fn a_rider_is_the_less_likely_to_be_killed_the_more_of_its_fault_came_before() {
    let census = two_files();
    let [rider, _] = at(&census, "/a", "PTC");
    let surprises = Surprises::new(&census);
    let [none, first, tenth] = [0, 1, 10].map(|others| surprises.risk(rider, others));
    assert!(none == first && (first / tenth - 10.0).abs() < 0.01, "{none} {first} {tenth}");
}

#[test]
fn a_kill_tells_most_about_its_own_recording_key_and_operator() {
    let census = two_files();
    let [killed, elsewhere] = at(&census, "/a", "PTC");
    let [other_key, _] = at(&census, "/b", "PTC");
    let [other_operator, unrelated] = at(&census, "/b", "NPS");
    let mut surprises = Surprises::new(&census);
    let before = surprises.risk(unrelated, 1);
    surprises.learn(killed, 1, true);
    let risks = [killed, other_key, other_operator, elsewhere, unrelated];
    let risks = risks.map(|it| surprises.risk(it, 1));
    assert!(risks.is_sorted_by(|a, b| a > b) && risks[4] > before, "{risks:?}");
}

#[test]
fn survivors_reassure_as_far_as_they_were_new() {
    let census = two_files();
    let [rider, _] = at(&census, "/a", "PTC");
    let after = |others: u32, survivors: usize| {
        let mut surprises = Surprises::new(&census);
        surprises.learn(rider, 1, true);
        (0..survivors).for_each(|_| surprises.learn(rider, others, false));
        surprises.risk(rider, 1)
    };
    let (at_first, after_repeats, after_new) = (after(1, 0), after(1000, 500), after(1, 500));
    assert!(
        after_repeats > at_first * 0.9 && after_new < at_first / 10.0,
        "{at_first} {after_new}"
    );
}
