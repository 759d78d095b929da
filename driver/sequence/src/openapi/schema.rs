//! One view of a JSON schema, through its `$ref`s and `allOf`s.

use serde_json::Value;

use super::Document;
use crate::api::Kind;

/// How `oneOf` and `anyOf` are read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Branches {
    /// A request is built to fit the first.
    First,
    /// A response may hold what any of them has.
    All,
}

/// The schemas that all apply to one value, outermost first.
pub(crate) struct Schema<'a> {
    parts: Vec<&'a Value>,
    /// The names that they were referred to by.
    pub(super) names: Vec<&'a str>,
}

impl<'a> Schema<'a> {
    /// `declarations` are several where more than one part of an `allOf` declares a property.
    pub fn new(
        document: &'a Document,
        declarations: &[&'a Value],
        branches: Branches,
    ) -> Result<Self, String> {
        let mut schema = Self { parts: Vec::new(), names: Vec::new() };
        declarations.iter().try_for_each(|part| schema.add(document, part, branches))?;
        Ok(schema)
    }

    fn add(
        &mut self,
        document: &'a Document,
        part: &'a Value,
        branches: Branches,
    ) -> Result<(), String> {
        if self.parts.iter().any(|known| std::ptr::eq(*known, part)) {
            return Ok(());
        }
        self.parts.push(part);
        for (keyword, value) in part.as_object().into_iter().flatten() {
            match (keyword.as_str(), value) {
                ("$ref", Value::String(reference)) => {
                    let (target, name) = document.target(reference)?;
                    self.names.push(name);
                    self.add(document, target, branches)?;
                }
                ("allOf" | "oneOf" | "anyOf", Value::Array(list)) => {
                    let all = keyword == "allOf" || branches == Branches::All;
                    let valued = list.iter().filter(|branch| branch["type"] != "null");
                    for branch in valued.take(if all { list.len() } else { 1 }) {
                        self.add(document, branch, branches)?;
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub(crate) fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.every(keyword).next()
    }

    pub(crate) fn every(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.parts.iter().filter_map(move |part| part.get(keyword))
    }

    pub(crate) fn is(&self, flag: &str) -> bool {
        self.get(flag) == Some(&Value::Bool(true))
    }

    /// The declared type; of several, the first but null.
    pub(crate) fn type_name(&self) -> Option<&'a str> {
        match self.get("type")? {
            Value::Array(types) => types.iter().filter_map(Value::as_str).find(|t| *t != "null"),
            one => one.as_str(),
        }
    }

    pub fn kind(&self) -> Kind {
        match self.type_name() {
            Some("string" | "file") => Kind::Text,
            Some("integer" | "number") => Kind::Number,
            Some("boolean") => Kind::Boolean,
            Some("array") => Kind::List,
            Some("object") => Kind::Object,
            _ if self.get("properties").is_some() => Kind::Object,
            _ if self.get("items").or(self.get("prefixItems")).is_some() => Kind::List,
            _ => Kind::Unknown,
        }
    }

    /// The declarations of a list's elements.
    pub(crate) fn items(&self) -> Vec<&'a Value> {
        self.every("items").collect()
    }

    /// Each property's name and declarations.
    pub(crate) fn properties(&self) -> Vec<(&'a str, Vec<&'a Value>)> {
        let mut all: Vec<(&str, Vec<&Value>)> = Vec::new();
        for declared in self.every("properties").filter_map(Value::as_object) {
            let inherited = all.len();
            for (name, property) in declared {
                match all[..inherited].iter_mut().find(|(known, _)| known == name) {
                    Some((_, declarations)) => declarations.push(property),
                    None => all.push((name, vec![property])),
                }
            }
        }
        all
    }

    pub(crate) fn required(&self) -> Vec<&'a str> {
        self.every("required")
            .filter_map(Value::as_array)
            .flatten()
            .filter_map(Value::as_str)
            .collect()
    }

    /// The same for every reference to one object schema, so that cycles can be noticed.
    pub(crate) fn identity(&self) -> *const Value {
        let inner = self.get("properties").or_else(|| self.get("items"));
        inner.map_or(std::ptr::null(), std::ptr::from_ref)
    }
}
