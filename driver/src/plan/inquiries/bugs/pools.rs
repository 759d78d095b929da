//! Serves many legal changes of one response at once, and narrows each crash down to one of them.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::cases::{Case, record_served};
use super::judge::{Judge, Reaction};
use crate::model::{CodeLine, Variation};
use crate::mutation::Change;
use crate::plan::halving::halves;
use crate::plan::probe::Failure;

/// If a crash points at no more than this many members of its pool, each of them is tried alone.
const MOST_SUSPECTS: usize = 4;
/// One date parser may fail in every pool. So many of those pools are narrowed down, and the others wait.
const POOLS_OF_A_CRASH: usize = 3;

type Pool<'c> = Vec<&'c Case>;

/// A variant that takes the place of a response, or is expected to crash the client, goes alone.
pub(super) fn can_share(case: &Case) -> bool {
    group(case).is_some()
}

/// Only the variants of one group share a pool. Tests seldom object to those that keep the meaning, and
/// often to a new id, which would keep the client from the rest.
fn group(case: &Case) -> Option<u8> {
    use Variation::*;
    match case.variant.variation {
        Null | Absent | EmptyList | OtherType => Some(0),
        TimeFraction | TimeOffset | Charset | HeaderCase | NewProperty => Some(1),
        BigId => Some(2),
        _ => None,
    }
}

/// The cases with which the client has crashed alone.
pub(super) async fn find_crashes<'c>(judge: &Judge<'_, '_, '_>, cases: Pool<'c>) -> Vec<&'c Case> {
    let (mut open, mut waiting, mut found) = (packed(judge, cases), Vec::new(), Vec::new());
    // The variations that are known to crash the client at each line.
    let mut known = FxHashMap::<Option<CodeLine>, Vec<Variation>>::default();
    while !open.is_empty() || !waiting.is_empty() {
        tracing::debug!(pools = open.len(), "legal responses are pooled");
        let serve = async |pool: &Pool| {
            let reaction = judge.pool(pool).await;
            if matches!(reaction, Reaction::Passed)
                || (pool.len() == 1 && !matches!(reaction, Reaction::Crashed(_)))
            {
                record_served(judge.planner, pool);
            }
            reaction
        };
        let reactions = join_all(open.iter().map(serve)).await;
        let mut crashed = Vec::new();
        for (pool, reaction) in std::mem::take(&mut open).into_iter().zip(reactions) {
            match (reaction, &pool[..]) {
                (Reaction::Crashed(failure), [only]) => {
                    known
                        .entry(failure.answer.lines.first().cloned())
                        .or_default()
                        .push(only.variant.variation);
                    found.push(*only);
                }
                (Reaction::Passed | Reaction::Unknown, _) | (_, [_]) => {}
                (Reaction::Crashed(failure), _) => crashed.push((pool, failure)),
                (Reaction::Objected(failure), _) => open.extend(past_objection(pool, &failure)),
                (Reaction::Refused, _) => open.extend(halves(&pool)),
            }
        }
        let mut narrowed = FxHashMap::<_, usize>::default();
        for (mut pool, failure) in crashed.into_iter().chain(std::mem::take(&mut waiting)) {
            let (line, before) = (failure.answer.lines.first().cloned(), pool.len());
            let is_of_keys = pool[0].variant.variation.is_of_key();
            let explained = known.get(&line).filter(|_| !is_of_keys);
            pool.retain(|case| explained.is_none_or(|all| !all.contains(&case.variant.variation)));
            let count = narrowed.entry(line).or_default();
            if pool.len() < before {
                open.push(pool);
            } else if is_of_keys || std::mem::replace(count, *count + 1) < POOLS_OF_A_CRASH {
                open.extend(past_crash(judge, pool, &failure));
            } else {
                waiting.push((pool, failure));
            }
        }
        open.retain(|pool| !pool.is_empty());
    }
    found
}

/// Pools in which no change is at another's place, or inside a value that another replaces.
fn packed<'c>(judge: &Judge, cases: Pool<'c>) -> Vec<Pool<'c>> {
    let mut groups = BTreeMap::<_, Vec<Pool>>::new();
    for case in cases.into_iter().sorted_by_key(|case| (case.variant.place, case.variant.variation))
    {
        let places = judge.planner.index.target(case.target).places();
        let covers = |one: &Case, other: &Case| {
            one.variant.changes.iter().cartesian_product(&other.variant.changes).any(
                |((outer, change), (inner, _))| {
                    let end = if matches!(change, Change::Append(_)) {
                        outer + 1
                    } else {
                        places[*outer as usize].end
                    };
                    (*outer..end).contains(inner)
                },
            )
        };
        let exchange = places[case.variant.place as usize].exchange;
        let pools = groups.entry((case.target, &case.test, exchange, group(case))).or_default();
        match pools.iter_mut().find(|pool| !pool.iter().any(|earlier| covers(earlier, case))) {
            Some(pool) => pool.push(case),
            None => pools.push(vec![case]),
        }
    }
    groups.into_values().flatten().collect()
}

/// The parts in which to go on with a pool that has crashed the client.
fn past_crash<'c>(judge: &Judge, pool: Pool<'c>, failure: &Failure) -> Vec<Pool<'c>> {
    let (suspects, others): (Pool, Pool) = pool.iter().partition(|case| {
        judge.reader_in_crash(case, failure).is_some() || is_quoted(case, failure)
    });
    let by_variation = pool.iter().copied().into_group_map_by(|case| case.variant.variation);
    match suspects.len() {
        1..=MOST_SUSPECTS => suspects.into_iter().map(|case| vec![case]).chain([others]).collect(),
        _ if by_variation.len() > 1 => {
            by_variation.into_iter().sorted_by_key(|it| it.0).map(|it| it.1).collect()
        }
        _ => halves(&pool).iter().flat_map(|half| halves(half)).collect(),
    }
}

/// The parts in which to go on with a pool that a test has objected to. The client may read some of its values
/// only after the assertion that has failed.
fn past_objection<'c>(pool: Pool<'c>, failure: &Failure) -> Vec<Pool<'c>> {
    let (pinned, others): (Pool, Pool) = pool.iter().partition(|case| is_quoted(case, failure));
    match pinned.len() {
        0 if pool[0].variant.variation.is_of_key() => halves(&pool).into(),
        0 => Vec::new(),
        _ => vec![others],
    }
}

/// Whether the failure's message has the case's new string or number.
fn is_quoted(case: &Case, failure: &Failure) -> bool {
    let [(_, Change::Replace(json))] = &case.variant.changes[..] else { return false };
    let text = String::from_utf8_lossy(json);
    !case.variant.variation.is_of_key() && failure.message.contains(text.trim_matches('"'))
}
