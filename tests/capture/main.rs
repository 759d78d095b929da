//! Runs on responses that are not in files, through the socket tap and the library taps.

#[path = "../project.rs"]
mod project;

mod commands;
mod examples;
mod go;
mod jvm;
mod node;
mod python;
mod results;
mod unseen;
mod wire;
