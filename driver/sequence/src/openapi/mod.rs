//! Reads a Swagger 2 or OpenAPI 3 specification as an [`Api`].

mod declared;
mod document;
mod identifiers;
mod inputs;
mod matching;
mod narrowing;
mod outputs;
pub(super) mod schema;

pub use document::Document;
use serde_json::Value;

use super::api::{Api, Operation};

const METHODS: [&str; 9] =
    ["get", "put", "post", "delete", "options", "head", "patch", "trace", "query"];

impl Document {
    /// The API, and warnings about what had to be left out of it.
    pub fn api(&self) -> Result<(Api, Vec<String>), String> {
        let (mut api, definitions) = self.unconnected_api()?;
        let warnings = declared::connect(self, &definitions, &mut api.operations)?;
        matching::connect(self, &definitions, &mut api.operations)?;
        Ok((api, warnings))
    }

    /// The API without the values that pass between its operations, and the definition of each operation.
    pub(crate) fn unconnected_api(&self) -> Result<(Api, Vec<&Value>), String> {
        let root = self.root();
        if root.get("openapi").or(root.get("swagger")).is_none() {
            return Err(
                "it has no `openapi` or `swagger` field. Give a Swagger 2 or OpenAPI 3 file".into(),
            );
        }
        let mut operations: Vec<Operation> = Vec::new();
        let mut definitions = Vec::new();
        let paths = root["paths"].as_object().into_iter().flatten();
        for (path, item) in paths.filter(|(path, _)| !path.starts_with("x-")) {
            let item = self.resolve(item).map_err(|cause| format!("{path}: {cause}"))?;
            let entries = item.as_object().into_iter().flatten();
            for (method, definition) in entries.filter(|(key, _)| METHODS.contains(&key.as_str())) {
                let route = format!("{} {path}", method.to_uppercase());
                let in_context = |cause| format!("{route}: {cause}");
                let definition = self.resolve(definition).map_err(in_context)?;
                let mut operation =
                    self.operation(method, path, item, definition).map_err(in_context)?;
                if operations.iter().any(|other| other.name == operation.name) {
                    operation.name = route;
                }
                operations.push(operation);
                definitions.push(definition);
            }
        }
        if operations.is_empty() {
            return Err("it has no operation under `paths`".into());
        }
        let base_path = root["basePath"].as_str().map(|path| path.trim_end_matches('/').to_owned());
        let prefixes = server_paths(root).chain(base_path).collect();
        Ok((Api { operations, prefixes }, definitions))
    }

    fn operation(
        &self,
        method: &str,
        path: &str,
        item: &Value,
        definition: &Value,
    ) -> Result<Operation, String> {
        let method = method.to_uppercase();
        let successes = outputs::successes(self, definition)?;
        let content = successes.iter().filter_map(|response| response["content"].as_object());
        let produces = definition.get("produces").unwrap_or(&self.root()["produces"]).as_array();
        let media = (content.flat_map(|content| content.keys().map(String::as_str)))
            .chain(produces.into_iter().flatten().filter_map(Value::as_str));
        let statuses = definition["responses"].as_object().into_iter().flat_map(|all| all.keys());
        let mut operation = Operation {
            name: definition["operationId"]
                .as_str()
                .map_or(format!("{method} {path}"), str::to_owned),
            method,
            path: path.to_owned(),
            prefix: server_paths(definition).chain(server_paths(item)).next(),
            inputs: Vec::new(),
            sends: None,
            accepts: preferred_media(media).map(str::to_owned),
            statuses: statuses.filter(|status| !status.starts_with("x-")).cloned().collect(),
        };
        inputs::read(self, item, definition, &mut operation)?;
        Ok(operation)
    }
}

/// The part of a response's definition that has the schema of its body: under OpenAPI 3, the content of
/// the preferred media type.
pub(crate) fn body_of(response: &Value) -> &Value {
    let media = response["content"].as_object().into_iter().flat_map(|all| all.keys());
    preferred_media(media.map(String::as_str)).map_or(response, |media| &response["content"][media])
}

/// JSON if it is offered, else a form, else the first.
fn preferred_media<'a>(offered: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let preferences = ["application/json", "json", "urlencoded", "form-data", ""];
    offered.min_by_key(|media| preferences.iter().position(|part| media.contains(part)))
}

/// The path of each server that the specification, a path item or an operation has.
fn server_paths(owner: &Value) -> impl Iterator<Item = String> {
    owner["servers"].as_array().into_iter().flatten().filter_map(|server| {
        let mut url = server["url"].as_str()?.to_owned();
        for (name, variable) in server["variables"].as_object().into_iter().flatten() {
            url = url.replace(&format!("{{{name}}}"), variable["default"].as_str().unwrap_or(""));
        }
        let path = match url.split_once("//") {
            Some((_, rest)) => rest.split_once('/').map_or("", |(_, path)| path),
            // Some specifications give a host without its scheme, which is no relative path.
            None if url.split('/').next()?.trim_matches('.').contains(['.', ':'])
                && !url.starts_with('v') =>
            {
                url.split_once('/').map_or("", |(_, path)| path)
            }
            None => url.trim_start_matches('.'),
        };
        Some(format!("/{}", path.trim_matches('/')).trim_end_matches('/').to_owned())
    })
}
