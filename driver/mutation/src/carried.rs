//! Keeps every change away from the values that later requests carry to a service with state.

use super::{Change, Kind, Part, Placed, RecordingTarget, Site};

/// How a place stands to the carried values of its response.
#[derive(Clone, Copy)]
pub(super) enum Bearing {
    /// The place is the status, at which a change may replace the whole response.
    Status,
    /// The place is an object with such a value somewhere in it.
    Object,
    /// The place is such a value, or a list with one in it. After any change to a list, a test may pick
    /// another element than it did.
    Value,
}

impl Bearing {
    /// None if no change at `site` can touch a carried value.
    pub(super) fn of(site: &Site) -> Option<Self> {
        let carried = Some(&site.exchange().capture()?.carried).filter(|all| !all.is_empty())?;
        if site.part() == Part::Status {
            return Some(Self::Status);
        }
        let own = site.folded_path();
        let is_within = |path: &String| {
            path.strip_prefix(&own).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let bearing = if site.is(Kind::Object) { Self::Object } else { Self::Value };
        carried.iter().any(is_within).then_some(bearing)
    }

    pub(super) fn allows(self, change: &Change) -> bool {
        matches!(
            (self, change),
            (_, Change::Cut | Change::HeaderName(_))
                | (Self::Status, Change::Status(_))
                | (Self::Object, Change::Append(_))
        )
    }
}

impl RecordingTarget {
    /// Whether the change leaves alone all the values that later requests carry.
    pub fn spares_carried(&self, (place, change): &Placed) -> bool {
        Bearing::of(&self.site(*place)).is_none_or(|bearing| bearing.allows(change))
    }
}
