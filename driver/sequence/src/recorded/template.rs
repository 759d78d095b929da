//! Fits recorded paths to templates such as `/pets/{petId}.json`.

use httpmut_carried::Slot;
use httpmut_recording::url::segments;
use serde_json::Value;

pub(super) struct Template {
    pub(super) path: String,
    segments: Vec<String>,
}

impl Template {
    pub(super) fn new(path: &str) -> Self {
        Self { path: path.to_owned(), segments: segments(path) }
    }

    pub(super) fn parameters(&self) -> usize {
        self.path.matches('{').count()
    }

    /// Greater for the template that says more of a path: `/pets/mine` before `/pets/{id}`.
    pub(super) fn exactness(&self) -> (Vec<bool>, usize) {
        let fixed = self.segments.iter().map(|segment| !segment.contains('{')).collect();
        (fixed, self.segments.iter().filter(|segment| !segment.ends_with('}')).count())
    }

    /// The values of the parameters, if the decoded `segments` of a path fit.
    pub(super) fn fit(&self, segments: &[String]) -> Option<Vec<(Slot, Value)>> {
        if segments.len() != self.segments.len() {
            return None;
        }
        let mut values = Vec::new();
        for (pattern, segment) in self.segments.iter().zip(segments) {
            let mut pieces = pattern.split('{').peekable();
            let mut rest = segment.strip_prefix(pieces.next()?)?;
            while let Some(piece) = pieces.next() {
                let (name, after) = piece.split_once('}')?;
                let (value, next) = match pieces.peek() {
                    Some(_) => rest.split_once(after)?,
                    None => (rest.strip_suffix(after)?, ""),
                };
                values.push((Slot::Path(name.to_owned()), value.into()));
                rest = next;
            }
            if !rest.is_empty() {
                return None;
            }
        }
        Some(values)
    }
}
