//! Makes a read of each field of a model, for each object that a decoder has put into that model.

use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::Code;
use super::locating::{Found, most_alike};
use super::models::Models;
use super::notes::{Bound, Field, Model, Note};
use super::reads::{Accountant, Read};
use crate::language::is_test_file;
use crate::model::{Access, Lookup, Member};
use crate::mutation::Part;

impl Accountant<'_> {
    pub(super) fn add_models(&mut self, notes: &[Note], code: &mut Code) {
        let (mut models, mut declared) = (Models::of(notes), FxHashMap::default());
        // Each read comes with the place of its object.
        let mut reads = Vec::new();
        for note in notes {
            let Note::Bound(Bound { reader, model, document, pointer, lines }) = note else {
                continue;
            };
            let Found { addresses, test } =
                self.locator.find_document(document.clone(), reader.test.clone());
            let Some(model) = models.get(model).filter(|_| !addresses.is_empty()) else { continue };
            let declarations = (declared.entry((&model.id, lines)))
                .or_insert_with(|| models.declarations(model, lines, code));
            for &root @ (target, _) in &*addresses {
                let Some(object) = self.locator.follow(root, pointer) else { continue };
                let Some(declarations) = &declarations else {
                    // Inside another model, a library's model is the value of a field, which counts already.
                    if let Some(at) = reader.at.as_ref().filter(|_| pointer.is_empty()) {
                        self.let_escape(
                            at,
                            &Found { addresses: [root].into(), test: test.clone() },
                        );
                    }
                    continue;
                };
                self.touched.insert(self.exchange_of(root));
                let members = self.locator.members_of((target, object));
                for (field, at) in model.fields.iter().zip(declarations) {
                    let Some(key) = field.keys.first().filter(|_| !is_test_file(&at.file)) else {
                        continue;
                    };
                    let place = place_of(model, field, members);
                    let read = Read {
                        name: (at.clone(), Part::Body, Some(key.clone())),
                        test: test.clone(),
                        access: if place.is_some() { Access::Optional } else { Access::Missing },
                        target,
                        place: place.ok_or(None),
                        can_be_handed: model.can_be_handed,
                        through: None,
                        member: Some(Member {
                            name: field.name.as_str().into(),
                            model: model.id.clone(),
                        }),
                    };
                    reads.push((read, object));
                }
            }
        }
        let (filled, unfilled): (Vec<_>, Vec<_>) =
            reads.into_iter().partition(|(read, _)| read.place.is_ok());
        self.all.reads.extend(filled.into_iter().map(|(read, _)| read));
        self.add_never_filled(unfilled);
    }

    /// Adds the `unfilled` reads of the fields that no response fills, each with the likeliest key that no field takes.
    fn add_never_filled(&mut self, unfilled: Vec<(Read, u32)>) {
        let reads = &self.all.reads;
        let filled = FxHashSet::from_iter(reads.iter().map(|read| read.name.clone()));
        let taken = reads.iter().filter(|read| read.member.is_some());
        let taken = FxHashSet::from_iter(
            taken.filter_map(|read| Some((read.target, *read.place.as_ref().ok()?))),
        );
        for (read, object) in unfilled.into_iter().filter(|(read, _)| !filled.contains(&read.name))
        {
            let members = self.locator.members_of((read.target, object)).iter();
            let untaken = members.filter(|(_, place)| !taken.contains(&(read.target, **place)));
            let lookup = Lookup {
                member: read.member.clone(),
                ..Lookup::new(read.name.clone(), None, read.access)
            };
            let nearest =
                most_alike(untaken.map(|(key, _)| key.clone()), |key| lookup.likeness(key));
            self.all.reads.push(Read { place: Err(nearest), ..read });
        }
    }
}

/// The one of an object's `members` that a field takes.
fn place_of(model: &Model, field: &Field, members: &FxHashMap<String, u32>) -> Option<u32> {
    let in_any_case = |key: &str| {
        let alike = members.iter().filter(|(own, _)| own.eq_ignore_ascii_case(key));
        alike.map(|(_, place)| place).max().filter(|_| model.ignores_case)
    };
    field.keys.iter().find_map(|key| members.get(&**key).or_else(|| in_any_case(key))).copied()
}
