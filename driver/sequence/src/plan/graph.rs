//! Which operation can feed which, and how a sequence grows backwards from its target.

/// An input that some response can feed.
pub(super) struct Need {
    /// Its index among the operation's inputs.
    pub(super) input: usize,
    /// Most promising first.
    pub(super) producers: Vec<usize>,
    sorted: Vec<usize>,
}

impl Need {
    pub(super) fn new(input: usize, producers: Vec<usize>) -> Self {
        let mut sorted = producers.clone();
        sorted.sort_unstable();
        Self { input, producers, sorted }
    }

    /// The position of the nearest of the `earlier` operations that can feed this.
    pub(super) fn source(&self, earlier: &[usize]) -> Option<usize> {
        earlier.iter().rposition(|operation| self.takes(*operation))
    }

    fn takes(&self, operation: usize) -> bool {
        self.sorted.binary_search(&operation).is_ok()
    }
}

/// The needs of each operation, the most important first.
pub(super) struct Graph(pub(super) Vec<Vec<Need>>);

impl Graph {
    /// The needs in `order` that no earlier step feeds.
    pub(super) fn open<'a>(&'a self, order: &[usize]) -> Vec<&'a Need> {
        let of_step = |at: usize| {
            self.0[order[at]].iter().filter(move |need| need.source(&order[..at]).is_none())
        };
        (0..order.len()).rev().flat_map(of_step).collect()
    }

    /// `order` with one more producer, which must feed an open need.
    ///
    /// It goes first, but for the steps that can feed it and don't depend on it. Those keep their
    /// order and bring their own producers, so every step still feeds a later one.
    pub(super) fn grown(&self, order: &[usize], producer: usize) -> Vec<usize> {
        let order: Vec<usize> = std::iter::once(producer).chain(order.iter().copied()).collect();
        let target = order.len() - 1;
        let needs = &self.0[producer];
        if !needs.iter().any(|need| need.source(&order[1..target]).is_some()) {
            return order;
        }
        let sources = |at: usize| {
            let earlier = &order[..at];
            self.0[order[at]].iter().filter_map(move |need| need.source(earlier))
        };
        let mut dependent = vec![true; order.len()];
        for at in 1..target {
            dependent[at] = sources(at).any(|source| dependent[source]);
        }
        let mut hoisted = vec![false; order.len()];
        for need in needs {
            if let Some(at) = (1..target).rfind(|&at| !dependent[at] && need.takes(order[at])) {
                hoisted[at] = true;
            }
        }
        for at in (1..target).rev() {
            if hoisted[at] {
                sources(at).for_each(|source| hoisted[source] = true);
            }
        }
        let (before, after): (Vec<_>, Vec<_>) = (0..order.len()).partition(|&at| hoisted[at]);
        before.into_iter().chain(after).map(|at| order[at]).collect()
    }
}

/// What two orders of the same operations have in common.
pub(super) fn members(order: &[usize]) -> Vec<usize> {
    let mut members = order.to_vec();
    members.sort_unstable();
    members
}
