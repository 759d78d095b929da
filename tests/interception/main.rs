//! Every kind of reader sees the mutant, and nothing is harmed.

#[path = "../project.rs"]
mod project;

mod action;
mod copies;
mod emulation;
mod hostile_machines;
mod machine;
mod memory;
mod network;
mod protection;
mod readers;
mod sandboxes;
mod scene;
mod services;
mod snapshots;
mod taps;
mod tools;
mod unruly_tests;
mod writes;
