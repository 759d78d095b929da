//! From a finding to its fix: `suggest`, advice where there is no patch, and `recheck`.

mod advice;
mod node;
#[path = "../project.rs"]
mod project;
mod python;
mod recheck;
mod steps;
