//! Plans the sequences of requests that lead to each target. Pure: no clock and no network.

mod depth;
mod graph;
mod search;
#[cfg(test)]
mod tests;

use depth::Depth;
use graph::{Graph, Need};

use super::api::{Api, Input, Operation};
use super::factory::Factories;

/// What to plan.
pub struct Goal {
    /// Indices of operations.
    pub targets: Vec<usize>,
    /// The most requests in a sequence; the suggested depth if absent.
    pub depth: Option<usize>,
    /// The most sequences for one target.
    pub cap: usize,
    /// Whether an operation that writes may feed another.
    pub writes: bool,
}

pub struct Plan {
    pub(super) depth: usize,
    pub(super) suggested: Depth,
    pub(super) cap: usize,
    /// The targets that may have more sequences than are listed.
    pub(super) capped: Vec<usize>,
    /// Those of one target are together.
    pub sequences: Vec<Sequence>,
}

/// Requests in order. The last is the target.
pub struct Sequence {
    pub(super) steps: Vec<Step>,
}

pub(super) struct Step {
    pub(super) operation: usize,
    /// For each input of the operation, where it comes from, unless it is left out.
    sources: Vec<Option<Source>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(tag = "from", content = "step", rename_all = "lowercase")]
pub(super) enum Source {
    Factory,
    Generated,
    /// The response to this step, counted from 0.
    Step(usize),
}

impl Plan {
    pub fn new(api: &Api, factories: &Factories, goal: &Goal) -> Self {
        let defaults: Vec<Vec<Option<Source>>> = (api.operations.iter())
            .map(|operation| operation.inputs.iter().map(|input| unfed(input, factories)).collect())
            .collect();
        let needs =
            |(operation, defaults): (&Operation, &Vec<_>)| needs(api, operation, defaults, goal);
        let graph = Graph(api.operations.iter().zip(&defaults).map(needs).collect());
        let suggested = depth::suggest(&graph, &goal.targets);
        let depth = goal.depth.unwrap_or(suggested.requests);
        let mut plan =
            Self { depth, suggested, cap: goal.cap, capped: Vec::new(), sequences: Vec::new() };
        for &target in &goal.targets {
            let found = search::search(&graph, target, depth, goal.cap);
            if !found.complete {
                plan.capped.push(target);
            }
            plan.sequences.extend(found.orders.iter().map(|order| bind(&graph, &defaults, order)));
        }
        plan
    }
}

/// Where an input comes from when no step feeds it.
fn unfed(input: &Input, factories: &Factories) -> Option<Source> {
    match factories.supplies(input) {
        true => Some(Source::Factory),
        false => input.required.then_some(Source::Generated),
    }
}

fn needs(api: &Api, operation: &Operation, defaults: &[Option<Source>], goal: &Goal) -> Vec<Need> {
    let need = |(index, input): (usize, &Input)| {
        let producers = input.feeds.iter().map(|feed| feed.producer);
        let allowed =
            producers.filter(|&producer| goal.writes || !api.operations[producer].writes());
        Need::new(index, allowed.collect())
    };
    // Backwards, as sequences grow: a path's last parameter is its most specific, and the request
    // that produces it tends to need the others.
    let mut needs: Vec<Need> = operation.inputs.iter().enumerate().rev().map(need).collect();
    needs
        .retain(|need| !need.producers.is_empty() && defaults[need.input] != Some(Source::Factory));
    needs.sort_by_key(|need| !operation.inputs[need.input].required);
    needs
}

fn bind(graph: &Graph, defaults: &[Vec<Option<Source>>], order: &[usize]) -> Sequence {
    let step = |(at, &operation): (usize, &usize)| {
        let mut sources = defaults[operation].clone();
        for need in &graph.0[operation] {
            if let Some(source) = need.source(&order[..at]) {
                sources[need.input] = Some(Source::Step(source));
            }
        }
        Step { operation, sources }
    };
    Sequence { steps: order.iter().enumerate().map(step).collect() }
}

impl Sequence {
    pub(super) fn target(&self) -> usize {
        self.steps[self.steps.len() - 1].operation
    }

    pub(super) fn names<'a>(&self, api: &'a Api) -> Vec<&'a str> {
        self.steps.iter().map(|step| api.operations[step.operation].name.as_str()).collect()
    }

    pub fn title(&self, api: &Api) -> String {
        self.names(api).join(", ")
    }

    /// The values that it passes along.
    pub(super) fn edges(&self) -> impl Iterator<Item = Edge> {
        self.steps.iter().flat_map(move |step| {
            step.sources.iter().enumerate().filter_map(move |(input, source)| match source {
                Some(Source::Step(at)) => Some(Edge {
                    consumer: step.operation,
                    input,
                    producer: self.steps[*at].operation,
                }),
                _ => None,
            })
        })
    }
}

/// One operation feeding one input of another, all as indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Edge {
    pub(super) consumer: usize,
    pub(super) input: usize,
    pub(super) producer: usize,
}

impl Step {
    /// The inputs that are sent.
    pub(super) fn inputs<'a>(&'a self, api: &'a Api) -> impl Iterator<Item = (&'a Input, Source)> {
        let inputs = api.operations[self.operation].inputs.iter().zip(&self.sources);
        inputs.filter_map(|(input, source)| Some((input, (*source)?)))
    }
}
