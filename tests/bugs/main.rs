//! Bugs in the client: the legal responses that show them, and the way from a finding to its fix.

mod built;
mod clients;
mod hooks;
mod mending;
#[path = "../project.rs"]
mod project;
#[allow(dead_code)]
#[path = "../uses/results.rs"]
mod results;
mod unparsed;
