//! Finds where the fields of a model, which a decoder has filled, are declared in the user's source.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lines::Code;
use super::notes::{Model, Note};
use crate::language::{self, Schema};
use crate::model::CodeLine;

/// A file, and a schema in it.
type Declared = (&'static str, Schema);

pub(super) struct Models<'n> {
    by_id: FxHashMap<&'n str, &'n Model>,
    /// Those of the tests too, since a test may have the client decode into a model of its own.
    schemas: LazyCell<Vec<Declared>>,
    /// For each model, the positions of the schemas that have all its fields.
    candidates: FxHashMap<&'n str, Vec<usize>>,
}

impl<'n> Models<'n> {
    pub(super) fn of(notes: &'n [Note]) -> Self {
        let models = notes.iter().filter_map(|note| match note {
            Note::Model(model) => Some((&*model.id, model)),
            _ => None,
        });
        let schemas = LazyCell::new((|| language::schemas(|_| true)) as fn() -> _);
        Self { by_id: models.collect(), schemas, candidates: FxHashMap::default() }
    }

    pub(super) fn get(&self, id: &str) -> Option<&'n Model> {
        self.by_id.get(id).copied()
    }

    /// The line of each of the model's fields, or none for a library's model. `stack` has the client's lines
    /// that led to the decoder. They choose among models that look alike, as those inside functions do.
    pub(super) fn declarations(
        &mut self,
        model: &'n Model,
        stack: &[CodeLine],
        code: &mut Code,
    ) -> Option<Vec<CodeLine>> {
        let schemas = &*self.schemas;
        let line_in = |schema: &Schema, field: &str| {
            let named = |wanted: &str| schema.keys.iter().find(|(name, _)| name == wanted);
            named(field).or_else(|| named("")).map(|(_, line)| *line)
        };
        let lines_in = |(file, schema): &Declared| {
            let (file, function) = (Arc::<str>::from(*file), Arc::<str>::from(&*schema.name));
            let at = |line| CodeLine { file: file.clone(), line, function: function.clone() };
            model.fields.iter().map(|it| line_in(schema, &it.name).map(at)).collect()
        };
        let candidates = self.candidates.entry(&model.id).or_insert_with(|| {
            let has_all = |position: &usize| {
                model.fields.iter().all(|it| line_in(&schemas[*position].1, &it.name).is_some())
            };
            (0..schemas.len()).filter(has_all).collect()
        });
        let ranked = candidates.iter().filter_map(|position| {
            let declared @ (file, schema) = &schemas[*position];
            let (home, folder) = (Path::new(&model.home), Path::new(file).parent()?);
            let is_at_home = Path::new(file).ends_with(home) || home.ends_with(folder);
            let is_beside_caller =
                stack.iter().any(|at| Path::new(&*at.file).parent() == Some(folder));
            // Every path ends with the empty one of the working folder.
            let is_vouched_for = is_beside_caller || (is_at_home && folder != Path::new(""));
            if schema.name != model.name && !is_vouched_for {
                return None;
            }
            let lines: Option<Vec<CodeLine>> = lines_in(declared);
            let lines = lines?;
            let fields = model.fields.iter().zip(&lines);
            let with_key = fields.filter(|(field, at)| {
                field.keys.iter().any(|key| code.line(at).contains(&format!("\"{key}")))
            });
            let first = lines.first()?.line;
            let below = stack.iter().filter(|at| *at.file == **file && at.line >= first);
            let distance = below.map(|at| at.line - first).min().unwrap_or(u32::MAX);
            let rank = (
                is_at_home.then(|| folder.iter().count()),
                schema.name == model.name,
                with_key.count(),
                Reverse(schema.keys.len()),
                Reverse(distance),
            );
            Some((rank, lines))
        });
        ranked.max_by_key(|(rank, _)| *rank).map(|(_, lines)| lines)
    }
}
