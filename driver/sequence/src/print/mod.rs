//! Shows a plan: one file a format.

mod json;
mod mermaid;
mod text;

use std::io::{self, Write};

use super::api::Api;
use super::plan::Plan;
use super::recorded::Coverage;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// A graph of the values that the sequences pass along
    Mermaid,
}

/// All that there is to show.
#[derive(Clone, Copy)]
pub struct Survey<'a> {
    pub api: &'a Api,
    pub plan: &'a Plan,
    pub coverage: Option<&'a Coverage>,
}

impl Survey<'_> {
    pub fn write(self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, out),
            Format::Json => json::write(self, out),
            Format::Mermaid => mermaid::write(self, out),
        }
    }

    /// What the plan may lack, if a cap was hit.
    pub fn cap_notice(self) -> Option<String> {
        let targets = match self.plan.capped[..] {
            [] => return None,
            [one] => self.name(one).to_owned(),
            ref several => format!("{} targets", several.len()),
        };
        let cap = self.plan.cap;
        Some(format!(
            "The cap of {cap} sequences per target was hit for {targets}. --max-sequences raises it."
        ))
    }

    fn name(&self, operation: usize) -> &str {
        &self.api.operations[operation].name
    }
}
