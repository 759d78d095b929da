//! A recording's responses as trees to show: credentials masked, and long lists cut short.

use std::borrow::Cow;
use std::iter::successors;
use std::ops::Range;

use crate::mask;
use crate::model::Scope;
use crate::mutation::{Kind, Part, RecordingTarget};
use crate::recording::Spot;
use crate::recording::syntax::render::compact;

/// How many elements a list keeps at its start.
const FIRST_ELEMENTS: usize = 2;

pub(super) struct Outline<'a> {
    pub target: &'a RecordingTarget,
    scope: &'a Scope,
    /// The places, in order, that must not be cut. None if nothing is.
    kept: Option<Vec<u32>>,
}

pub(super) enum Child {
    Place(u32),
    /// So many elements are left out.
    Gap(usize),
}

impl<'a> Outline<'a> {
    pub(super) fn new(
        target: &'a RecordingTarget,
        scope: &'a Scope,
        mut kept: Option<Vec<u32>>,
    ) -> Self {
        kept.iter_mut().for_each(|places| places.sort_unstable());
        Self { target, scope, kept }
    }

    fn siblings(&self, run: Range<u32>) -> impl Iterator<Item = u32> {
        let within = move |place: u32| (place < run.end).then_some(place);
        successors(within(run.start), move |at| within(self.target.places()[*at as usize].end))
    }

    /// The status, the headers and the body's roots.
    pub(super) fn tops(&self, exchange: u32) -> impl Iterator<Item = u32> {
        let start = |it: u32| self.target.places().partition_point(|place| place.exchange < it);
        self.siblings(start(exchange) as u32..start(exchange + 1) as u32)
            .filter(|place| self.shows(*place))
    }

    /// A header that has no mutants because the client doesn't read it is left out.
    pub(super) fn shows(&self, place: u32) -> bool {
        let is_unread = |name: &str| {
            self.target.rules().needs_reader(name)
                && !self.scope.headers.iter().any(|read| read == name)
        };
        self.target.places()[place as usize].part != Part::Header
            || self.scope.only.is_some()
            || !is_unread(&self.target.key(place))
    }

    pub(super) fn children(&self, place: u32) -> Vec<Child> {
        let places = self.target.places();
        let parent = &places[place as usize];
        let kept = self.kept.as_ref().filter(|_| parent.kind == Kind::Array);
        let mut children = Vec::new();
        for (position, child) in self.siblings(place + 1..parent.end).enumerate() {
            let holds_one = |kept: &Vec<u32>| {
                let next = kept.get(kept.partition_point(|it| *it < child));
                next.is_some_and(|it| *it < places[child as usize].end)
            };
            match children.last_mut() {
                _ if position < FIRST_ELEMENTS || kept.is_none_or(holds_one) => {
                    children.push(Child::Place(child));
                }
                Some(Child::Gap(length)) => *length += 1,
                _ => children.push(Child::Gap(1)),
            }
        }
        children
    }

    pub(super) fn key(&self, place: u32) -> String {
        mask::text(&self.target.key(place)).into_owned()
    }

    /// What is not a container, as JSON. The flag says whether anything in it was masked.
    pub(super) fn leaf(&self, at: u32) -> (String, bool) {
        let place = &self.target.places()[at as usize];
        let exchange = self.target.exchange_at(at);
        let json = match place.spot() {
            Spot::Status => return (exchange.status().unwrap_or_default().to_string(), false),
            Spot::Header(at) => serde_json::json!(exchange.headers()[at].value).to_string(),
            Spot::Value(at) => {
                exchange.body().map(|body| compact(body.value(at))).unwrap_or_default()
            }
        };
        match mask::value(self.target, at, &json) {
            Cow::Owned(masked) => (masked, true),
            Cow::Borrowed(_) => (json, false),
        }
    }
}
