//! For each endpoint, a JSON Schema of the fields and types that the client was shown to need.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;

use anyhow::Result;
use serde_json::{Map, Value as Json, json};

use super::Results;
use crate::mask;
use crate::model::{Fate, FieldNo, MutantIndex};
use crate::mutation::{Effect, Kind, Part};
use crate::recording::Value;

const FORMAT: u32 = 1;
const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

/// What the tests showed of one field. Below it are only the fields with a caught fault in them.
#[derive(Default)]
struct Need {
    present: bool,
    typed: bool,
    /// None if it wasn't tried.
    nullable: Option<bool>,
    properties: BTreeMap<String, Need>,
    items: Option<Box<Need>>,
}

#[derive(Default)]
struct Endpoint<'a> {
    need: Need,
    /// The roots of its bodies, by status.
    bodies: BTreeMap<Option<u16>, Vec<Value<'a>>>,
}

pub(super) fn write(results: &Results, out: &mut dyn Write) -> Result<()> {
    let index = results.verdicts.index;
    let mut endpoints = BTreeMap::<Cow<str>, Endpoint>::new();
    for exchange in index.recordings().flat_map(|number| index.recording(number).exchanges()) {
        for root in exchange.body().into_iter().flat_map(|body| body.roots()) {
            let endpoint = endpoints.entry(mask::text(exchange.endpoint())).or_default();
            endpoint.bodies.entry(exchange.status()).or_default().push(root);
        }
    }
    for (field, faults) in tried(results) {
        let name = index.field_name(field);
        let endpoint = endpoints.get_mut(&mask::text(name.endpoint));
        if let Some(endpoint) = endpoint.filter(|_| name.part == Part::Body) {
            let need = reach(&mut endpoint.need, index, field);
            faults.iter().for_each(|fault| need.learn(fault, name.depth == 0));
        }
    }
    let schemas: Map<_, _> =
        endpoints.iter().map(|(name, it)| (name.to_string(), it.schema(name).into())).collect();
    let contract = json!({
        "format": FORMAT,
        "complete": results.verdicts.finished,
        "partial": results.partial(),
        "endpoints": schemas,
    });
    Ok(writeln!(out, "{contract:#}")?)
}

/// A decided fault.
struct Trial {
    effect: Effect,
    plausible: bool,
    caught: bool,
}

/// The fields with a caught fault.
fn tried(results: &Results) -> BTreeMap<FieldNo, Vec<Trial>> {
    let index = results.verdicts.index;
    let mut seen = vec![false; index.faults().len()];
    let mut fields = BTreeMap::<_, Vec<_>>::new();
    for mutant in index.mutants() {
        let at = index.fault_of(mutant).index();
        let (fault, fate) = (&index.faults()[at], results.score.fates[at]);
        if matches!(fate, Fate::Caught | Fate::Missed) && !std::mem::replace(&mut seen[at], true) {
            fields.entry(fault.field).or_default().push(Trial {
                effect: index.effect(mutant),
                plausible: fault.plausible,
                caught: fate == Fate::Caught,
            });
        }
    }
    fields.retain(|_, trials| trials.iter().any(|trial| trial.caught));
    fields
}

/// The need for `field`, which is added to `root` with those that lead to it.
fn reach<'a>(root: &'a mut Need, index: &MutantIndex, field: FieldNo) -> &'a mut Need {
    let field = &index.fields()[field.index()];
    let target = index.target(field.target);
    let container = target.places()[field.place as usize].parent;
    let Some((parent, container)) = field.parent.zip(container) else { return root };
    let parent = reach(root, index, parent);
    parent.typed = true;
    match target.places()[container as usize].kind {
        Kind::Array => parent.items.get_or_insert_default(),
        _ => parent.properties.entry(target.key(field.place).into_owned()).or_default(),
    }
}

impl Endpoint<'_> {
    fn schema(&self, name: &str) -> Map<String, Json> {
        let mut schema = Map::from_iter([("$schema".into(), DIALECT.into())]);
        schema.insert("title".into(), name.into());
        schema
            .extend(self.need.schema(&self.bodies.values().flatten().copied().collect::<Vec<_>>()));
        // An error's body lacks what a success must have, so together they can require little.
        if self.bodies.len() > 1 {
            let by_status = self.bodies.iter().filter_map(|(status, bodies)| {
                Some((status.as_ref()?.to_string(), self.need.schema(bodies)))
            });
            schema.insert("$defs".into(), by_status.collect());
        }
        schema
    }
}

impl Need {
    fn learn(&mut self, trial: &Trial, is_root: bool) {
        match trial.effect {
            // Several operators may set null. A catch of any of them shows that null is refused.
            Effect::Nulls => self.nullable = Some(!trial.caught && self.nullable != Some(false)),
            _ if !trial.caught => {}
            Effect::Removes => self.present = true,
            Effect::Retypes => self.typed = true,
            // No operator gives a root another type, so any sign that it is read must do.
            _ => self.typed |= trial.plausible || trial.effect == Effect::OtherValue || is_root,
        }
    }

    /// It asks for nothing that any of the recorded `values` lacks.
    fn schema(&self, values: &[Value]) -> Map<String, Json> {
        let mut schema = Map::new();
        let mut types: BTreeSet<&str> = values.iter().map(|value| value.kind().into()).collect();
        if self.typed {
            types.extend((self.nullable == Some(true)).then_some("null"));
            let types = if types.len() == 1 { json!(types.first()) } else { json!(types) };
            schema.insert("type".into(), types);
        } else if self.nullable == Some(false) && !types.contains("null") {
            schema.insert("not".into(), json!({ "type": "null" }));
        }

        let of = |kind| values.iter().filter(move |value| value.is(kind));
        let (mut properties, mut required) = (Map::new(), Vec::new());
        let mut inside = BTreeMap::<_, Vec<_>>::new();
        for property in of(Kind::Object).flat_map(|object| object.properties()) {
            inside.entry(property.key()).or_default().push(property);
        }
        let objects = of(Kind::Object).count();
        for (key, need) in self.properties.iter().filter(|it| mask::text(it.0) == *it.0) {
            let Some(values) = inside.get(key.as_str()) else { continue };
            required.extend((need.present && values.len() == objects).then_some(key.as_str()));
            properties.insert(key.clone(), need.schema(values).into());
        }
        if !properties.is_empty() {
            schema.insert("properties".into(), properties.into());
        }
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        let elements: Vec<_> = of(Kind::Array).flat_map(|array| array.children()).collect();
        if let Some(need) = self.items.as_ref().filter(|_| !elements.is_empty()) {
            schema.insert("items".into(), need.schema(&elements).into());
        }
        schema
    }
}
