//! The bounds within which operators draw new values.

use serde::{Deserialize, Serialize};

/// Each range is a pair of the least and the greatest value, both included.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Ranges {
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
    pub const KEYS: [&str; 5] = ["integer", "float", "string-length", "added", "removed"];

    /// Fails unless every operator can find a value that differs from the recorded one.
    pub(super) fn check(&self) -> Result<(), String> {
        let wrong = |key: &str, wanted: &str| {
            Err(format!("the range `{key}` must be [least, most], with {wanted}"))
        };
        let (least, most) = self.integer;
        if least >= most {
            return wrong("integer", "the least below the most");
        }
        let (least, most) = self.float;
        let width = most - least;
        let has_several_floats = width.is_finite() && width > least.abs() * 1e-9;
        if !has_several_floats {
            return wrong("float", "the least below the most");
        }
        let (least, most) = self.string_length;
        if least > most || !(1..=1_000_000).contains(&most) {
            return wrong("string-length", "the most from 1 to 1000000");
        }
        for (key, (least, most)) in [("added", self.added), ("removed", self.removed)] {
            if least < 1 || least > most || most > 1000 {
                return wrong(key, "both from 1 to 1000");
            }
        }
        Ok(())
    }
}
