//! A value as `serde_json` holds it, whose own parser refuses lone surrogates, huge numbers and
//! deep nesting.

use serde_json::{Map, Value as Json};

use super::tree::{Form, Kind, Value};

impl From<Value<'_>> for Json {
    fn from(value: Value) -> Self {
        match value.kind() {
            Kind::Null => Self::Null,
            Kind::Bool => value.is_true().into(),
            Kind::Number => value.number().map_or(f64::MAX.into(), Self::Number),
            Kind::String => value.text().unwrap_or_default().into(),
            Kind::Array => value.children().collect(),
            Kind::Object => {
                let property = |child: Value| (child.key().into_owned(), child.into());
                let mut object = value.children().map(property).collect();
                if value.form() != Form::Json {
                    merge(&mut object);
                }
                Self::Object(object)
            }
        }
    }
}

/// Puts in the place of YAML's `<<` the properties that it brings along.
fn merge(object: &mut Map<String, Json>) {
    let merged = match object.shift_remove("<<") {
        Some(Json::Array(several)) => several,
        one => Vec::from_iter(one),
    };
    for (key, value) in merged.iter().filter_map(Json::as_object).flatten() {
        object.entry(key).or_insert_with(|| value.clone());
    }
}
