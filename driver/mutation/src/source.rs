//! A source file with its places and mutants: each site is a place, and each change a mutant.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use httpmut_recording::{Files, Original, Position, Served, Skipped};
use httpmut_source::{Change, Site, Source};
use serde_json::value::to_raw_value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{Kind, Mutant, MutantId, Part, Place, Row, Rules};

#[derive(Debug)]
pub struct SourceTarget {
    file: Original,
    source: Source,
    rules: Rules,
    /// One place for each of the source's sites, in the same order.
    places: Vec<Place>,
    mutants: Vec<Mutant>,
}

impl SourceTarget {
    /// Reads the source file at `path` through `files`.
    pub(super) fn read(path: &Path, files: Files, rules: &Rules) -> Result<Self, Skipped> {
        let skip = |reason: String| Skipped { path: path.to_owned(), reason };
        let bytes = Arc::new(files(path).map_err(|error| skip(error.to_string()))?);
        let source = Source::read(path, Arc::clone(&bytes)).map_err(skip)?;
        let path_hash = xxh3_64(path.as_os_str().as_encoded_bytes());
        let (mut places, mut mutants) = (Vec::new(), Vec::new());
        for (site, place) in source.sites.iter().zip(0..) {
            places.push(place_of(site, place, path_hash));
            for &operator in rules.source_operators() {
                if change_by(site, rules.code(operator)).is_some() {
                    mutants.push(Mutant { place, operator });
                }
            }
        }
        let file = Original { path: path.to_owned(), bytes };
        Ok(Self { file, source, rules: rules.clone(), places, mutants })
    }

    /// The file's path from the working folder.
    pub fn path(&self) -> &Path {
        &self.file.path
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    pub(super) fn files(&self) -> &[Original] {
        std::slice::from_ref(&self.file)
    }

    pub(super) fn rules(&self) -> &Rules {
        &self.rules
    }

    pub(super) fn places(&self) -> &[Place] {
        &self.places
    }

    pub(super) fn mutants(&self) -> &[Mutant] {
        &self.mutants
    }

    /// The expression or statement that `mutant` changes.
    pub fn site(&self, mutant: Mutant) -> &Site {
        &self.source.sites[mutant.place as usize]
    }

    pub fn change(&self, mutant: Mutant) -> &Change {
        change_by(self.site(mutant), self.rules.code(mutant.operator))
            .expect("each mutant was made from a change of its site")
    }

    pub fn id(&self, mutant: Mutant) -> MutantId {
        let Change { operator, after, .. } = self.change(mutant);
        let change = format!("{} {}", operator.code, after.as_deref().unwrap_or_default());
        MutantId(xxh3_64_with_seed(change.as_bytes(), self.places[mutant.place as usize].identity))
    }

    pub(super) fn apply(&self, mutants: &[Mutant]) -> Result<Vec<Served>> {
        match *mutants {
            [] => Ok(Vec::new()),
            [mutant] => {
                Ok(vec![Served { file: 0, bytes: self.source.changed(self.change(mutant))? }])
            }
            _ => bail!("source mutants are never pooled"),
        }
    }

    pub(super) fn describe(&self, mutant: Mutant) -> Row {
        let (site, change) = (self.site(mutant), self.change(mutant));
        let file = self.path().to_string_lossy().into_owned();
        let Position { line, column, offset } = site.position;
        Row {
            id: self.id(mutant),
            endpoint: file.clone(),
            file,
            origin: Default::default(),
            exchange: 0,
            request: None,
            part: Part::Source,
            path: String::new(),
            operator: change.operator.code.to_owned(),
            before: to_raw_value(&self.source.before(site)).unwrap_or_default(),
            after: to_raw_value(&change.after).unwrap_or_default(),
            line,
            column,
            offset,
            body_file: None,
            removed: change.after.is_none(),
        }
    }
}

fn change_by<'a>(site: &'a Site, code: &str) -> Option<&'a Change> {
    site.changes.iter().find(|change| change.operator.code == code)
}

/// The place of the site numbered `index`. Every site is a field of its own, so that each source
/// mutant is a fault of its own. `exchange` and `kind` have no meaning for source code.
fn place_of(site: &Site, index: u32, path_hash: u64) -> Place {
    let Position { line, column, offset } = site.position;
    let position = [line, column, offset].map(u32::to_le_bytes);
    let identity = xxh3_64_with_seed(position.as_flattened(), path_hash);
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
