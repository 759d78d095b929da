//! What a specification allows in place of a recorded response.

use std::collections::BTreeSet;
use std::path::Path;

use httpmut_recording::{self as recording, Exchange, Request};
use serde_json::{Map, Value, json};

use crate::api::Kind;
use crate::openapi::schema::{Branches, Schema};
use crate::openapi::{Document, body_of};
use crate::record::Generator;
use crate::recorded::Router;

pub struct Specification {
    document: Document,
    router: Router,
    operations: Vec<Responses>,
}

/// The responses of one operation.
struct Responses {
    /// Such as `GET /pets/{id}`.
    route: String,
    /// Each status as it is written, with the part of its definition that has the body's schema.
    bodies: Vec<(String, Value)>,
    /// The keys that a successful body may have, or that the elements of such a list may.
    keys: BTreeSet<String>,
}

/// What may stand at one place of a body.
#[derive(Debug, Default)]
pub struct Allowed {
    pub is_nullable: bool,
    pub is_optional: bool,
    /// Whether the object around the place requires any property. If not, that may only be unsaid.
    pub has_required_neighbours: bool,
    pub may_be_empty: bool,
    /// The strings of an enum.
    pub words: Vec<String>,
    pub format: Option<String>,
    pub has_maximum: bool,
    /// A value of each type, if there are several.
    pub alternatives: Vec<Value>,
}

impl Specification {
    /// The error names the cause, and not the file.
    pub fn load(path: &Path) -> Result<Self, String> {
        let document = Document::load(path)?;
        let (api, definitions) = document.unconnected_api()?;
        let mut operations = Vec::new();
        for (operation, definition) in api.operations.iter().zip(definitions) {
            let route = operation.route();
            let responses = Responses::of(&document, route.clone(), definition);
            operations.push(responses.map_err(|cause| format!("{route}: {cause}"))?);
        }
        Ok(Self { router: Router::new(&api), operations, document })
    }

    /// The number of the operation that `exchange` answers. Where the request is not known, that is the one
    /// whose body has the fewest keys beside those of the exchange's.
    pub fn operation_of(&self, exchange: &Exchange) -> Option<usize> {
        if exchange.recorded_request().is_some_and(|request| !request.method.is_empty()) {
            return self.router.route(exchange).map(|(operation, _)| operation);
        }
        let mut body = exchange.body()?.roots().next()?;
        if body.is(recording::Kind::Array) {
            body = body.children().next()?;
        }
        let keys = Vec::from_iter(body.children().map(|property| property.key()));
        let fits = |(_, own): &(usize, &Responses)| {
            !keys.is_empty() && keys.iter().all(|key| own.keys.contains(&**key))
        };
        let fitting = self.operations.iter().enumerate().filter(fits);
        let (best, own) = fitting.clone().min_by_key(|(_, own)| own.keys.len())?;
        let mut rivals = fitting.filter(|(_, other)| other.keys.len() == own.keys.len());
        rivals.all(|(_, other)| other.keys == own.keys).then_some(best)
    }

    /// The path of the operation that `request` calls, such as `/pets/{id}`.
    pub fn path_of(&self, request: &Request) -> Option<&str> {
        let (operation, _) = self.router.route_request(request)?;
        self.route(operation).split_once(' ').map(|(_, path)| path)
    }

    pub fn operation_count(&self) -> usize {
        self.operations.len()
    }

    /// A hash of the contents of all the specification's files.
    pub fn digest(&self) -> u64 {
        self.document.digest()
    }

    pub fn route(&self, operation: usize) -> &str {
        &self.operations[operation].route
    }

    /// The statuses that the operation lists by number, each with a body unless it is to have none.
    pub fn statuses(&self, operation: usize) -> Vec<(u16, Option<Value>)> {
        let with_body = |(status, body): &(String, Value)| {
            let example = body.get("example").cloned();
            let made = || self.filled(body.get("schema")?).ok();
            Some((status.parse().ok()?, example.or_else(made)))
        };
        self.operations[operation].bodies.iter().filter_map(with_body).collect()
    }

    /// What the operation's response with `status` may have at `path`, in which none stands for an element
    /// of a list. None if the specification doesn't describe that place.
    pub fn allowed(
        &self,
        operation: usize,
        status: u16,
        path: &[Option<String>],
    ) -> Option<Allowed> {
        let bodies = &self.operations[operation].bodies;
        let names = [status.to_string(), format!("{}XX", status / 100), "default".to_owned()];
        let with_name =
            |name: &String| bodies.iter().find(|(own, _)| own.eq_ignore_ascii_case(name));
        let mut declarations = vec![names.iter().find_map(with_name)?.1.get("schema")?];
        let mut allowed = Allowed::default();
        for step in path {
            let schema = Schema::new(&self.document, &declarations, Branches::All).ok()?;
            let property = step
                .as_ref()
                .and_then(|key| schema.properties().into_iter().find(|(name, _)| name == key));
            let required = schema.required();
            allowed.is_optional =
                property.as_ref().is_some_and(|(name, _)| !required.contains(name));
            allowed.has_required_neighbours = !required.is_empty();
            declarations = match (step, property) {
                (None, _) => schema.items(),
                (_, Some((_, declarations))) => declarations,
                _ => schema.every("additionalProperties").filter(|it| it.is_object()).collect(),
            };
        }
        let schema = Schema::new(&self.document, &declarations, Branches::All).ok()?;
        let list = |keyword| schema.every(keyword).filter_map(Value::as_array).flatten();
        let branches = || list("oneOf").chain(list("anyOf"));
        let has_null = list("type").chain(branches().map(|it| &it["type"])).any(|it| it == "null");
        let of_types = Vec::from_iter(list("type").map(|name| json!({ "type": name })));
        let alternatives = of_types.iter().chain(branches()).filter_map(|it| self.filled(it).ok());
        (!declarations.is_empty()).then(|| Allowed {
            is_nullable: has_null || schema.is("nullable") || schema.is("x-nullable"),
            may_be_empty: schema.every("minItems").all(|least| least == 0),
            words: list("enum").filter_map(Value::as_str).map(String::from).collect(),
            format: schema.get("format").and_then(Value::as_str).map(String::from),
            has_maximum: schema.get("maximum").is_some(),
            alternatives: alternatives.filter(|value| !value.is_null()).collect(),
            ..allowed
        })
    }

    /// A value for the schema. An object has its optional properties too.
    fn filled(&self, declaration: &Value) -> Result<Value, String> {
        let mut generator = Generator::new(&self.document, 0);
        let schema = Schema::new(&self.document, &[declaration], Branches::First)?;
        if schema.properties().is_empty() {
            return generator.value("", &[declaration]);
        }
        let mut object = Map::new();
        for (name, declarations) in schema.properties() {
            object.insert(name.to_owned(), generator.value(name, &declarations)?);
        }
        Ok(object.into())
    }
}

impl Responses {
    fn of(document: &Document, route: String, definition: &Value) -> Result<Self, String> {
        let (mut bodies, mut keys) = (Vec::new(), BTreeSet::new());
        let all = definition["responses"].as_object().into_iter().flatten();
        for (status, response) in all.filter(|(status, _)| !status.starts_with("x-")) {
            let body = body_of(document.resolve(response)?);
            let mut schema =
                Schema::new(document, &Vec::from_iter(body.get("schema")), Branches::All)?;
            if schema.kind() == Kind::List {
                schema = Schema::new(document, &schema.items(), Branches::All)?;
            }
            if status.starts_with('2') {
                keys.extend(schema.properties().into_iter().map(|(name, _)| name.to_owned()));
            }
            bodies.push((status.clone(), body.clone()));
        }
        Ok(Self { route, bodies, keys })
    }
}
