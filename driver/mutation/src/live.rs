//! Applies the mutants of a captured response to the response of another run.
//!
//! The operator runs again on the value that has just arrived, so fresh ids and times still flow.

use httpmut_recording::{Recording, Revision};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{Change, Kind, Mutant, OperatorId, Part, Placed, RecordingTarget, Rules, upwards};

/// A change, named so that it can be made in another response to the same request.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LiveChange {
    /// The place's identity.
    place: u64,
    source: Source,
    /// The piece of the response that changes: [`Self::HEAD`], or a JSON value of the body, from 1.
    /// A stream has one for each line or event.
    pub piece: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Source {
    Operator(u16),
    /// The change is the same for every value of this kind.
    Fixed(Change, Kind),
}

impl LiveChange {
    pub const HEAD: u32 = 0;
}

impl RecordingTarget {
    pub fn live_mutant(&self, mutant: Mutant) -> LiveChange {
        self.live(mutant.place, Source::Operator(mutant.operator.0))
    }

    pub fn live_change(&self, (place, change): Placed) -> LiveChange {
        self.live(place, Source::Fixed(change, self.places()[place as usize].kind))
    }

    fn live(&self, place: u32, source: Source) -> LiveChange {
        let places = self.places();
        let root = &places[upwards(places, place).last().unwrap_or(place) as usize];
        let piece = match root.part {
            Part::Body => 1 + root.position.unwrap_or(0),
            _ => LiveChange::HEAD,
        };
        LiveChange { place: places[place as usize].identity, source, piece }
    }

    /// A hash of all that the mutants depend on and that stays the same from run to run.
    pub fn steady_hash(&self) -> u128 {
        let mut hasher = Xxh3::new();
        let mut place = 0;
        while (place as usize) < self.places().len() {
            let site = self.site(place);
            if site.is_unsteady() {
                place = site.place.end;
                continue;
            }
            hasher.update(&site.place.identity.to_le_bytes());
            hasher.update(&[site.place.kind as u8]);
            if !site.place.kind.is_container() && !site.is_volatile() {
                hasher.update(site.compact().as_bytes());
            }
            place += 1;
        }
        let captures = self.exchanges().iter().filter_map(|exchange| exchange.capture());
        for capture in captures.filter(|capture| !capture.carried.is_empty()) {
            hasher.update(format!("{}{:?}", capture.identity(), capture.carried).as_bytes());
        }
        hasher.digest128()
    }
}

/// A response of this moment, with its places.
pub struct LiveTarget(RecordingTarget);

impl LiveTarget {
    pub fn new(response: Recording, rules: &Rules) -> Self {
        Self(RecordingTarget::without_mutants(response, 0, rules))
    }

    /// The offset in the body at which each of its complete JSON values ends.
    pub fn ends_of_values(&self) -> Vec<usize> {
        let roots = self.0.exchanges()[0].body().into_iter().flat_map(|body| body.roots());
        roots.map(|root| root.span().end).collect()
    }

    /// What `changes` do to the response. None if one of them has no place in it, or doesn't apply
    /// to the value that is there now.
    pub fn revise(&self, changes: &[LiveChange]) -> Option<Revision> {
        if changes.is_empty() {
            return Some(Revision::default());
        }
        let target = &self.0;
        let places: FxHashMap<_, _> =
            target.places().iter().map(|place| place.identity).zip(0..).collect();
        let find = |live: &LiveChange| {
            let place = *places.get(&live.place)?;
            let site = target.site(place);
            let change = match &live.source {
                Source::Fixed(change, kind) => site.is(*kind).then(|| change.clone()),
                Source::Operator(number) => Some(OperatorId(*number))
                    .filter(|operator| target.rules().applies(*operator, &site))
                    .and_then(|operator| target.rules().change(operator, &site)),
            };
            Some((place, change?))
        };
        let mut changes: Vec<_> = changes.iter().map(find).collect::<Option<_>>()?;
        changes.sort_by_key(|(place, _)| *place);
        Some(target.revision_by(0, changes))
    }
}
