//! What a test's variables held at one point, as a watcher has noted it.
//! `docs/agent.md` describes the note.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Deserialize;

use crate::language::{Assertion, Expected, PointNo, Scalar, Step};
use crate::model::TestName;

#[derive(Clone, Deserialize)]
pub(super) struct Snapshot {
    file: usize,
    point: usize,
    pub test: Option<TestName>,
    pub nodes: Vec<Node>,
}

/// The position of an earlier node, the step from there, and the scalar that the step leads to.
#[derive(Clone, Deserialize)]
pub(super) struct Node(pub Option<usize>, pub Step, pub Option<Scalar>);

impl Snapshot {
    /// None for a note that was cut short.
    pub(super) fn parse(note: &str) -> Option<Self> {
        let snapshot: Self = serde_json::from_str(note).ok()?;
        let mut nodes = snapshot.nodes.iter().enumerate();
        nodes.all(|(own, Node(parent, ..))| *parent < Some(own)).then_some(snapshot)
    }

    /// A snapshot that names no test may be any test's.
    pub(super) fn is_of(&self, test: &TestName) -> bool {
        self.test.as_ref().is_none_or(|own| own == test)
    }

    pub(super) fn at(&self) -> PointNo {
        PointNo { file: self.file, point: self.point }
    }

    /// For each node, a number that its expression has in every snapshot.
    pub(super) fn identities(&self) -> Vec<u64> {
        let mut identities = Vec::with_capacity(self.nodes.len());
        for Node(parent, step, _) in &self.nodes {
            identities.push(FxBuildHasher.hash_one((parent.map(|at| identities[at]), step)));
        }
        identities
    }

    /// The nodes from a variable down to `node`.
    fn path(&self, node: usize) -> Vec<usize> {
        let mut path: Vec<_> = std::iter::successors(Some(node), |at| self.nodes[*at].0).collect();
        path.reverse();
        path
    }

    pub(super) fn steps(&self, node: usize) -> Vec<Step> {
        self.path(node).into_iter().map(|node| self.nodes[node].1.clone()).collect()
    }
}

/// What the variables at one point hold when no response is changed.
pub(super) struct Unmutated {
    first: Snapshot,
    identities: Vec<u64>,
    /// Whether each node had the same scalar every time that the point was passed.
    is_steady: Vec<bool>,
    /// The tests that pass the point. There are none if the runner doesn't name its tests.
    pub tests: BTreeSet<TestName>,
}

impl Unmutated {
    pub(super) fn new(first: Snapshot) -> Self {
        Self {
            identities: first.identities(),
            is_steady: first.nodes.iter().map(|Node(.., value)| value.is_some()).collect(),
            tests: first.test.iter().cloned().collect(),
            first,
        }
    }

    pub(super) fn add(&mut self, another: &Snapshot) {
        for (node, _) in self.changes(another) {
            self.is_steady[node] = false;
        }
        self.tests.extend(another.test.clone());
    }

    pub(super) fn is_passed_by(&self, test: &TestName) -> bool {
        self.tests.is_empty() || self.tests.contains(test)
    }

    /// The steady nodes that have another scalar in `other`, or none, with what they have there.
    pub(super) fn changes(&self, other: &Snapshot) -> Vec<(usize, Option<Scalar>)> {
        let values = other.nodes.iter().map(|Node(.., value)| value.as_ref());
        let values: FxHashMap<_, _> = other.identities().into_iter().zip(values).collect();
        let change = |node: usize| {
            let value = values.get(&self.identities[node]).copied().flatten();
            (value != self.first.nodes[node].2.as_ref()).then(|| (node, value.cloned()))
        };
        (0..self.is_steady.len()).filter(|node| self.is_steady[*node]).filter_map(change).collect()
    }

    /// Each scalar of the first snapshot with the step that leads to it, and whether it is steady.
    pub(super) fn scalars(&self) -> impl Iterator<Item = (&Step, &Scalar, bool)> {
        let nodes = self.first.nodes.iter().zip(&self.is_steady);
        nodes.filter_map(|(Node(_, step, value), is_steady)| {
            Some((step, value.as_ref()?, *is_steady))
        })
    }

    /// The nodes from a variable down to `node`.
    pub(super) fn path(&self, node: usize) -> Vec<usize> {
        self.first.path(node)
    }

    /// The variables that hold a scalar which is not steady.
    pub(super) fn unsteady_variables(&self) -> impl Iterator<Item = &str> {
        let nodes = &self.first.nodes;
        let unsteady =
            (0..nodes.len()).filter(|node| nodes[*node].2.is_some() && !self.is_steady[*node]);
        unsteady.filter_map(|node| nodes[self.path(node)[0]].1.name())
    }

    /// `node` must be steady.
    pub(super) fn scalar(&self, node: usize) -> &Scalar {
        self.first.nodes[node].2.as_ref().expect("a steady node has a scalar")
    }

    /// `node` must be steady.
    pub(super) fn assertion(&self, node: usize) -> Assertion {
        let expected = Expected::Value(self.scalar(node).clone());
        Assertion { at: self.first.at(), node, steps: self.first.steps(node), expected }
    }

    /// The keys of the dictionary that holds `node`. There are none if something else holds it.
    pub(super) fn keys_beside(&self, node: usize) -> BTreeSet<&str> {
        let nodes = &self.first.nodes;
        let keys = nodes.iter().filter_map(|Node(parent, step, _)| match step {
            Step::Key(key) if *parent == nodes[node].0 => Some(key.as_str()),
            _ => None,
        });
        keys.collect()
    }
}
