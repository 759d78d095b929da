//! What the page unpacks when an endpoint is opened: its responses, and its fields' mutants.

use serde::Serialize;

use super::atlas::{Address, Atlas, Recording};
use crate::mask;
use crate::model::{MutantNo, Status, TargetNo};
use crate::mutation::{Kind, MutantId, in_words};
use crate::report::outline::Child;
use crate::report::wording::{self, clipped};

#[derive(Serialize)]
pub(super) struct Detail {
    responses: Vec<Response>,
    /// By field.
    mutants: Vec<Vec<Mutant>>,
}

#[derive(Serialize)]
struct Response {
    file: String,
    exchange: u32,
    request: String,
    status: Option<u16>,
    played: bool,
    /// The values of earlier responses that its request carries.
    takes: Vec<Link>,
    nodes: Vec<Node>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Node {
    Place {
        field: usize,
        /// JSON, or a container's opening bracket.
        value: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        nodes: Vec<Node>,
        /// The later requests that carry the value.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        feeds: Vec<Link>,
    },
    /// So many elements are left out.
    Gap(usize),
}

#[derive(Serialize)]
struct Link {
    /// The response at the other end.
    at: Address,
    /// The field that has the value, and its path there.
    field: usize,
    path: String,
    usage: String,
}

#[derive(Serialize)]
struct Mutant {
    id: MutantId,
    operator: String,
    /// What the operator does.
    words: &'static str,
    status: Status,
    response: usize,
    indices: Vec<u32>,
    line: u32,
    column: u32,
    before: String,
    /// None if it is removed.
    after: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pooled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tests: Vec<String>,
}

pub(super) fn of(atlas: &Atlas, endpoint: usize) -> Detail {
    let (index, endpoint) = (atlas.results.verdicts.index, &atlas.endpoints[endpoint]);
    let mut mutants: Vec<_> = endpoint.fields.iter().map(|_| Vec::new()).collect();
    for number in &endpoint.mutants {
        mutants[atlas.fields[&index.place(*number).field].1].push(mutant(atlas, *number));
    }
    let responses = endpoint.responses.iter().map(|it| response(atlas, it.0, it.1)).collect();
    Detail { responses, mutants }
}

fn mutant(atlas: &Atlas, number: MutantNo) -> Mutant {
    let (verdicts, row) = (atlas.results.verdicts, atlas.results.row(number));
    let location =
        atlas.location_of(number).expect("the page has the field of every mutant that it shows");
    Mutant {
        id: row.id,
        words: in_words(&row.operator).unwrap_or("your own operator"),
        status: verdicts.status(number),
        response: location.response,
        indices: location.indices,
        column: row.column,
        line: row.line,
        before: clipped(row.before.get()).into_owned(),
        after: (!row.removed).then(|| clipped(row.after.get()).into_owned()),
        operator: row.operator,
        pooled: verdicts.is_pooled(number),
        reason: wording::reason(verdicts, number),
        tests: wording::killers(verdicts, number),
    }
}

fn response(atlas: &Atlas, target: TargetNo, at: u32) -> Response {
    let (recording, verdicts) = (&atlas.recordings[&target], atlas.results.verdicts);
    let source = recording.outline.target;
    let exchange = &source.exchanges()[at as usize];
    let taken = recording.links.iter().filter(|link| link.exchange == at);
    let origin = |it: &crate::links::Link| source.places()[it.place as usize].exchange;
    Response {
        file: source.path().to_string_lossy().into_owned(),
        exchange: at,
        request: mask::text(exchange.request()).into_owned(),
        status: exchange.status(),
        played: ![None, Some(at)].iter().any(|it| verdicts.unreached.contains(&(target, *it))),
        takes: taken.map(|it| link(atlas, recording, it, origin(it))).collect(),
        nodes: recording.outline.tops(at).map(|place| node(atlas, recording, place)).collect(),
    }
}

fn link(atlas: &Atlas, recording: &Recording, link: &crate::links::Link, to: u32) -> Link {
    let target = recording.outline.target;
    Link {
        at: recording.responses[to as usize],
        field: atlas.fields[&target.places()[link.place as usize].field].1,
        path: mask::text(&target.place_path(link.place)).into_owned(),
        usage: mask::text(&link.usage.to_string()).into_owned(),
    }
}

fn node(atlas: &Atlas, recording: &Recording, at: u32) -> Node {
    let outline = &recording.outline;
    let place = &outline.target.places()[at as usize];
    let child = |child| match child {
        Child::Place(child) => node(atlas, recording, child),
        Child::Gap(length) => Node::Gap(length),
    };
    let links = &recording.links[recording.links.partition_point(|link| link.place < at)..];
    let links = links.iter().take_while(|link| link.place == at);
    Node::Place {
        field: atlas.fields[&place.field].1,
        value: match place.kind {
            Kind::Array => "[".into(),
            Kind::Object => "{".into(),
            _ => clipped(&outline.leaf(at).0).into_owned(),
        },
        nodes: outline.children(at).into_iter().map(child).collect(),
        feeds: links.map(|it| link(atlas, recording, it, it.exchange)).collect(),
    }
}
