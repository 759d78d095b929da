//! A source file as a subject: each site is a place, and each of its changes a mutant.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Kind, Mutant, MutantId, Part, Place, Row, Rules, Subject};
use crate::recording::{Files, Position, Recording, Served, Skipped};
use crate::source::{Change, Site, Source};

impl Subject {
    /// Reads the source file at `path`, asking `files` for it.
    pub(crate) fn of_source(path: &Path, files: Files, rules: &Rules) -> Result<Self, Skipped> {
        let skip = |reason: String| Skipped { path: path.to_owned(), reason };
        let text = Arc::new(files(path).map_err(|error| skip(error.to_string()))?);
        let source = Source::read(path, Arc::clone(&text)).map_err(skip)?;
        let file = xxh3_64(path.as_os_str().as_encoded_bytes());
        let (mut places, mut mutants) = (Vec::new(), Vec::new());
        for (site, place) in source.sites.iter().zip(0..) {
            places.push(place_of(site, place, file));
            let is_there = |code: &str| site.changes.iter().any(|it| it.operator.code == code);
            let operators = rules.source_operators().iter().filter(|it| is_there(rules.code(**it)));
            mutants.extend(operators.map(|&operator| Mutant { place, operator }));
        }
        let recording = Recording::without_exchanges(path, text, source.language.name());
        Ok(Self::assemble(recording, rules, places, mutants, Some(source)))
    }

    pub(crate) fn is_source(&self) -> bool {
        self.source().is_some()
    }

    /// What a mutant changes, if this is a source file.
    pub(crate) fn in_source(&self, mutant: Mutant) -> Option<(&Source, &Site, &Change)> {
        let source = self.source()?;
        let (site, code) =
            (&source.sites[mutant.place as usize], self.rules().code(mutant.operator));
        Some((source, site, site.changes.iter().find(|it| it.operator.code == code)?))
    }

    pub(super) fn source_id(&self, mutant: Mutant) -> Option<MutantId> {
        let (_, _, Change { operator, after, .. }) = self.in_source(mutant)?;
        let change = format!("{} {}", operator.code, after.as_deref().unwrap_or_default());
        let place = self.places()[mutant.place as usize].identity;
        Some(MutantId(xxh3_64_with_seed(change.as_bytes(), place)))
    }

    pub(super) fn apply_to_source(&self, mutants: &[Mutant]) -> Result<Vec<Served>> {
        match (mutants, mutants.first().and_then(|mutant| self.in_source(*mutant))) {
            ([], _) => Ok(Vec::new()),
            ([_], Some((source, _, change))) => {
                Ok(vec![Served { file: 0, bytes: source.changed(change)? }])
            }
            _ => bail!("source mutants are never pooled"),
        }
    }

    pub(super) fn source_row(&self, mutant: Mutant) -> Option<Row> {
        let (source, site, change) = self.in_source(mutant)?;
        let file = self.recording().path().to_string_lossy().into_owned();
        let Position { line, column, offset } = site.position;
        Some(Row {
            id: self.id(mutant),
            endpoint: file.clone(),
            file,
            exchange: 0,
            request: None,
            part: Part::Source,
            path: String::new(),
            operator: change.operator.code.to_owned(),
            before: serde_json::value::to_raw_value(&source.before(site)).ok()?,
            after: serde_json::value::to_raw_value(&change.after).ok()?,
            line,
            column,
            offset,
            body_file: None,
            removed: change.after.is_none(),
        })
    }
}

/// No two sites share a field, so each mutant is a fault of its own.
fn place_of(site: &Site, index: u32, file: u64) -> Place {
    let Position { line, column, offset } = site.position;
    let identity =
        xxh3_64_with_seed([line, column, offset].map(u32::to_le_bytes).as_flattened(), file);
    Place {
        exchange: 0,
        part: Part::Source,
        kind: Kind::String,
        parent: None,
        end: index + 1,
        depth: 0,
        field: identity,
        identity,
        item: index,
        position: None,
    }
}
