//! Reads YAML as the JSON that it stands for.

use serde_json::{Map, Value};

use crate::recording::syntax::{self, Kind};

pub(super) fn parse(text: &str) -> Result<Value, String> {
    let tree = syntax::yaml::parse(text.as_bytes()).map_err(|flaw| {
        let line = text.bytes().take(flaw.offset).filter(|byte| *byte == b'\n').count() + 1;
        format!("{} at line {line}", flaw.cause)
    })?;
    Ok(tree.roots(text.as_bytes()).next().map(json).unwrap_or_default())
}

fn json(value: syntax::Value) -> Value {
    let text = || value.text().unwrap_or_default();
    match value.kind() {
        Kind::Null => Value::Null,
        Kind::Bool => value.is_true().into(),
        Kind::Number => text().parse().map_or_else(|_| text().into(), Value::Number),
        Kind::String => text().into(),
        Kind::Array => value.children().map(json).collect(),
        Kind::Object => {
            let mut object: Map<_, _> =
                value.children().map(|child| (child.key().into_owned(), json(child))).collect();
            let merged = match object.shift_remove("<<") {
                Some(Value::Array(several)) => several,
                one => Vec::from_iter(one),
            };
            for (key, value) in merged.iter().filter_map(Value::as_object).flatten() {
                object.entry(key).or_insert_with(|| value.clone());
            }
            Value::Object(object)
        }
    }
}
