//! One scenario, written once in each language, which every agent must pass.

mod languages;
mod pauses;
#[path = "../project.rs"]
mod project;
mod replay;
mod scenario;
