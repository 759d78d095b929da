//! The tests of an API from end to end: each framework's test client, black-box runners, servers with
//! state, the reports and the patches.

mod commented;
mod go;
mod jvm;
mod node;
mod patches;
#[path = "../project.rs"]
mod project;
mod python;
mod reports;
#[path = "../uses/results.rs"]
#[allow(dead_code, reason = "the tests of uses have the other half")]
mod results;
mod ruby;
mod runners;
mod state;
