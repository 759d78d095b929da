//! Applies the mutants of a captured response to the response of another run.
//!
//! The operator runs again on the value that has just arrived, so fresh ids and times still flow.

use httpmut_recording::{Recording, Revision};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::{Mutant, OperatorId, Part, RecordingTarget, Rules};

/// A mutant, named so that it can be found in another response to the same request.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct LiveMutant {
    /// The place's identity.
    place: u64,
    operator: u16,
    /// The piece of the response that changes: [`Self::HEAD`], or a JSON value of the body, from 1.
    /// A stream has one for each line or event.
    pub piece: u32,
}

impl LiveMutant {
    pub const HEAD: u32 = 0;
}

impl RecordingTarget {
    pub fn live_mutant(&self, mutant: Mutant) -> LiveMutant {
        let place = &self.places()[mutant.place as usize];
        let mut root = place;
        while let Some(parent) = root.parent {
            root = &self.places()[parent as usize];
        }
        let piece = match place.part {
            Part::Body => 1 + root.position.unwrap_or(0),
            _ => LiveMutant::HEAD,
        };
        LiveMutant { place: place.identity, operator: mutant.operator.0, piece }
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

    /// What `mutants` do to the response. None if one of them has no place in it, or doesn't apply
    /// to the value that is there now.
    pub fn revise(&self, mutants: &[LiveMutant]) -> Option<Revision> {
        if mutants.is_empty() {
            return Some(Revision::default());
        }
        let target = &self.0;
        let places: FxHashMap<_, _> =
            target.places().iter().map(|place| place.identity).zip(0..).collect();
        let find = |live: &LiveMutant| {
            let (place, operator) = (*places.get(&live.place)?, OperatorId(live.operator));
            let applies = target.rules().applies(operator, &target.site(place));
            applies.then_some(Mutant { place, operator })
        };
        let mut mutants: Vec<_> = mutants.iter().map(find).collect::<Option<_>>()?;
        mutants.sort_unstable();
        target.revision(&mutants).ok()
    }
}
