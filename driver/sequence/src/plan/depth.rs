//! The smallest depth at which every input that can be produced is.
//!
//! This is a set cover, so the search has a budget, and says when it ran out.

use super::graph::{Graph, Need};

/// Sequences tried for one target.
const BUDGET: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Depth {
    pub requests: usize,
    /// If not, this depth is enough but a smaller one may be too.
    pub(crate) exact: bool,
}

/// The depth that is enough for each of `targets`.
pub(super) fn suggest(graph: &Graph, targets: &[usize]) -> Depth {
    // A target that the depth so far satisfies can't raise it, so its own minimum isn't needed.
    let mut proven = 1;
    let mut enough = 1;
    let budget = BUDGET * (200 / targets.len().max(1)).max(1);
    for &target in targets {
        let mut search = Search { graph, target, budget, cut: false, cyclic: None };
        let depth = search.from(proven);
        enough = enough.max(depth.requests);
        if depth.exact {
            proven = proven.max(depth.requests);
        }
    }
    Depth { requests: enough, exact: proven == enough }
}

struct Search<'a> {
    graph: &'a Graph,
    target: usize,
    budget: usize,
    /// Whether a limit ended a branch that could have grown.
    cut: bool,
    /// The shortest sequence that can't grow, and in which a cycle leaves an input generated.
    cyclic: Option<usize>,
}

impl<'a> Search<'a> {
    /// The target's depth, or `least` if that is more.
    fn from(&mut self, least: usize) -> Depth {
        let mut limit = least;
        loop {
            self.cut = false;
            if self.completes(&[self.target], limit) {
                return Depth { requests: limit, exact: true };
            }
            if !self.cut || self.budget == 0 {
                let requests = self.cyclic.unwrap_or_else(|| self.greedy());
                return Depth { requests, exact: !self.cut || requests <= least };
            }
            limit += 1;
        }
    }

    /// Whether `order` can grow, within `limit`, until nothing producible is generated.
    fn completes(&mut self, order: &[usize], limit: usize) -> bool {
        let open = self.graph.open(order);
        let Some(need) = scarcest(&open, order) else {
            let mut producers = open.iter().flat_map(|need| &need.producers);
            if producers.all(|producer| *producer == self.target) {
                return true;
            }
            self.cyclic = Some(self.cyclic.map_or(order.len(), |known| known.min(order.len())));
            return false;
        };
        // Every answer has one of this need's producers, so no other need has to be branched on.
        for &producer in need.producers.iter().filter(|producer| !order.contains(producer)) {
            if order.len() >= limit || self.budget == 0 {
                self.cut = true;
                return false;
            }
            self.budget -= 1;
            if self.completes(&self.graph.grown(order, producer), limit) {
                return true;
            }
        }
        false
    }

    /// The length reached by always adding the producer that leaves the fewest needs open.
    fn greedy(&self) -> usize {
        let mut order = vec![self.target];
        while let Some(need) = scarcest(&self.graph.open(&order), &order) {
            let new = need.producers.iter().filter(|producer| !order.contains(producer));
            let grown = new.map(|&producer| self.graph.grown(&order, producer));
            match grown.min_by_key(|grown| self.graph.open(grown).len()) {
                Some(best) => order = best,
                None => break,
            }
        }
        order.len()
    }
}

/// Of the needs that one more request could feed, that with the fewest producers.
fn scarcest<'a>(open: &[&'a Need], order: &[usize]) -> Option<&'a Need> {
    let feedable = |need: &&Need| need.producers.iter().any(|producer| !order.contains(producer));
    open.iter().copied().filter(feedable).min_by_key(|need| need.producers.len())
}
