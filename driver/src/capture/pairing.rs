//! Finds, for each response of one unmutated run, the response to the same request in another.

use std::collections::BTreeMap;

use super::collected::Response;
use crate::recording::url::parts;
use crate::recording::{Owner, VOLATILE_SEGMENT};

/// The responses of two runs to one request.
pub(super) struct Pair {
    pub first: Response,
    pub second: Response,
    /// The request's path, with a placeholder for each segment that differs.
    pub path: String,
}

/// The pairs in the order of the first run, and how many of that run's responses have no partner.
pub(super) fn pair(first: Vec<Response>, second: Vec<Response>) -> (Vec<Pair>, usize) {
    let (mut pairs, mut unpaired) = (Vec::new(), 0);
    let mut second = by_owner(second);
    for (owner, mut responses) in by_owner(first) {
        let mut others = second.remove(&owner).unwrap_or_default();
        for is_alike in [is_same_request, has_same_path, has_as_many_segments] {
            for first in std::mem::take(&mut responses) {
                let fits = |other: &Response| {
                    first.request.method == other.request.method
                        && first.status == other.status
                        && is_alike(&first, other)
                };
                match others.iter().position(fits).map(|position| others.remove(position)) {
                    Some(second) => {
                        pairs.push(Pair { path: common_path(&first, &second), first, second });
                    }
                    None => responses.push(first),
                }
            }
        }
        unpaired += responses.len();
    }
    pairs.sort_by_key(|pair| pair.first.position);
    (pairs, unpaired)
}

/// The responses of each owner's first run, in order. A fixture may be set up many times.
fn by_owner(mut responses: Vec<Response>) -> BTreeMap<Owner, Vec<Response>> {
    responses.sort_by_key(|response| response.position);
    let mut groups = BTreeMap::<Owner, Vec<Response>>::new();
    for response in responses {
        let group = groups.entry(response.running.owner.clone()).or_default();
        if group.first().is_none_or(|first| first.running.instance == response.running.instance) {
            group.push(response);
        }
    }
    groups
}

fn path(response: &Response) -> &str {
    parts(&response.request.url).path
}

fn is_same_request(one: &Response, other: &Response) -> bool {
    one.request.url == other.request.url && one.request.body == other.request.body
}

fn has_same_path(one: &Response, other: &Response) -> bool {
    path(one) == path(other)
}

fn has_as_many_segments(one: &Response, other: &Response) -> bool {
    path(one).split('/').count() == path(other).split('/').count()
}

fn common_path(one: &Response, other: &Response) -> String {
    let segments = path(one).split('/').zip(path(other).split('/'));
    let common = segments.map(|(own, others)| if own == others { own } else { VOLATILE_SEGMENT });
    Vec::from_iter(common).join("/")
}
