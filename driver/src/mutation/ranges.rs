//! The bounds within which operators draw new values.

use serde::{Deserialize, Serialize};

/// Each is the least and the most, both included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Ranges {
    pub(super) integer: (i64, i64),
    pub(super) float: (f64, f64),
    pub(super) string_length: (usize, usize),
    /// How many elements or properties are added.
    pub(super) added: (usize, usize),
    /// How many elements are removed.
    pub(super) removed: (usize, usize),
}

impl Default for Ranges {
    fn default() -> Self {
        Self {
            integer: (-1_000_000, 1_000_000),
            float: (-1e6, 1e6),
            string_length: (1, 10),
            added: (1, 1),
            removed: (1, 1),
        }
    }
}

impl Ranges {
    pub(crate) const KEYS: [&str; 5] = ["integer", "float", "string-length", "added", "removed"];

    /// Fails unless every operator can find a value that differs from the recorded one.
    pub(super) fn check(&self) -> Result<(), String> {
        let width = self.float.1 - self.float.0;
        let counts = |(least, most), lowest, highest| {
            (lowest..=most).contains(&least) && (1..=highest).contains(&most)
        };
        let is_sound = [
            self.integer.0 < self.integer.1,
            width.is_finite() && width > self.float.0.abs() * 1e-9,
            counts(self.string_length, 0, 1_000_000),
            counts(self.added, 1, 1000),
            counts(self.removed, 1, 1000),
        ];
        let Some(unsound) = is_sound.iter().position(|sound| !sound) else { return Ok(()) };
        let wanted = match unsound {
            0 | 1 => "the least below the most",
            2 => "the most from 1 to 1000000",
            _ => "both from 1 to 1000",
        };
        Err(format!("the range `{}` must be [least, most], with {wanted}", Self::KEYS[unsound]))
    }
}
