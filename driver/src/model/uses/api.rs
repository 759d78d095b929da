//! What the tests of an API should notice of each route and status: a wrong value in each field that it
//! returns, the opposite outcome, and a new field.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::state::Use;
use crate::model::api::Route;
use crate::model::index::{MutantIndex, MutantNo, TargetNo};
use crate::model::verdict::Verdict;
use crate::model::verdicts::Verdicts;
use crate::mutation::{Effect, FILLED_NULL, Kind, Part, RecordingTarget};

#[derive(Clone, Debug)]
pub(crate) struct ApiUse {
    pub route: Route,
    pub aspect: ApiAspect,
    /// What tells the use from all others, such as `POST /register 201 /email`.
    pub name: Arc<str>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ApiAspect {
    /// The values at a JSON pointer, which has `*` for each index. Only these count in the share.
    Field { path: String, differs_between_runs: bool },
    /// Whether the request has succeeded.
    Outcome,
    /// That the main object of the body has no further property.
    NewField,
}

/// A recording, and the number of a place or of an exchange in it.
type Address = (TargetNo, u32);

/// The responses of one route and status.
#[derive(Default)]
struct Responses {
    exchanges: Vec<Address>,
    /// The places in their bodies, by the field that they are of.
    fields: BTreeMap<u64, Vec<Address>>,
}

/// Each use, with the mutants of which a test must notice one.
pub(super) fn uses(verdicts: &Verdicts) -> Vec<(Use, Vec<MutantNo>)> {
    let index = verdicts.index;
    let mut routes = BTreeMap::<Route, Responses>::new();
    for &(target, exchange) in verdicts.of_api() {
        let own = routes.entry(Route::of(index, target, exchange)).or_default();
        own.exchanges.push((target, exchange));
        let places = index.target(target).places();
        let first = places.partition_point(|place| place.exchange < exchange);
        let places = places[first..].iter().take_while(|place| place.exchange == exchange);
        for (place, number) in places.zip(first as u32..).filter(|(it, _)| it.part == Part::Body) {
            own.fields.entry(place.field).or_default().push((target, number));
        }
    }
    let (readers, mut all) = (verdicts.readers(), Vec::new());
    for (route, Responses { exchanges, fields }) in routes {
        let mut fields = Vec::from_iter(fields.into_values());
        // What is near the top of a body is most likely what the route is about.
        fields.sort_by_key(|places| {
            (index.target(places[0].0).places()[places[0].1 as usize].depth, places[0])
        });
        let opposite = |&(target, exchange): &Address| index.opposite_outcome(target, exchange);
        let outcome = (ApiAspect::Outcome, None, exchanges.iter().filter_map(opposite).collect());
        let of_fields = fields.iter().filter_map(|places| wrong_values(index, places));
        let new_field = new_field(index, &fields).filter(|_| !route.is_error());
        for (aspect, key, mut mutants) in [outcome].into_iter().chain(of_fields).chain(new_field) {
            mutants.retain(|mutant| verdicts.verdict(*mutant) != Verdict::Unreached);
            let Some(first) = mutants.first() else { continue };
            let mut used = Use::new(None, index.place(*first).part, key);
            used.fields.insert(index.field_of(*first));
            let of_mutant = |mutant: &MutantNo| readers.get(&index.target_of(*mutant)).copied();
            used.tests.extend(mutants.iter().filter_map(of_mutant).flatten().cloned());
            let name = match &aspect {
                ApiAspect::Field { path, .. } if path.is_empty() => format!("{route} the body"),
                ApiAspect::Field { path, .. } => format!("{route} {path}"),
                ApiAspect::Outcome => format!("{route} the status"),
                ApiAspect::NewField => format!("{route} a new field"),
            };
            used.api = Some(ApiUse { route: route.clone(), aspect, name: name.into() });
            all.push((used, mutants));
        }
    }
    all
}

type Wanted = (ApiAspect, Option<Arc<str>>, Vec<MutantNo>);

/// The field at `places`, unless it holds other fields or is a body without any.
fn wrong_values(index: &MutantIndex, places: &[Address]) -> Option<Wanted> {
    let own = |(target, place): Address| index.target(target).places()[place as usize];
    let holds_fields = |it: &Address| own(*it).end > it.1 + 1;
    let (first, recording) = (own(places[0]), index.recording(places[0].0));
    let is_empty_body = first.parent.is_none() && matches!(first.kind, Kind::Object | Kind::Null);
    if places.iter().any(holds_fields) || is_empty_body {
        return None;
    }
    // A word in place of a null would only show that a test checks the type, if the field is no string.
    let may_be_word = places.iter().all(|it| matches!(own(*it).kind, Kind::Null | Kind::String));
    let (mut mutants, mut differs_between_runs) = (Vec::new(), false);
    for &(target, place) in places {
        let (recording, kind) = (index.recording(target), own((target, place)).kind);
        let here = || index.mutants_at(target, place..place + 1);
        let with_effect = |effect| here().find(|mutant| index.effect(*mutant) == effect);
        let differs = recording.differs_between_runs(place);
        differs_between_runs |= differs;
        let instead = match kind {
            Kind::Null if !may_be_word => continue,
            Kind::Null => here().find(|mutant| index.code(*mutant) == FILLED_NULL),
            // No test can know such a value, but one can know that it is there.
            _ if differs => with_effect(Effect::Removes),
            _ => None,
        };
        let plainest = || here().find(|mutant| recording.tests_value(index.mutant(*mutant)));
        mutants.extend(instead.or_else(plainest).or_else(|| with_effect(Effect::OtherValue)));
    }
    let path = recording.folded_path(places[0].1);
    let key = key_of(recording, places[0].1);
    Some((ApiAspect::Field { path, differs_between_runs }, Some(key.into()), mutants))
}

/// The elements of the list `tags` go by the key `tags/*`.
fn key_of(recording: &RecordingTarget, place: u32) -> String {
    let own = recording.places()[place as usize];
    match own.parent.filter(|_| own.position().is_some()) {
        Some(list) => format!("{}/*", key_of(recording, list)).trim_start_matches('/').to_owned(),
        None => recording.key(place).into_owned(),
    }
}

/// A further property in the object that has the most plain values, where a record would leak a column.
fn new_field(index: &MutantIndex, fields: &[Vec<Address>]) -> Option<Wanted> {
    let plain_values = |&(target, place): &Address| {
        let (recording, places) = (index.recording(target), index.target(target).places());
        let is_plain = |child: &u32| !places[*child as usize].kind.is_container();
        let is_object = places[place as usize].kind == Kind::Object;
        recording.children(place).filter(|child| is_object && is_plain(child)).count()
    };
    let counted = fields.iter().map(|places| (places.iter().map(plain_values).max(), places));
    let (_, objects) = counted.rev().filter(|(most, _)| *most > Some(0)).max_by_key(|it| it.0)?;
    let mutants = objects.iter().flat_map(|&(target, it)| index.mutants_at(target, it..it + 1));
    Some((ApiAspect::NewField, None, mutants.filter(|it| index.code(*it) == "OPA").collect()))
}
