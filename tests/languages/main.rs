//! Go, the JVM and Ruby from end to end: their taps, their uses, the bugs in their clients, and their patches.

mod go;
mod jvm;
#[path = "../project.rs"]
mod project;
#[path = "../uses/results.rs"]
#[allow(dead_code, reason = "the tests of uses have the other half")]
mod results;
mod ruby;
