//! Which operations, documented statuses and links of a specification the recordings have.

use std::collections::{BTreeMap, BTreeSet};

use httpmut_carried::{Sent, text};
use httpmut_recording::{Exchange, Recording};
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

use super::router::Router;
use crate::answer::Answer;
use crate::api::Api;
use crate::plan::{Edge, Plan, Sequence};

/// How many things of one kind there are, and those that no recording has.
pub(crate) struct Tally<T> {
    pub(crate) total: usize,
    pub(crate) missing: Vec<T>,
}

impl<T> Tally<T> {
    fn new(all: impl Iterator<Item = T>, is_recorded: impl Fn(&T) -> bool) -> Self {
        let mut total = 0;
        let missing = all.inspect(|_| total += 1).filter(|item| !is_recorded(item)).collect();
        Self { total, missing }
    }
}

pub struct Coverage {
    pub(crate) operations: Tally<usize>,
    pub(crate) statuses: Tally<(usize, String)>,
    pub(crate) links: Tally<Edge>,
    /// Recorded endpoints that are no operation of the specification.
    pub(crate) undocumented: BTreeSet<String>,
    /// The statuses recorded for each operation.
    answered: BTreeMap<usize, BTreeSet<u16>>,
    /// The links of each recording.
    passed: Vec<FxHashSet<Edge>>,
}

impl Coverage {
    /// Of the operations that `plan` has. Their links count even where a cap or the depth left
    /// them out of it.
    pub fn new(api: &Api, plan: &Plan, recordings: &[&Recording]) -> Self {
        let router = Router::new(api);
        let mut answered: BTreeMap<usize, BTreeSet<u16>> = BTreeMap::new();
        let mut undocumented = BTreeSet::new();
        let mut passed = Vec::new();
        for recording in recordings {
            let mut calls = Vec::new();
            for exchange in recording.exchanges().iter().filter(|e| e.recorded_request().is_some())
            {
                match router.route(exchange) {
                    Some((operation, sent)) => {
                        answered.entry(operation).or_default().extend(exchange.status());
                        calls.push((exchange, operation, sent));
                    }
                    None => _ = undocumented.insert(exchange.endpoint().to_owned()),
                }
            }
            passed.push(edges(api, calls));
        }
        let steps = plan.sequences.iter().flat_map(|sequence| &sequence.steps);
        let scope: BTreeSet<usize> = steps.map(|step| step.operation).collect();
        let documented = |&operation: &usize| {
            let statuses =
                api.operations[operation].statuses.iter().filter(|status| *status != "default");
            statuses.map(move |status| (operation, status.clone()))
        };
        let has_status = |(operation, status): &(usize, String)| {
            let start = status.trim_end_matches(['X', 'x']);
            answered
                .get(operation)
                .into_iter()
                .flatten()
                .any(|code| code.to_string().starts_with(start))
        };
        let anywhere: FxHashSet<_> = passed.iter().flatten().collect();
        Self {
            operations: Tally::new(scope.iter().copied(), |operation| {
                answered.contains_key(operation)
            }),
            statuses: Tally::new(scope.iter().flat_map(documented), has_status),
            links: Tally::new(scope.iter().flat_map(|&to| edges_into(api, to)), |edge| {
                anywhere.contains(edge)
            }),
            undocumented,
            answered,
            passed,
        }
    }

    /// Whether one recording has all the sequence's links, and some has its target succeeding.
    pub fn has(&self, sequence: &Sequence) -> bool {
        let succeeds = self
            .answered
            .get(&sequence.target())
            .is_some_and(|all| all.range(200..400).next().is_some());
        succeeds
            && self.passed.iter().any(|passed| sequence.edges().all(|edge| passed.contains(&edge)))
    }
}

fn edges_into(api: &Api, consumer: usize) -> impl Iterator<Item = Edge> {
    let inputs = api.operations[consumer].inputs.iter().enumerate();
    inputs.flat_map(move |(input, of)| {
        of.feeds.iter().map(move |feed| Edge { consumer, input, producer: feed.producer })
    })
}

/// The links along which one recording passes a value. The specification says where to look, so
/// even an id of 1 counts.
fn edges(api: &Api, calls: Vec<(&Exchange, usize, Sent)>) -> FxHashSet<Edge> {
    let called: FxHashSet<usize> = calls.iter().map(|(_, operation, _)| *operation).collect();
    let possible = called.iter().flat_map(|&consumer| edges_into(api, consumer));
    let mut offered: FxHashMap<Edge, FxHashSet<String>> = possible
        .filter(|edge| called.contains(&edge.producer))
        .map(|edge| (edge, FxHashSet::default()))
        .collect();
    let mut passed = FxHashSet::default();
    for (exchange, operation, sent) in calls {
        let input = |edge: &Edge| &api.operations[edge.consumer].inputs[edge.input];
        for (edge, values) in offered.iter().filter(|(edge, _)| edge.consumer == operation) {
            if sent
                .read(&input(edge).slot)
                .iter()
                .flat_map(spellings)
                .any(|text| values.contains(&text))
            {
                passed.insert(*edge);
            }
        }
        if offered.keys().any(|edge| edge.producer == operation) {
            let headers =
                exchange.headers().iter().map(|h| (h.name.clone(), h.value.clone())).collect();
            let answer = Answer::new(
                sent,
                headers,
                &exchange.body().map(|body| body.bytes()).unwrap_or_default(),
            );
            for (edge, values) in offered.iter_mut().filter(|(edge, _)| edge.producer == operation)
            {
                let read = input(edge).output_of(operation).map(|output| answer.read(output));
                values.extend(read.iter().flatten().map(text));
            }
        }
    }
    passed
}

/// A sent value as text, and its elements if it is a list.
fn spellings(value: &Value) -> Vec<String> {
    let whole = text(value);
    let mut all: Vec<_> = match value {
        Value::Array(elements) => elements.iter().map(text).collect(),
        _ => whole.split(',').map(str::to_owned).collect(),
    };
    all.push(whole);
    all
}
