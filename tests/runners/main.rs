//! Real test runners and build tools, each as the user's command.

mod builds;
mod discovery;
mod doctor;
mod early_exits;
mod examples;
mod frameworks;
mod jvm;
mod languages;
#[path = "../project.rs"]
mod project;
mod scripts;
mod verdicts;
mod warm;
