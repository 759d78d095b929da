//! Every kind of reader sees the mutant, and nothing is harmed.

#[path = "../project.rs"]
mod project;

mod copies;
mod hostile_machines;
mod network;
mod readers;
mod sandboxes;
mod scene;
mod unruly_tests;
mod writes;
