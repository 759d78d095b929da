//! Lists the longest sequences that lead to one target.
//!
//! The search is over sets of operations, each visited once, so other orders of the same requests
//! cost nothing.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::graph::{Graph, Need, members};

/// Sets visited for each sequence that may be listed, before the search gives up.
const EFFORT: usize = 1000;

pub(super) struct Found {
    pub(super) orders: Vec<Vec<usize>>,
    /// Whether these are all there are.
    pub(super) complete: bool,
}

pub(super) fn search(graph: &Graph, target: usize, depth: usize, cap: usize) -> Found {
    let mut root = Branch::new(graph, vec![target], depth);
    if root.is_finished() {
        return Found { orders: vec![root.order], complete: true };
    }
    let mut search =
        Search { graph, depth, visited: FxHashSet::default(), budget: cap.saturating_mul(EFFORT) };
    // Each direct producer has a lane, and the lanes take turns. So a capped list shows many ways
    // to feed the target, and not one way with many beginnings.
    let mut lanes = VecDeque::new();
    let mut orders: Vec<Vec<usize>> = Vec::new();
    while let Some(mut lane) =
        search.child(&mut root).map(|new| vec![new]).or_else(|| lanes.pop_front())
    {
        if let Some(order) = search.advance(&mut lane) {
            let within = |part: &[usize], whole: &[usize]| part.iter().all(|op| whole.contains(op));
            if !orders.iter().any(|longer| within(&order, longer)) {
                orders.retain(|shorter| !within(shorter, &order));
                if orders.len() == cap {
                    return Found { orders, complete: false };
                }
                orders.push(order);
            }
            lanes.push_back(lane);
        }
        if search.visited.len() > search.budget && !orders.is_empty() {
            return Found { orders, complete: false };
        }
    }
    Found { orders, complete: true }
}

struct Search<'a> {
    graph: &'a Graph,
    depth: usize,
    visited: FxHashSet<Vec<usize>>,
    budget: usize,
}

impl<'a> Search<'a> {
    /// The next way to grow `branch` into a set that is new.
    fn child(&mut self, branch: &mut Branch) -> Option<Branch<'a>> {
        while let Some(producer) = branch.next_producer() {
            let mut set = branch.order.clone();
            set.push(producer);
            if self.visited.insert(members(&set)) {
                let order = self.graph.grown(&branch.order, producer);
                return Some(Branch::new(self.graph, order, self.depth));
            }
        }
        None
    }

    /// Goes on, depth first, to the lane's next sequence that can't grow.
    fn advance(&mut self, lane: &mut Vec<Branch<'a>>) -> Option<Vec<usize>> {
        // A first descent is always finished, however deep.
        while self.visited.len() <= self.budget.saturating_add(self.depth) {
            let branch = lane.last_mut()?;
            if branch.is_finished() {
                return lane.pop().map(|branch| branch.order);
            }
            match self.child(branch) {
                Some(child) => lane.push(child),
                None => drop(lane.pop()),
            }
        }
        None
    }
}

/// A sequence, and how far the ways to grow it have been tried.
struct Branch<'a> {
    order: Vec<usize>,
    /// The needs that one more request could feed.
    open: Vec<&'a Need>,
    tried: usize,
    ways: usize,
}

impl<'a> Branch<'a> {
    fn new(graph: &'a Graph, order: Vec<usize>, depth: usize) -> Self {
        let mut open = if order.len() < depth { graph.open(&order) } else { Vec::new() };
        open.retain(|need| need.producers.iter().any(|producer| !order.contains(producer)));
        let ways = open.len() * open.iter().map(|need| need.producers.len()).max().unwrap_or(0);
        Self { order, open, tried: 0, ways }
    }

    fn is_finished(&self) -> bool {
        self.open.is_empty()
    }

    /// The best producer of every need, then the second best, and so on.
    fn next_producer(&mut self) -> Option<usize> {
        while self.tried < self.ways {
            let (rank, need) = (self.tried / self.open.len(), self.tried % self.open.len());
            self.tried += 1;
            match self.open[need].producers.get(rank) {
                Some(producer) if !self.order.contains(producer) => return Some(*producer),
                _ => {}
            }
        }
        None
    }
}
