//! The legal responses that no test has. Each is a variant of a recorded one, with a reason to think that
//! the API may send it.
//!
//! `values`, `times`, `pages`, `errors`, `heads` and `cuts` make the variants, from what `witnesses` finds in the
//! other responses and from what a specification allows. Nothing here knows the client or runs a test.

mod cuts;
mod errors;
mod heads;
mod pages;
mod shape;
mod shown;
mod times;
mod values;
mod witnesses;

use std::cell::OnceCell;

use httpmut_sequence::{Allowed, Specification};
use strum::VariantArray;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{Ground, TargetNo, Variation};
use crate::mutation::{MutantId, Part, Placed, RecordingTarget, Target, upwards};
use crate::recording::Exchange;
pub(crate) use errors::GATEWAY_MARK;
pub(crate) use pages::next_page;
pub(crate) use shape::Shape;
pub(crate) use shown::{shown, smallest};
use witnesses::Witnesses;

/// The bits of an id that tell apart the variants of one variation at one place.
const DETAIL_BITS: u64 = 0xFFFF;

/// A legal response, as the changes that make it of a recorded one.
#[derive(Clone, Debug)]
pub(crate) struct Variant {
    pub variation: Variation,
    pub ground: Ground,
    pub id: MutantId,
    pub place: u32,
    pub changes: Vec<Placed>,
    /// Changes that differ from `changes` only in what the variant is about. A crash that they cause too
    /// has another reason.
    pub contrast: Option<Vec<Placed>>,
    /// Changes that make the values beside this one like those beside the witness. A client that doesn't
    /// crash with them too has looked at those values first, and is right.
    pub surroundings: Vec<Placed>,
    /// How the response differs, as a clause such as `author is null`. Its credentials are masked.
    pub what: String,
    /// Why the response is legal, as a sentence. Its credentials are masked.
    pub why: String,
}

impl Variant {
    /// What tells the variant from the others of its variation, wherever it is.
    pub(crate) fn detail(&self) -> u64 {
        self.id.0 & DETAIL_BITS
    }

    /// For a variation with several variants at one place, such as one for each status.
    fn with_detail(self, detail: &str) -> Self {
        Self { id: MutantId(self.id.0 | (xxh3_64(detail.as_bytes()) & DETAIL_BITS)), ..self }
    }
}

pub(crate) struct Legal<'a> {
    targets: &'a [Target],
    specification: Option<&'a Specification>,
    witnesses: OnceCell<Witnesses<'a>>,
}

impl<'a> Legal<'a> {
    pub(crate) fn new(targets: &'a [Target], specification: Option<&'a Specification>) -> Self {
        Self { targets, specification, witnesses: OnceCell::new() }
    }

    pub(crate) fn has_specification(&self) -> bool {
        self.specification.is_some()
    }

    /// The variants of a status are those of its response as a whole.
    pub(crate) fn variants_at(&self, target: TargetNo, place: u32) -> Vec<Variant> {
        let recording = self.targets[target.index()].as_recording();
        let Some(recording) = recording.filter(|it| !it.is_left_alone(place)) else {
            return Vec::new();
        };
        let at = At { legal: self, recording, place };
        let mut variants = match recording.places()[place as usize].part {
            Part::Status => {
                [errors::variants(&at), heads::variants(&at), cuts::variants(&at)].concat()
            }
            Part::Body => [
                values::variants(&at),
                times::variants(&at),
                pages::variants(&at),
                cuts::variants(&at),
            ]
            .concat(),
            _ => Vec::new(),
        };
        variants.retain(|Variant { changes, contrast, surroundings, .. }| {
            let mut all = changes.iter().chain(contrast.iter().flatten()).chain(surroundings);
            all.all(|change| recording.spares_carried(change))
        });
        variants
    }

    pub(crate) fn find(&self, id: MutantId) -> Option<(TargetNo, Variant)> {
        (0..).map(TargetNo::new).zip(self.targets).find_map(|(number, target)| {
            let recording = target.as_recording()?;
            let fits = |place: &u32| {
                let mut ids = Variation::VARIANTS.iter().map(|it| first_id(recording, *place, *it));
                ids.any(|first| first.0 == id.0 & !DETAIL_BITS)
            };
            let place = (0..recording.places().len() as u32).find(fits)?;
            Some((number, self.variants_at(number, place).into_iter().find(|it| it.id == id)?))
        })
    }
}

fn first_id(recording: &RecordingTarget, place: u32, variation: Variation) -> MutantId {
    MutantId(recording.id_at(place, variation.into()).0 & !DETAIL_BITS)
}

/// The place of the body in the response that has this `place`.
fn root_of(recording: &RecordingTarget, place: u32) -> Option<u32> {
    let (places, exchange) = (recording.places(), recording.places()[place as usize].exchange);
    let first = places.partition_point(|it| (it.exchange, it.part) < (exchange, Part::Body));
    places.get(first).filter(|it| it.exchange == exchange).map(|_| first as u32)
}

/// One place of a recording, with all that is known of its API.
struct At<'l, 'a> {
    legal: &'l Legal<'a>,
    recording: &'a RecordingTarget,
    place: u32,
}

impl<'a> At<'_, 'a> {
    fn exchange(&self) -> &'a Exchange {
        self.recording.exchange_at(self.place)
    }

    fn witnesses(&self) -> &Witnesses<'a> {
        self.legal.witnesses.get_or_init(|| Witnesses::of(self.legal.targets))
    }

    /// The specification, and the number of the exchange's operation in it.
    fn operation(&self) -> Option<(&'a Specification, usize)> {
        let specification = self.legal.specification?;
        Some((specification, specification.operation_of(self.exchange())?))
    }

    /// What the specification allows at this place of a body, and the route of its operation.
    fn allowed(&self) -> Option<(Allowed, &'a str)> {
        let (specification, operation) = self.operation()?;
        let places = self.recording.places();
        let inner = upwards(places, self.place).filter(|it| places[*it as usize].parent.is_some());
        let step = |it: u32| {
            places[it as usize].position().is_none().then(|| self.recording.key(it).into())
        };
        let mut path = Vec::from_iter(inner.map(step));
        path.reverse();
        let allowed =
            specification.allowed(operation, self.exchange().status().unwrap_or(200), &path)?;
        Some((allowed, specification.route(operation)))
    }

    /// The value's key as a sentence names it.
    fn name(&self) -> String {
        let places = self.recording.places();
        let place = places[self.place as usize];
        match (place.parent, place.position()) {
            (None, _) => "the body".to_owned(),
            (Some(list), Some(_)) => {
                format!("an element of {}", At { place: list, ..*self }.name())
            }
            (Some(_), None) => self.recording.key(self.place).into_owned(),
        }
    }

    fn variant(
        &self,
        (variation, ground): (Variation, Ground),
        changes: Vec<Placed>,
        what: impl AsRef<str>,
        why: impl AsRef<str>,
    ) -> Variant {
        let [what, why] =
            [what.as_ref(), why.as_ref()].map(|it| crate::mask::text(it).into_owned());
        let id = first_id(self.recording, self.place, variation);
        Variant {
            variation,
            ground,
            id,
            place: self.place,
            changes,
            contrast: None,
            surroundings: Vec::new(),
            what,
            why,
        }
    }
}
