//! An API as the planner sees it: operations, their inputs, and the responses that can feed them.

use std::fmt;
use std::rc::Rc;

use httpmut_carried::{Route, Slot, names};
use serde_json::Value;

pub struct Api {
    pub(super) operations: Vec<Operation>,
    /// Paths under which the servers mount the operations, such as `/v1`. The first is the default.
    pub(super) prefixes: Vec<String>,
}

pub(super) struct Operation {
    /// The `operationId`, or else `POST /path`.
    pub(super) name: String,
    pub(super) method: String,
    /// With `{name}` for each path input.
    pub(super) path: String,
    /// The path of the operation's own server, if it has one in place of [`Api::prefixes`].
    pub(super) prefix: Option<String>,
    pub(super) inputs: Vec<Input>,
    /// The media type of the request body, if one is sent.
    pub(super) sends: Option<String>,
    /// The media type to ask for.
    pub(super) accepts: Option<String>,
    /// As documented: `200`, `4XX` or `default`.
    pub(super) statuses: Vec<String>,
}

pub(super) struct Input {
    /// Unique in its operation. A nested property is spelt `owner.id`.
    pub(super) name: String,
    pub(super) slot: Slot,
    /// An optional input is sent only when a factory or an earlier response has a value for it.
    pub(super) required: bool,
    pub(super) kind: Kind,
    /// What joins a list's elements outside a JSON body. Without it, the name is repeated.
    pub(super) separator: Option<char>,
    pub(super) style: Style,
    /// What a value is generated from.
    pub(super) schema: Value,
    /// The [`names::key`]s by which a factory may name it, most exact first.
    pub(super) aliases: Vec<String>,
    /// One for each operation that can produce it, most promising first.
    pub(super) feeds: Vec<Feed>,
}

/// How a parameter's value is spelt.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Style {
    /// OpenAPI's `simple` or `form`, whichever the parameter's place has by default.
    #[default]
    Plain,
    /// `.value` in a path.
    Label,
    /// `;name=value` in a path.
    Matrix,
    /// `name[key]=value` in a query.
    DeepObject,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    Number,
    Boolean,
    List,
    Object,
    Unknown,
}

#[derive(Clone)]
pub(super) struct Feed {
    /// An index into [`Api::operations`].
    pub(super) producer: usize,
    pub(super) output: Rc<Output>,
}

/// Where an exchange holds a value that a later request can use.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Output {
    Body(Route),
    Header(String),
    /// A segment of the URL that is another output, counted from the end.
    Segment(Box<Output>, usize),
    /// What the request itself carried.
    Sent(Slot),
    Literal(Value),
    /// Several, joined as text.
    Joined(Vec<Output>),
}

impl Api {
    /// The operation that a user means by `name`; the error suggests another.
    pub fn find(&self, name: &str) -> Result<usize, String> {
        let spelt =
            name.trim().split_once(' ').map(|(verb, path)| (verb.to_uppercase(), path.trim()));
        let by_route = |operation: &Operation| {
            spelt.as_ref().is_some_and(|(verb, path)| {
                let unprefixed = self.prefixes.iter().filter_map(|p| path.strip_prefix(p.as_str()));
                let mut paths = std::iter::once(*path).chain(unprefixed);
                *verb == operation.method && paths.any(|path| shape(path) == shape(&operation.path))
            })
        };
        let all = || self.operations.iter();
        let found = all().position(|operation| operation.name == name || operation.route() == name);
        found.or_else(|| all().position(by_route)).ok_or_else(|| {
            let closeness = |known: &String| strsim::normalized_damerau_levenshtein(known, name);
            let nearest = all()
                .flat_map(|operation| [operation.name.clone(), operation.route()])
                .max_by(|a, b| closeness(a).total_cmp(&closeness(b)));
            format!(
                "no operation is named `{name}`; the nearest is `{}`. Give an operationId, or a \
                 method and a path as in \"POST /pets\"",
                nearest.unwrap_or_default()
            )
        })
    }

    pub fn operation_count(&self) -> usize {
        self.operations.len()
    }
}

/// A path without the names of its parameters.
fn shape(path: &str) -> Vec<&str> {
    path.split('/').map(|part| if names::is_parameter(part) { "{}" } else { part }).collect()
}

impl Operation {
    pub(super) fn route(&self) -> String {
        format!("{} {}", self.method, self.path)
    }

    pub(super) fn writes(&self) -> bool {
        !matches!(self.method.as_str(), "GET" | "HEAD")
    }

    /// Adds an input, naming it by its place as well if its name is taken.
    pub(super) fn add(&mut self, mut input: Input) {
        while self.inputs.iter().any(|other| other.name == input.name) {
            input.name = format!("{}.{}", input.slot.part(), input.name);
        }
        self.inputs.push(input);
    }
}

impl Input {
    pub(super) fn new(slot: Slot, required: bool, kind: Kind, schema: Value) -> Self {
        let name = match &slot {
            Slot::Body(route) if route.keys().next().is_none() => "body".to_owned(),
            Slot::Body(route) => route.keys().collect::<Vec<_>>().join("."),
            other => other.leaf().to_owned(),
        };
        let aliases = vec![names::key(&name), names::key(slot.leaf())];
        Self {
            name,
            slot,
            required,
            kind,
            separator: None,
            style: Style::Plain,
            schema,
            aliases,
            feeds: Vec::new(),
        }
    }

    /// Adds a feed, unless its producer has one already.
    pub(super) fn feed(&mut self, producer: usize, output: Output) {
        if self.feeds.iter().all(|feed| feed.producer != producer) {
            self.feeds.push(Feed { producer, output: Rc::new(output) });
        }
    }

    pub(super) fn output_of(&self, producer: usize) -> Option<&Output> {
        self.feeds.iter().find(|feed| feed.producer == producer).map(|feed| &*feed.output)
    }
}

impl Kind {
    pub(super) fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Unknown,
            Value::Bool(_) => Self::Boolean,
            Value::Number(_) => Self::Number,
            Value::String(_) => Self::Text,
            Value::Array(_) => Self::List,
            Value::Object(_) => Self::Object,
        }
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Body(route) if route.0.is_empty() => f.write_str("the body"),
            Self::Body(route) => route.fmt(f),
            Self::Header(name) => write!(f, "header {name}"),
            Self::Segment(url, _) => write!(f, "a segment of {url}"),
            Self::Sent(slot) => write!(f, "its own {} input {}", slot.part(), slot.leaf()),
            Self::Literal(value) => value.fmt(f),
            Self::Joined(parts) => {
                f.write_str(&parts.iter().map(Self::to_string).collect::<Vec<_>>().join(" + "))
            }
        }
    }
}
