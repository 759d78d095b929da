//! Whole runs against real test runners.

#[path = "../project.rs"]
mod project;

mod commands;
mod programs;
mod pytest;
mod refusals;
mod results;
mod set_up;
mod stateful;
mod trust;
