//! The search and the suggested depth, checked against trying every ordering.

use std::collections::BTreeSet;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::depth::{Depth, suggest};
use super::graph::{Graph, Need};
use super::search::search;

const SIZE: usize = 6;

/// A graph from the producers of each need of each operation.
fn graph(operations: &[&[&[usize]]]) -> Graph {
    let need = |(input, producers): (usize, &&[usize])| Need::new(input, producers.to_vec());
    Graph(operations.iter().map(|needs| needs.iter().enumerate().map(need).collect()).collect())
}

/// Without `cycles`, an operation is fed only by those with higher numbers.
fn random(seed: u64, cycles: bool) -> Graph {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let needs = |consumer: usize| {
        let count = rng.random_range(0..4);
        let need = |input| {
            let allowed = (0..SIZE).filter(|&other| other > consumer || cycles && other < consumer);
            Need::new(input, allowed.filter(|_| rng.random_bool(0.35)).collect())
        };
        (0..count).map(need).filter(|need| !need.producers.is_empty()).collect()
    };
    Graph((0..SIZE).map(needs).collect())
}

fn every_step_feeds_a_later_one(graph: &Graph, order: &[usize]) -> bool {
    let sources = |at: usize| graph.0[order[at]].iter().filter_map(move |n| n.source(&order[..at]));
    (0..order.len()).flat_map(sources).collect::<BTreeSet<_>>().len() == order.len() - 1
}

fn producers_come_first(graph: &Graph, order: &[usize]) -> bool {
    graph.open(order).iter().all(|need| need.source(order).is_none())
}

fn no_step_could_feed_an_earlier(graph: &Graph, order: &[usize]) -> bool {
    (0..order.len()).all(|at| graph.0[order[at]].iter().all(|n| n.source(&order[at..]).is_none()))
}

/// Every valid ordering that ends in operation 0.
fn orderings(graph: &Graph, depth: usize) -> Vec<Vec<usize>> {
    let mut all = vec![vec![0]];
    let mut next = 0;
    while let Some(order) = all.get(next).cloned() {
        let new = (0..SIZE).filter(|first| order.len() < depth && !order.contains(first));
        all.extend(new.map(|first| [&[first], &order[..]].concat()));
        next += 1;
    }
    all.retain(|o| every_step_feeds_a_later_one(graph, o) && producers_come_first(graph, o));
    all
}

#[test]
fn every_ordering_is_within_a_listed_sequence_and_no_listed_one_within_another() {
    let within = |part: &[usize], whole: &[usize]| part.iter().all(|op| whole.contains(op));
    for seed in 0..500 {
        let graph = random(seed, false);
        for depth in 1..=SIZE {
            let valid = orderings(&graph, depth);
            let found = search(&graph, 0, depth, 1000);
            let around = |order: &[usize]| found.orders.iter().filter(|o| within(order, o)).count();
            assert!(found.complete);
            for order in &found.orders {
                assert!(valid.contains(order) && around(order) == 1, "seed {seed}: {order:?}");
            }
            for order in valid.iter().filter(|order| no_step_could_feed_an_earlier(&graph, order)) {
                assert!(around(order) > 0, "seed {seed}, depth {depth}: {order:?}");
            }
        }
    }
}

#[test]
fn the_suggested_depth_is_the_shortest_ordering_with_nothing_open() {
    for seed in 0..300 {
        let graph = random(seed, false);
        let closed = orderings(&graph, SIZE).into_iter().filter(|o| graph.open(o).is_empty());
        let requests = closed.map(|order| order.len()).min().unwrap();
        assert_eq!(suggest(&graph, &[0]), Depth { requests, exact: true }, "seed {seed}");
    }
}

#[test]
fn with_cycles_every_request_still_feeds_a_later_one_and_none_repeats() {
    for seed in 0..500 {
        let graph = random(seed, true);
        for order in search(&graph, 0, 5, 1000).orders {
            assert!(every_step_feeds_a_later_one(&graph, &order), "seed {seed}: {order:?}");
            assert_eq!(order.iter().collect::<BTreeSet<_>>().len(), order.len());
            assert_eq!(order.last(), Some(&0));
        }
    }
}

#[test]
fn the_suggested_depth_takes_the_longer_way_round_a_cycle() {
    let only_a_cycle = graph(&[&[&[1]], &[&[2]], &[&[1]]]);
    assert_eq!(suggest(&only_a_cycle, &[0]), Depth { requests: 3, exact: true });
    let with_a_way_out = graph(&[&[&[1]], &[&[2, 3]], &[&[1]], &[&[4]], &[]]);
    assert_eq!(suggest(&with_a_way_out, &[0]), Depth { requests: 4, exact: true });
}

#[test]
fn a_capped_list_varies_the_direct_producer_first() {
    let graph = graph(&[&[&[1, 2, 3]], &[&[4, 5]], &[&[4, 5]], &[&[4, 5]], &[], &[]]);
    let found = search(&graph, 0, 3, 3);
    assert_eq!(found.orders, [[4, 1, 0], [4, 2, 0], [4, 3, 0]]);
    assert!(!found.complete);
    assert!(search(&graph, 0, 3, 6).complete);
}
