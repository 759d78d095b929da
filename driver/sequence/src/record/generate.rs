//! Makes up a value that fits a schema.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value};

use crate::api::Kind;
use crate::openapi::Document;
use crate::openapi::schema::{Branches, Schema};

/// Bounds a schema's demand for elements or characters.
const LARGEST: u64 = 10_000;
/// Beyond one for each element so far, this many values are drawn in search of a new one.
const OTHER_VALUE_TRIES: usize = 20;

pub(crate) struct Generator<'a> {
    document: &'a Document,
    rng: Xoshiro256PlusPlus,
    /// The object and list schemas around the value being made.
    ancestors: Vec<*const Value>,
}

impl<'a> Generator<'a> {
    pub(crate) fn new(document: &'a Document, seed: u64) -> Self {
        Self { document, rng: Xoshiro256PlusPlus::seed_from_u64(seed), ancestors: Vec::new() }
    }

    /// A value for the input or property `name`. What the schema's author wrote down comes first.
    pub(crate) fn value(&mut self, name: &str, declarations: &[&Value]) -> Result<Value, String> {
        let schema = Schema::new(self.document, declarations, Branches::First)?;
        let one = |keyword| schema.get(keyword).filter(|value| !value.is_null());
        let first =
            |keyword| schema.get(keyword)?.as_array()?.iter().find(|value| !value.is_null());
        let stated = one("const").or(one("example")).or(first("examples")).or(one("default"));
        if let Some(value) = stated.or(first("enum")) {
            return Ok(value.clone());
        }
        Ok(match schema.kind() {
            _ if schema.type_name() == Some("null")
                || schema.get("type") == Some(&serde_json::json!(["null"])) =>
            {
                Value::Null
            }
            Kind::Boolean => true.into(),
            Kind::Number => self.number(&schema, 0),
            Kind::Text | Kind::Unknown => self.text(name, &schema).into(),
            Kind::List | Kind::Object => self.nested(name, &schema)?,
        })
    }

    fn nested(&mut self, name: &str, schema: &Schema) -> Result<Value, String> {
        // A schema that requires itself has no finite value, so the cycle ends in an empty one.
        let repeats = self.ancestors.contains(&schema.identity());
        self.ancestors.push(schema.identity());
        let value = if schema.kind() == Kind::List {
            let element = Schema::new(self.document, &schema.items(), Branches::First)?;
            let ends = repeats
                || (element.kind() == Kind::Object && self.ancestors.contains(&element.identity()));
            if ends { Vec::new() } else { self.elements(name, schema, &element)? }.into()
        } else {
            let required = schema.required();
            let mut object = Map::new();
            for (name, declarations) in schema.properties().iter().filter(|_| !repeats) {
                let property = Schema::new(self.document, declarations, Branches::First)?;
                if required.contains(name) && !property.is("readOnly") {
                    object.insert((*name).to_owned(), self.value(name, declarations)?);
                }
            }
            Value::Object(object)
        };
        self.ancestors.pop();
        Ok(value)
    }

    fn elements(
        &mut self,
        name: &str,
        list: &Schema,
        element: &Schema,
    ) -> Result<Vec<Value>, String> {
        let positional =
            list.get("prefixItems").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
        let mut elements = Vec::new();
        for position in
            0..size(list, "minItems", "maxItems", positional.len().max(1) as u64) as usize
        {
            let declarations =
                positional.get(position).map_or_else(|| list.items(), |own| vec![own]);
            let mut value = self.value(name, &declarations)?;
            if list.is("uniqueItems") && elements.contains(&value) {
                value = self.other_than(&elements, name, element)?.unwrap_or(value);
            }
            elements.push(value);
        }
        Ok(elements)
    }

    /// A value that fits `schema` and is not `taken`, if one is found.
    fn other_than(
        &mut self,
        taken: &[Value],
        name: &str,
        schema: &Schema,
    ) -> Result<Option<Value>, String> {
        if let Some(choices) = schema.get("enum").and_then(Value::as_array) {
            return Ok(choices.iter().find(|choice| !taken.contains(choice)).cloned());
        }
        for attempt in 0..taken.len() + OTHER_VALUE_TRIES {
            let value = match schema.kind() {
                Kind::Boolean => (attempt == 0).into(),
                Kind::Number => self.number(schema, attempt as u32),
                Kind::Text | Kind::Unknown => self.text(name, schema).into(),
                Kind::List | Kind::Object => self.nested(name, schema)?,
            };
            if !taken.contains(&value) {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    /// The number is so many `steps` above the one that would be chosen, as far as the bounds allow.
    fn number(&mut self, schema: &Schema, steps: u32) -> Value {
        let get = |keyword| schema.get(keyword).and_then(Value::as_f64);
        // Before OpenAPI 3.1, `exclusiveMinimum` is a flag on `minimum`.
        let bound = |inclusive, exclusive, sign: f64| {
            let open = schema.every(exclusive).filter_map(Value::as_f64).map(|bound| (bound, true));
            let closed = schema
                .every(inclusive)
                .filter_map(Value::as_f64)
                .map(|bound| (bound, schema.is(exclusive)));
            // Every part of an `allOf` holds, so the tightest bound counts.
            open.chain(closed).max_by(|one, other| {
                (one.0 * sign).total_cmp(&(other.0 * sign)).then(one.1.cmp(&other.1))
            })
        };
        let (low, high) =
            (bound("minimum", "exclusiveMinimum", 1.0), bound("maximum", "exclusiveMaximum", -1.0));
        let unit = get("multipleOf").filter(|unit| *unit > 0.0).unwrap_or(1.0);
        let least = low.map_or(f64::MIN, |(bound, open)| match open {
            true => (bound / unit).floor() + 1.0,
            false => (bound / unit).ceil(),
        });
        let most = high.map_or(f64::MAX, |(bound, open)| match open {
            true => (bound / unit).ceil() - 1.0,
            false => (bound / unit).floor(),
        });
        let number = match (low, high) {
            (Some((low, _)), Some((high, _))) if least > most => f64::midpoint(low, high),
            _ => {
                (f64::from(self.rng.random_range(1..=9)).max(least) + f64::from(steps)).min(most)
                    * unit
            }
        };
        if number.fract() == 0.0 { (number as i64).into() } else { number.into() }
    }

    fn text(&mut self, name: &str, schema: &Schema) -> String {
        let lengths = size(schema, "minLength", "maxLength", 0)
            ..=size(schema, "minLength", "maxLength", LARGEST);
        // The pattern's dialect is JavaScript's; one with look-arounds is not followed.
        let pattern = schema.get("pattern").and_then(Value::as_str).map(regex_syntax::parse);
        if let Some(Ok(pattern)) = pattern {
            // Repetitions grow until the length fits too.
            let reaches =
                [8, 4, 2, 1, 0].into_iter().chain(*lengths.start() as u32 / 2..).take(200);
            let mut tries = reaches.map(|reach| self.matching(&pattern, reach));
            if let Some(text) = tries.find(|text| lengths.contains(&(text.chars().count() as u64)))
            {
                return text;
            }
        }
        let name = name.to_lowercase();
        let word = self.letters(size(schema, "minLength", "maxLength", 8));
        let implied = ["email", "url"].into_iter().find(|ending| name.ends_with(ending));
        match schema.get("format").and_then(Value::as_str).or(implied) {
            Some("date") => "2030-01-15".to_owned(),
            Some("date-time") => "2030-01-15T12:00:00Z".to_owned(),
            Some("time") => "12:00:00Z".to_owned(),
            Some("duration") => "PT1H".to_owned(),
            Some("email" | "idn-email") => format!("{word}@example.com"),
            Some("uri" | "url" | "iri" | "uri-reference") => format!("https://example.com/{word}"),
            Some("hostname" | "idn-hostname") => format!("{word}.example.com"),
            Some("ipv4") => "192.0.2.1".to_owned(),
            Some("ipv6") => "2001:db8::1".to_owned(),
            Some("int32" | "int64") => self.rng.random_range(1..=9).to_string(),
            Some("uuid") => {
                let hex = format!("{:032x}", self.rng.random::<u128>());
                format!(
                    "{}-{}-4{}-8{}-{}",
                    &hex[..8],
                    &hex[8..12],
                    &hex[13..16],
                    &hex[17..20],
                    &hex[20..]
                )
            }
            // Eight letters are also valid base64, as `byte` asks.
            _ => word,
        }
    }

    fn letters(&mut self, count: u64) -> String {
        (0..count).map(|_| self.rng.random_range('a'..='z')).collect()
    }

    /// Text that matches `pattern`, with each repetition as near to `reach` as it allows.
    fn matching(&mut self, pattern: &Hir, reach: u32) -> String {
        match pattern.kind() {
            HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).into_owned(),
            HirKind::Class(Class::Unicode(class)) => {
                let has =
                    |c: &char| class.iter().any(|range| (range.start()..=range.end()).contains(c));
                let plain: Vec<char> =
                    ('0'..='9').chain('a'..='z').chain('A'..='Z').filter(has).collect();
                match plain.len() {
                    0 => ('!'..='~')
                        .find(has)
                        .or(class.iter().next().map(|r| r.start()))
                        .into_iter()
                        .collect(),
                    count => plain[self.rng.random_range(0..count)].to_string(),
                }
            }
            HirKind::Repetition(repeat) => {
                let count = reach.min(repeat.max.unwrap_or(reach)).max(repeat.min);
                (0..u64::from(count).min(LARGEST))
                    .map(|_| self.matching(&repeat.sub, reach.min(8)))
                    .collect()
            }
            HirKind::Capture(group) => self.matching(&group.sub, reach),
            HirKind::Concat(parts) => parts.iter().map(|part| self.matching(part, reach)).collect(),
            HirKind::Alternation(choices) => {
                let choice = self.rng.random_range(0..choices.len());
                self.matching(&choices[choice], reach)
            }
            HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => String::new(),
        }
    }
}

/// The size nearest to `wanted` between the schema's keywords `least` and `most`.
fn size(schema: &Schema, least: &str, most: &str, wanted: u64) -> u64 {
    let all = |keyword| schema.every(keyword).filter_map(Value::as_u64);
    all(least).fold(all(most).fold(wanted, u64::min), u64::max).min(LARGEST)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn made(schema: Value) -> Value {
        Generator::new(&Document::from(schema), 7).value("x", &[&json!({"$ref": "#"})]).unwrap()
    }

    #[test]
    fn numbers_respect_their_bounds() {
        assert_eq!(made(json!({"type": "integer", "minimum": 101, "multipleOf": 25})), 125);
        assert_eq!(made(json!({"type": "integer", "maximum": 0, "exclusiveMaximum": true})), -1);
        assert_eq!(
            made(json!({"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1})),
            0.5
        );
    }

    #[test]
    fn the_keywords_of_json_schema_2020_are_followed() {
        let number = json!({"type": "integer", "minimum": 3, "maximum": 3});
        assert_eq!(made(json!({"type": "array", "prefixItems": [number, number]})), json!([3, 3]));
        let unique = |items| made(json!({"items": items, "minItems": 2, "uniqueItems": true}));
        assert_eq!(unique(json!({"enum": ["a", "b"]})), json!(["a", "b"]));
        assert_eq!(unique(json!({"type": "integer", "minimum": 50})), json!([50, 51]));
        assert_eq!(made(json!({"type": "null"})), Value::Null);
        let bounds = json!({"type": "integer", "allOf": [{"minimum": 0}, {"minimum": 100}]});
        assert_eq!(made(bounds), 100);
    }

    #[test]
    fn text_matches_its_pattern_and_length() {
        for pattern in [r"^[A-Z]{2}-\d+$", r"^(ab|cd)_\w*$", r"^[^/]+/.+$"] {
            let text = made(json!({"pattern": pattern, "minLength": 20, "maxLength": 24}));
            let text = text.as_str().unwrap();
            assert!(regex::Regex::new(pattern).unwrap().is_match(text), "{text}");
            assert!((20..=24).contains(&text.len()), "{text}");
        }
    }

    #[test]
    fn a_schema_that_holds_itself_ends() {
        let tree = json!({"required": ["kind", "children", "parent"], "properties": {
            "kind": {"enum": ["leaf"]},
            "children": {"type": "array", "items": {"$ref": "#"}},
            "parent": {"$ref": "#"},
        }});
        assert_eq!(made(tree), json!({"kind": "leaf", "children": [], "parent": {}}));
    }
}
