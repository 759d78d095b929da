//! Pools of survivors that are probed again.

use super::super::hunt::hunt;
use super::*;

#[test]
fn the_part_of_a_pool_that_was_not_opened_gets_one_more_try_by_itself() {
    let census = alike(2, json!({ "a": 1 }), Strategy::Exhaustive);
    let pool = at::<2>(&census, "/a", "NPR").to_vec();
    let answer = |_: &Probe| Outcome::Passed { unopened: vec![SubjectNo::new(1)] };
    let step = |trials: &mut Trials| hunt(trials, [pool.clone()].into_iter(), &Tests::Exact);
    assert_eq!(
        play(&mut all_survived(&census), Tests::Selected, answer, step).probes(),
        [pool.clone(), vec![pool[1]]].map(|it| Probe::of(it, Tests::Exact))
    );
}
