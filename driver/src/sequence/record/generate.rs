//! Makes up a value that fits a schema.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use regex_syntax::hir::{Class, Hir, HirKind};
use serde_json::{Map, Value};

use crate::sequence::api::Kind;
use crate::sequence::openapi::Document;
use crate::sequence::openapi::schema::{Branches, Schema};

/// Bounds a schema's demand for elements or characters.
const LARGEST: u64 = 10_000;

pub(super) struct Generator<'a> {
    document: &'a Document,
    rng: Xoshiro256PlusPlus,
    /// The object and list schemas around the value being made.
    ancestors: Vec<*const Value>,
}

impl<'a> Generator<'a> {
    pub(super) fn new(document: &'a Document, seed: u64) -> Self {
        Self { document, rng: Xoshiro256PlusPlus::seed_from_u64(seed), ancestors: Vec::new() }
    }

    /// A value for the input or property `name`. What the schema's author wrote down comes first.
    pub(super) fn value(&mut self, name: &str, declarations: &[&Value]) -> Result<Value, String> {
        let schema = Schema::new(self.document, declarations, Branches::First)?;
        let one = |keyword| schema.get(keyword).filter(|value| !value.is_null());
        let first =
            |keyword| schema.get(keyword)?.as_array()?.iter().find(|value| !value.is_null());
        let stated = one("const").or(one("example")).or(first("examples")).or(one("default"));
        if let Some(value) = stated.or(first("enum")) {
            return Ok(value.clone());
        }
        Ok(match schema.kind() {
            Kind::Boolean => true.into(),
            Kind::Number => self.number(&schema),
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
            let count = size(schema, "minItems", "maxItems", 1) * u64::from(!ends);
            (0..count).map(|_| self.value(name, &schema.items())).collect::<Result<_, _>>()?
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

    fn number(&mut self, schema: &Schema) -> Value {
        let get = |keyword| schema.get(keyword).and_then(Value::as_f64);
        // Before OpenAPI 3.1, `exclusiveMinimum` is a flag on `minimum`.
        let bound = |inclusive, exclusive| match get(exclusive) {
            Some(bound) => Some((bound, true)),
            None => get(inclusive).map(|bound| (bound, schema.is(exclusive))),
        };
        let (low, high) =
            (bound("minimum", "exclusiveMinimum"), bound("maximum", "exclusiveMaximum"));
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
            _ => f64::from(self.rng.random_range(1..=9)).max(least).min(most) * unit,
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
    let get = |keyword| schema.get(keyword).and_then(Value::as_u64);
    wanted.min(get(most).unwrap_or(LARGEST)).max(get(least).unwrap_or(0)).min(LARGEST)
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
