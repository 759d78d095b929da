//! Uses: what the tracers see, the states, the causes, the headline, and the reports and gates on them.

mod accounting;
mod cost;
mod fields;
mod formats;
mod gates;
mod node;
#[path = "../project.rs"]
mod project;
mod python;
mod results;
mod share;
mod states;
mod wrappers;
