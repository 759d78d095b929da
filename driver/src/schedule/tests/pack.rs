//! Pools in which no two mutants overlap.

use super::super::pack::{MOST_POOLS, bits, pack};
use super::*;

#[test]
fn the_set_bits_come_lowest_first() {
    assert_eq!(bits(0b10110 | 1 << 63).take(9).collect::<Vec<_>>(), [1, 2, 4, 63]);
}

#[test]
fn siblings_share_pools_and_what_does_not_fit_the_width_is_left_out() {
    let census = of_files(&[("a.json", r#"{"a": 1, "b": 2}"#)], scope(Strategy::Fields));
    let sizes = |width| -> Vec<_> {
        let pools = pack(&census, census.mutants(), width, |_, free| bits(free).next());
        pools.iter().map(Vec::len).collect()
    };
    // Each number has four mutants, and a property that is added disturbs neither.
    assert_eq!(sizes(MOST_POOLS), [3, 2, 2, 2]);
    assert_eq!(sizes(2), [3, 2]);
}
