//! The options that must be the same for one run's verdicts to hold in another.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The value of each option that may change a verdict, by the option's name.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Identity(Map<String, Value>);

impl Identity {
    pub(crate) fn of(options: &impl Serialize) -> Result<Self> {
        let stored = serde_json::to_value(options).and_then(|mut json| {
            crate::secrets::conceal_json(&mut json, &|_| true);
            serde_json::from_value(json)
        });
        stored.context("cannot record the options of the run")
    }

    pub(super) fn has(&self, option: &str) -> bool {
        self.0.contains_key(option)
    }

    /// The first option that differs, in words that go before "changed", such as "--timeout has".
    pub(crate) fn difference(&self, other: &Self) -> Option<String> {
        let mut names = self.0.keys().chain(other.0.keys());
        let name = names.find(|name| self.0.get(*name) != other.0.get(*name))?;
        Some(match name.as_str() {
            "rules" | "operators" => "the operators or the seed have".to_owned(),
            "mutants" => "the choice of mutants has".to_owned(),
            "command" | "test-exe" => "the test command has".to_owned(),
            flag => format!("--{} has", flag.replace('_', "-")),
        })
    }
}
