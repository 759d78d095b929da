//! Real recorders replay mutants; `list`, `show` and `export`.

#[path = "../project.rs"]
mod project;

mod endpoints;
mod export;
mod library;
mod listing;
mod mutants;
mod operators;
mod refusals;
mod replay;
mod saved_files;
mod server;
mod settings;
mod wiremock;
