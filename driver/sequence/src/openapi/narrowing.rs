//! Drops the matches by name that the shape of the API speaks against.

use httpmut_carried::{Slot, names};

use super::outputs::Offer;
use crate::api::Operation;

/// An offer, and the operation that makes it.
pub(super) type Candidate<'a> = (usize, &'a Offer);

/// A new user's `email` must not be that of a user who exists. `own` is what the POST returns.
pub(super) fn drop_siblings(found: &mut Vec<Candidate>, slot: &Slot, own: &[Offer]) {
    let key = names::key(slot.leaf());
    // Further down, `address.zip` is its own too, but `owner.id` is a reference.
    let refers = names::identifies(slot.leaf()) || names::is_common(&key);
    let is_nested = matches!(slot, Slot::Body(route) if route.keys().count() > 1);
    let is_own = |offer: &Offer| if is_nested { !refers } else { offer.distance == 0 };
    if let Some(echo) = own.iter().find(|offer| *offer.key == key && is_own(offer)) {
        found.retain(|(_, offer)| offer.key != echo.key || !offer.is_of_same_thing(echo));
    }
}

/// In `/gists/{id}/comments/{commentId}`, not just any comment will do. Where that `collection`
/// says which schema its members have, the ids of other schemas are dropped.
pub(super) fn keep_to_collection(found: &mut Vec<Candidate>, collection: &str, paths: &[String]) {
    if !collection.contains('{') {
        return;
    }
    let is_member =
        |(producer, offer): &&Candidate| offer.distance == 0 && paths[*producer] == collection;
    let schemas: Vec<_> = found.iter().filter(is_member).map(|(_, offer)| offer.schema).collect();
    if !schemas.is_empty() {
        let alike = |offer: &Offer| !offer.schema.is_null() && schemas.contains(&offer.schema);
        found.retain(|one| !names::is_common(&one.1.key) || is_member(&one) || alike(one.1));
    }
}

/// `{owner}/{repo}` is one name in two parts, so both should come from one response.
pub(super) fn pair_up(operation: &Operation, found: &mut [Vec<Candidate>]) {
    let input = |segment: &str| {
        let name = segment.strip_prefix('{')?.strip_suffix('}')?;
        operation
            .inputs
            .iter()
            .position(|input| matches!(&input.slot, Slot::Path(own) if own == name))
    };
    let inputs: Vec<_> = operation.path.split('/').map(input).collect();
    for pair in inputs.windows(2) {
        let [Some(first), Some(second)] = *pair else { continue };
        let offers =
            |input: usize, producer: usize| found[input].iter().any(|(p, _)| *p == producer);
        let mut both: Vec<_> = found[second].iter().map(|(producer, _)| *producer).collect();
        both.retain(|&producer| offers(first, producer));
        if !both.is_empty() {
            found[first].retain(|(producer, _)| both.contains(producer));
            found[second].retain(|(producer, _)| both.contains(producer));
        }
    }
}
