//! Planning and recording request sequences.

#[path = "../project.rs"]
mod project;
#[path = "../server.rs"]
mod server;

mod credentials;
mod fixtures;
mod planning;
mod recording;
mod spec;
mod specifications;
