//! Divides the recordings among shards, in the same way on every machine.
//!
//! Times that each shard measured for itself would differ, and so would the shares. So the shards are
//! weighed by the times in one earlier run, which all of them are given.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::journal::{Shard, Times};
use crate::mutation::Target;

/// The positions of the targets that `shard` judges. Each target, from the heaviest on, goes to the
/// shard that has the least so far.
pub(crate) fn share(targets: &[Target], shard: &Shard, times: &Times) -> Vec<usize> {
    let weights = weights(targets, times);
    let mut positions = shard.among.clone().unwrap_or_else(|| (0..targets.len()).collect());
    positions.sort_by_key(|position| Reverse(weights[*position]));
    let mut loads = vec![0; shard.count.min(positions.len())];
    let mut own = Vec::new();
    for position in positions {
        let lightest = (0..loads.len()).min_by_key(|shard| loads[*shard]).unwrap_or_default();
        loads[lightest] += weights[position];
        if lightest + 1 == shard.index {
            own.push(position);
        }
    }
    own.sort_unstable();
    own
}

/// A target weighs its measured time. Without one it weighs its number of fields, times what a field
/// took on average where that was measured.
fn weights(targets: &[Target], times: &Times) -> Vec<u64> {
    let fields = |target: &Target| {
        target.places().iter().map(|place| place.field).collect::<FxHashSet<_>>().len() as u64
    };
    let (mut measured_time, mut measured_fields) = (0, 0);
    for target in targets {
        if let Some(time) = times.get(target.path()) {
            measured_time += time;
            measured_fields += fields(target);
        }
    }
    let guess = |target| match measured_fields {
        0 => fields(target),
        _ => fields(target) * measured_time / measured_fields,
    };
    let weight = |target: &Target| times.get(target.path()).copied();
    targets.iter().map(|target| weight(target).unwrap_or_else(|| guess(target)).max(1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Strategy;
    use crate::model::tests::{of_files, scope};

    #[test]
    fn measured_times_outweigh_sizes_and_price_the_files_that_have_none() {
        let large = r#"{"a": 1, "b": 2, "c": 3, "d": 4, "e": 5}"#;
        let files =
            [("slow.json", "[1]"), ("large.json", large), ("x.json", "[1]"), ("new.json", "[1]")];
        let index = of_files(&files, scope(Strategy::Fields));
        let shares = |times: &Times| {
            ["1/2", "2/2"].map(|shard| share(index.all_targets(), &shard.parse().unwrap(), times))
        };
        assert_eq!(shares(&Times::new()), [vec![1], vec![0, 2, 3]]);
        let times = [("slow.json", 900), ("large.json", 60), ("x.json", 40)];
        assert_eq!(
            shares(&times.map(|(path, time)| (path.into(), time)).into()),
            [vec![0], vec![1, 2, 3]]
        );
    }
}
