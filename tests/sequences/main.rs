//! Planning and recording request sequences.

#[path = "../project.rs"]
mod project;

mod credentials;
mod fixtures;
mod planning;
mod recording;
mod server;
mod spec;
mod specifications;
