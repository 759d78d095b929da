//! How mutants are put into pools.

use super::*;
use crate::plan::mutate_all::MutateAll;
use crate::plan::pack::{MOST_POOLS, bits, pack};

#[test]
fn the_set_bits_come_lowest_first() {
    assert_eq!(bits(0b10110 | 1 << 63).take(9).collect::<Vec<_>>(), [1, 2, 4, 63]);
}

#[test]
fn siblings_share_pools_and_what_does_not_fit_the_width_is_left_out() {
    let index = of_files(&[("a.json", r#"{"a": 1, "b": 2}"#)], scope(Strategy::Fields));
    let sizes = |width| -> Vec<_> {
        let pools = pack(&index, index.mutants(), width, |free| bits(free).next()).pools;
        pools.iter().map(Vec::len).collect()
    };
    // Each number has four mutants, and a property that is added disturbs neither.
    assert_eq!(sizes(MOST_POOLS), [3, 2, 2, 2]);
    assert_eq!(sizes(2), [3, 2]);
}

#[test]
fn a_pool_names_each_of_its_targets_once() {
    let index = alike(3, json!({ "a": 1 }), Strategy::Fields);
    let targets = [0, 2].map(TargetNo::new);
    let pool = targets.iter().flat_map(|target| index.mutants_of(*target)).collect();
    assert_eq!(Change::Mutants(pool).targets(&index), targets);
}

fn all_mutated(body: &str) -> [Vec<String>; 2] {
    let index = of_files(&[("a.json", body)], scope(Strategy::Fields));
    let all: Vec<_> = index.mutants().collect();
    MutateAll::ALL.map(|change| {
        let pool = change.pool(&index, &all).into_iter().map(|mutant| Seen::of(&index, mutant));
        pool.map(|seen| format!("{} {}", seen.path, seen.code)).collect()
    })
}

#[test]
fn one_pool_retypes_every_leaf_and_the_other_removes_the_top() {
    let body = r#"{"a": {"b": 1}, "c": []}"#;
    assert_eq!(all_mutated(body), [["/a/b PTC", "/c PTC"], ["/a OTPR", "/c OPR"]]);
}

#[test]
fn an_element_that_cannot_be_removed_is_destroyed_and_not_added_to() {
    assert_eq!(all_mutated("[[1]]")[1], ["/0 EAS"]);
}
