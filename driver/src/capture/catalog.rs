//! The captured exchanges of a run, and the choice of the one that a request repeats.

use std::cell::LazyCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rustc_hash::FxHashMap;

use super::kept_request::digest;
use super::library::STATUS_OF_TEXT;
use crate::mutation::{Rules, Target};
use crate::recording::url::parts;
use crate::recording::{Capture, Framing, Origin, Owner, Request, VOLATILE_SEGMENT};
use crate::secrets;

/// What a tap needs to know of one captured exchange.
pub(super) struct Known {
    /// The recording's position among the run's targets.
    pub recording: usize,
    pub exchange: u32,
    pub capture: Capture,
    pub endpoint: String,
    pub framing: Framing,
    pub status: u16,
    pub rules: Rules,
    /// What [`digest`] gives for the request.
    digest: u64,
    was_met: AtomicBool,
}

impl Known {
    /// True only the first time that this is asked.
    pub(super) fn is_met_first(&self) -> bool {
        !self.was_met.swap(true, Ordering::Relaxed)
    }
}

#[derive(Default)]
pub(super) struct Catalog {
    /// The exchanges by their owner's name, in order.
    by_name: FxHashMap<String, Vec<Arc<Known>>>,
}

impl Catalog {
    pub(super) fn of<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Self {
        let mut catalog = Self::default();
        for (recording, target) in targets.into_iter().enumerate() {
            let Some(target) = target.as_captured() else { continue };
            for (exchange, number) in target.exchanges().iter().zip(0..) {
                let Some(capture) = exchange.capture() else { continue };
                let known = Known {
                    recording,
                    exchange: number,
                    capture: capture.clone(),
                    endpoint: exchange.endpoint().to_owned(),
                    framing: exchange.body().map_or(Framing::Opaque, |body| body.framing()),
                    status: exchange.status().unwrap_or(STATUS_OF_TEXT),
                    rules: target.rules().clone(),
                    // Without a digest, the request is stored whole or is the only one of its owner.
                    digest: capture.digest.unwrap_or_else(|| {
                        digest(exchange.recorded_request().unwrap_or(&Request::default()))
                    }),
                    was_met: AtomicBool::new(false),
                };
                catalog.by_name.entry(capture.owner.name.clone()).or_default().push(known.into());
            }
        }
        catalog
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_name.is_empty()
    }

    pub(super) fn has_text(&self) -> bool {
        self.by_name.values().flatten().any(|known| known.capture.origin == Origin::Parser)
    }

    pub(super) fn of_owner(&self, name: &str) -> Option<&Vec<Arc<Known>>> {
        self.by_name.get(name).or_else(|| self.by_name.get(&*secrets::conceal(name)))
    }

    /// The exchange that `request` repeats. `is_played` says which ones the owner has had already.
    ///
    /// Requests with one method and path are told apart by their order. A request that is the same
    /// in every way is preferred, since concurrent ones come in any order. One that comes more often
    /// than it was captured is a retry, and meets the same change again.
    pub(super) fn find(
        &self,
        owner: &Owner,
        request: &Request,
        is_played: impl Fn(&Known) -> bool,
    ) -> Option<Arc<Known>> {
        let all = self.of_owner(&owner.name)?;
        // A test that a runner starts again, to retry it, has more namesakes than were captured.
        let most_namesakes = all.iter().map(|known| known.capture.owner.namesakes).max()?;
        let path = parts(&request.url).path;
        let fits = |known: &&Arc<Known>| {
            let capture = &known.capture;
            secrets::restore(&capture.owner.subtest) == owner.subtest
                && capture.owner.namesakes == owner.namesakes.min(most_namesakes)
                && capture.method == request.method
                && fits_path(&capture.path, path)
        };
        let (fitting, digest) =
            (Vec::from_iter(all.iter().filter(fits)), LazyCell::new(|| digest(request)));
        let rank = |known: &&Arc<Known>| {
            let differs = fitting.len() > 1 && known.digest != *digest;
            let (played, position) = (is_played(known), i64::from(known.exchange));
            let has_volatile_path = known.capture.path != path;
            (differs, played, has_volatile_path, if played { -position } else { position })
        };
        fitting.iter().copied().min_by_key(rank).cloned()
    }
}

fn fits_path(pattern: &str, path: &str) -> bool {
    let fits = |(wanted, segment): (&str, &str)| wanted == segment || wanted == VOLATILE_SEGMENT;
    pattern.split('/').count() == path.split('/').count()
        && pattern.split('/').zip(path.split('/')).all(fits)
}
