//! Divides the recordings among shards, the same way on every machine.

use rustc_hash::FxHashSet;

use crate::journal::Shard;
use crate::mutation::Subject;

/// The positions of the recordings that `shard` judges.
pub(crate) fn share(subjects: &[Subject], shard: &Shard) -> Vec<usize> {
    let all = shard.among.clone().unwrap_or_else(|| (0..subjects.len()).collect());
    let mut heaviest_first: Vec<_> = all.into_iter().map(|at| (work(&subjects[at]), at)).collect();
    heaviest_first.sort_by_key(|it| std::cmp::Reverse(it.0));
    let mut loads = vec![0; shard.count.min(heaviest_first.len())];
    let mut own = Vec::new();
    for (work, at) in heaviest_first {
        let lightest = (0..loads.len()).min_by_key(|shard| loads[*shard]).unwrap_or_default();
        loads[lightest] += work;
        own.extend((lightest + 1 == shard.index).then_some(at));
    }
    own.sort_unstable();
    own
}

/// A guess from sizes alone: the probes that a recording takes, times what one costs.
fn work(subject: &Subject) -> usize {
    let fields: FxHashSet<_> = subject.places().iter().map(|place| place.field).collect();
    let bytes: usize = subject.files().iter().map(|file| file.bytes.len()).sum();
    let exchanges = subject.as_recording().map_or(0, |recording| recording.exchanges().len());
    let probes = 20 + fields.len() / 4 + 6 * exchanges;
    probes * (100 + bytes / 5_000 + subject.places().len() / 20)
}
