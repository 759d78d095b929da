//! Finds the bodies that no test depends on, among those that the tracer saw nobody read. The client
//! must read the others in a way that the tracer misses.

use futures_util::future::join_all;
use itertools::Itertools;

use crate::model::{Evidence, RunEvent, TargetNo};
use crate::mutation::Part;
use crate::plan::halving::narrow;
use crate::plan::mutate_all::MutateAll;
use crate::plan::planner::Planner;
use crate::plan::probe::{Change, Probe};

pub(in crate::plan) async fn find_unneeded(planner: &Planner<'_, '_>) {
    let by_target = planner.verdicts().unseen().into_iter().into_group_map();
    let find = async |(target, mut exchanges): (TargetNo, Vec<u32>)| {
        if !planner.readers(target).is_empty() {
            let is_needed = async |some: &[u32]| is_needed(planner, target, some).await;
            let needed = narrow(vec![exchanges.clone()], is_needed).await;
            exchanges.retain(|exchange| !needed.contains(exchange));
        }
        if !exchanges.is_empty() {
            planner.record(RunEvent::Evidence(target, Evidence::Unneeded(exchanges)));
        }
    };
    join_all(by_target.into_iter().sorted().map(find)).await;
}

/// Whether a test fails once the bodies of `exchanges` are changed all over. A test that only counts
/// the elements of a body needs none of its values.
async fn is_needed(planner: &Planner<'_, '_>, target: TargetNo, exchanges: &[u32]) -> bool {
    let index = planner.index;
    let mutants =
        exchanges.iter().flat_map(|exchange| index.mutants_of_exchange(target, *exchange));
    let mutants = Vec::from_iter(mutants.filter(|mutant| index.place(*mutant).part == Part::Body));
    let fails_with = async |change: MutateAll| {
        let pool = change.pool(index, &mutants);
        !pool.is_empty()
            && planner
                .ask_once(&Probe::selected(Change::Mutants(pool), planner.rung))
                .await
                .has_failed()
    };
    join_all([MutateAll::Leaves, MutateAll::Keys].map(fails_with)).await.contains(&true)
}
