//! Betamax, which took Ruby VCR's layout.

use super::{Format, ruby_vcr};
use crate::syntax::Value;

pub(super) const FORMAT: Format = Format {
    name: "Betamax",
    recognises: |root| {
        let recorder = root.get("recorded_with").and_then(Value::text);
        root.has("http_interactions") && recorder.is_some_and(|name| name.starts_with("betamax"))
    },
    ..ruby_vcr::FORMAT
};
