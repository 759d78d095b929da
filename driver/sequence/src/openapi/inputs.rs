//! Reads an operation's parameters and request body as a flat list of inputs.

use httpmut_carried::{Route, Slot, Turn, names};
use serde_json::{Value, json};

use super::schema::{Branches, Schema};
use super::{Document, preferred_media};
use crate::api::{Input, Kind, Operation, Style};

/// Objects nested deeper than this in a request are one input.
const DEEPEST: usize = 6;
/// The same for optional objects, of which a well-connected specification has a great many.
const DEEPEST_OPTIONAL: usize = 2;

/// Fills in `operation` from its `definition` and the path `item` that holds it.
pub(super) fn read(
    document: &Document,
    item: &Value,
    definition: &Value,
    operation: &mut Operation,
) -> Result<(), String> {
    let mut parameters: Vec<&Value> = Vec::new();
    for parameter in
        [item, definition].iter().filter_map(|of| of["parameters"].as_array()).flatten()
    {
        let new = document.resolve(parameter)?;
        parameters.retain(|old| (&old["name"], &old["in"]) != (&new["name"], &new["in"]));
        parameters.push(new);
    }
    let consumes = definition.get("consumes").unwrap_or(&document.root()["consumes"]);
    let consumes = || consumes.as_array().into_iter().flatten().filter_map(Value::as_str);
    let mut reader =
        Reader { document, operation, ancestors: Vec::new(), guesses: false, example: Value::Null };
    for parameter in parameters.iter().filter(|parameter| parameter["in"] != "body") {
        reader.parameter(parameter)?;
    }
    reader.undeclared_path_parameters();
    if parameters.iter().any(|parameter| parameter["in"] == "formData") {
        let form = consumes().find(|media| media.contains("form"));
        reader.operation.sends =
            Some(form.unwrap_or("application/x-www-form-urlencoded").to_owned());
    }
    if let Some(body) = parameters.iter().find(|parameter| parameter["in"] == "body") {
        reader.body(
            body,
            preferred_media(consumes()).unwrap_or("application/json"),
            &body["schema"],
        )?;
    }
    let body = document.resolve(&definition["requestBody"])?;
    let offered = body["content"].as_object().into_iter().flat_map(|content| content.keys());
    match preferred_media(offered.map(String::as_str)) {
        Some(media) => {
            reader.example = reader.example(&body["content"][media]).unwrap_or_default();
            reader.body(body, media, &body["content"][media]["schema"])
        }
        None => Ok(()),
    }
}

struct Reader<'a> {
    document: &'a Document,
    operation: &'a mut Operation,
    /// The object schemas around the one being read.
    ancestors: Vec<*const Value>,
    /// Whether an object that requires no property is taken to need them all.
    guesses: bool,
    /// The example of the whole body, or null.
    example: Value,
}

impl Reader<'_> {
    fn parameter(&mut self, parameter: &Value) -> Result<(), String> {
        let (Some(name), Some(place)) = (parameter["name"].as_str(), parameter["in"].as_str())
        else {
            return Err("a parameter lacks `name` or `in`. Add it".to_owned());
        };
        // OpenAPI has these described elsewhere, and ignored as parameters.
        let reserved = ["accept", "content-type", "authorization"];
        let slot = match place {
            "path" => Slot::Path(name.to_owned()),
            "query" => Slot::Query(name.to_owned()),
            "header" if reserved.contains(&name.to_lowercase().as_str()) => return Ok(()),
            "header" => Slot::Header(name.to_owned()),
            "cookie" => Slot::Cookie(name.to_owned()),
            "formData" => Slot::Body(Route(vec![Turn::Key(name.to_owned())])),
            _ => return Ok(()),
        };
        let in_content =
            parameter["content"].as_object().and_then(|content| content.values().next());
        // Swagger 2 has the schema's keywords on the parameter itself.
        let declared = in_content.unwrap_or(parameter).get("schema").unwrap_or(parameter);
        let kind = Schema::new(self.document, &[declared], Branches::First)?.kind();
        let mut schema = json!({ "allOf": [declared] });
        if let Some(example) =
            self.example(parameter).or(in_content.and_then(|media| self.example(media)))
        {
            schema["example"] = example;
        }
        let mut input =
            Input::new(slot, place == "path" || parameter["required"] == true, kind, schema);
        input.separator = separator(parameter, self.document.root().get("swagger").is_some());
        let is_json = parameter["content"]
            .as_object()
            .is_some_and(|all| all.keys().any(|media| media.contains("json")));
        input.style = match parameter["style"].as_str() {
            _ if is_json => Style::Json,
            Some("label") => Style::Label,
            Some("matrix") => Style::Matrix,
            Some("deepObject") => Style::DeepObject,
            _ => Style::Plain,
        };
        self.operation.add(input);
        Ok(())
    }

    /// The example of a parameter or of a media type.
    fn example(&self, owner: &Value) -> Option<Value> {
        let named = owner["examples"].as_object().and_then(|all| all.values().next());
        let named = named.and_then(|example| self.document.resolve(example).ok()?.get("value"));
        owner.get("example").or(owner.get("x-example")).or(named).cloned()
    }

    fn undeclared_path_parameters(&mut self) {
        let path = self.operation.path.clone();
        for (name, _) in path.split('{').skip(1).filter_map(|rest| rest.split_once('}')) {
            let slot = Slot::Path(name.to_owned());
            if self.operation.inputs.iter().all(|input| input.slot != slot) {
                self.operation.add(Input::new(slot, true, Kind::Unknown, json!({})));
            }
        }
    }

    fn body(&mut self, body: &Value, media: &str, schema: &Value) -> Result<(), String> {
        let media = if media.contains('*') { "application/json" } else { media };
        self.operation.sends = Some(media.to_owned());
        // Many specifications never say `required`, and an empty object creates nothing.
        self.guesses =
            matches!(self.operation.method.as_str(), "POST" | "PUT") && body["required"] != false;
        self.value(&[schema], Route::default(), true)
    }

    fn value(
        &mut self,
        declarations: &[&Value],
        route: Route,
        required: bool,
    ) -> Result<(), String> {
        let schema = Schema::new(self.document, declarations, Branches::First)?;
        if schema.is("readOnly") && !route.0.is_empty() {
            return Ok(());
        }
        // A list with a schema for each position is one input.
        let items = if schema.get("prefixItems").is_some() { Vec::new() } else { schema.items() };
        let element = Schema::new(self.document, &items, Branches::First)?;
        let (object, inner) = match schema.kind() {
            Kind::List => (&element, route.then(Turn::Element)),
            _ => (&schema, route.clone()),
        };
        let properties = object.properties();
        let deepest = if required { DEEPEST } else { DEEPEST_OPTIONAL };
        let opens = self.ancestors.len() < deepest && !self.ancestors.contains(&object.identity());
        if properties.is_empty() || !opens {
            if required || properties.is_empty() {
                self.leaf(json!({ "allOf": declarations }), route, required, schema.kind());
            }
            return Ok(());
        }
        let needed = object.required();
        let guesses = self.guesses && needed.is_empty() && (self.ancestors.is_empty() || required);
        if required && !guesses && needed.is_empty() && !inner.0.is_empty() {
            self.leaf(json!({ "type": "object" }), inner.clone(), true, Kind::Object);
        }
        self.ancestors.push(object.identity());
        for (name, declarations) in &properties {
            let guessed = guesses && (self.operation.method != "POST" || names::key(name) != "id");
            let required = required && (guessed || needed.contains(name));
            self.value(declarations, inner.then(Turn::Key((*name).to_owned())), required)?;
        }
        self.ancestors.pop();
        for name in needed.iter().filter(|name| properties.iter().all(|(known, _)| known != *name))
        {
            self.leaf(
                json!({}),
                inner.then(Turn::Key((*name).to_owned())),
                required,
                Kind::Unknown,
            );
        }
        Ok(())
    }

    fn leaf(&mut self, mut schema: Value, route: Route, required: bool, kind: Kind) {
        let example = route.0.iter().try_fold(&self.example, |value, turn| match turn {
            Turn::Key(key) => value.get(key),
            _ => value.get(0),
        });
        if let Some(example) = example.filter(|example| !example.is_null()) {
            schema["example"] = example.clone();
        }
        self.operation.add(Input::new(Slot::Body(route), required, kind, schema));
    }
}

fn separator(parameter: &Value, swagger: bool) -> Option<char> {
    match parameter["collectionFormat"].as_str().or(parameter["style"].as_str()) {
        _ if parameter["explode"] == true => None,
        Some("multi") => None,
        Some("ssv" | "spaceDelimited") => Some(' '),
        Some("pipes" | "pipeDelimited") => Some('|'),
        Some("tsv") => Some('\t'),
        // Only a query and a cookie are exploded by default.
        _ if parameter["in"] == "path" || parameter["in"] == "header" => Some(','),
        _ => (swagger || parameter["explode"] == false).then_some(','),
    }
}
