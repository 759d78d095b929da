//! Real recorders replay mutants; `list`, `show` and `export`.

#[path = "../project.rs"]
mod project;
#[path = "../server.rs"]
mod server;

mod bodies;
mod endpoints;
mod export;
mod layouts;
mod library;
mod listing;
mod mutants;
mod operators;
mod other_recorders;
mod refusals;
mod replay;
mod responses;
mod saved_files;
mod settings;
mod wiremock;
