//! One passage of a test through a point, in which an expression from another passage can be looked up.

use rustc_hash::FxHashMap;

use crate::language::{Scalar, Step};
use crate::suggest::snapshot::{Node, Snapshot};

/// The number that an expression has in every passage.
pub(super) type Identity = u64;

pub(super) struct Passage {
    pub snapshot: Snapshot,
    identities: Vec<Identity>,
    positions: FxHashMap<Identity, usize>,
    children: Vec<Vec<usize>>,
}

/// What an expression gives in one passage.
#[derive(Clone, Copy)]
pub(super) struct Held<'a> {
    passage: &'a Passage,
    pub node: usize,
}

impl Passage {
    pub(super) fn new(snapshot: Snapshot) -> Self {
        let (identities, mut children) =
            (snapshot.identities(), vec![Vec::new(); snapshot.nodes.len()]);
        for (node, Node(parent, ..)) in snapshot.nodes.iter().enumerate() {
            parent.inspect(|parent| children[*parent].push(node));
        }
        let positions = identities.iter().copied().zip(0..).collect();
        Self { snapshot, identities, positions, children }
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Held<'_>> {
        (0..self.identities.len()).map(|node| Held { passage: self, node })
    }

    /// What the expression of `other` gives here.
    pub(super) fn find(&self, other: Held) -> Option<Held<'_>> {
        let node = *self.positions.get(&other.passage.identities[other.node])?;
        Some(Held { passage: self, node })
    }
}

impl<'a> Held<'a> {
    fn own(self) -> &'a Node {
        &self.passage.snapshot.nodes[self.node]
    }

    pub(super) fn step(self) -> &'a Step {
        &self.own().1
    }

    pub(super) fn steps(self) -> Vec<Step> {
        self.passage.snapshot.steps(self.node)
    }

    pub(super) fn scalar(self) -> Option<&'a Scalar> {
        self.own().2.as_ref()
    }

    pub(super) fn parent(self) -> Option<Self> {
        self.own().0.map(|node| Self { node, ..self })
    }

    /// The name of the variable with which the expression starts.
    pub(super) fn variable(self) -> &'a str {
        self.parent().map_or_else(|| self.step().name().unwrap_or_default(), Self::variable)
    }

    pub(super) fn children(self) -> impl Iterator<Item = Self> {
        self.passage.children[self.node].iter().map(move |&node| Self { node, ..self })
    }

    pub(super) fn length(self) -> Option<Self> {
        self.children().find(|child| *child.step() == Step::Length)
    }

    /// The keys of a dictionary, in alphabetical order.
    pub(super) fn keys(self) -> Vec<&'a str> {
        let keyed = self.children().map(Self::step).filter(|step| matches!(step, Step::Key(_)));
        let mut keys = Vec::from_iter(keyed.filter_map(Step::name));
        keys.sort_unstable();
        keys
    }

    /// The elements of a list, if all are scalars and the watcher has seen all.
    pub(super) fn elements(self) -> Option<Vec<Scalar>> {
        let elements = self.children().filter(|child| matches!(child.step(), Step::Index(_)));
        let elements: Vec<_> = elements.map(|it| it.scalar().cloned()).collect::<Option<_>>()?;
        (*self.length()?.scalar()? == Scalar::Number(elements.len().to_string()))
            .then_some(elements)
    }

    /// Whether the two have the same scalar, or the same keys.
    pub(super) fn is_like(self, other: Held) -> bool {
        self.scalar() == other.scalar() && self.keys() == other.keys()
    }
}
