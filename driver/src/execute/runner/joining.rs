//! Joins the transcripts of several processes into that of one execution.

use rustc_hash::FxHashMap;

use crate::execute::transcript::{Opening, Transcript};
use crate::schedule::TestName;

/// Adds another process's transcript to `whole`, with only the `wanted` tests.
pub(super) fn absorb(whole: &mut Transcript, part: Transcript, wanted: impl Fn(&TestName) -> bool) {
    let mut places: FxHashMap<_, _> =
        whole.tests.iter().map(|it| it.name.clone()).zip(0..).collect();
    let mut moved = Vec::new();
    for test in part.tests {
        let place = wanted(&test.name)
            .then(|| *places.entry(test.name.clone()).or_insert(whole.tests.len()));
        match place.map(|at| whole.tests.get_mut(at)) {
            Some(Some(twin)) if twin.complaint.is_none() => *twin = test,
            Some(None) => whole.tests.push(test),
            _ => {}
        }
        moved.push(place);
    }
    let reopened = |it: Opening| Opening { by: it.by.and_then(|test| moved[test]), ..it };
    whole.opened.extend(part.opened.into_iter().map(reopened));
    whole.outside = whole.outside.take().or(part.outside);
    whole.fault = whole.fault.take().or(part.fault);
    whole.refused.extend(part.refused);
    whole.connections = whole.connections.saturating_add(part.connections);
    whole.written.extend(part.written);
    whole.output.extend(part.output);
    whole.entered |= part.entered;
    whole.cancelled |= part.cancelled;
    whole.wall += part.wall;
}
