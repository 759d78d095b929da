//! Findings, and what puts them into CI: gates, shards, `--since` and `--incremental`.

mod changes;
mod effects;
mod gates;
mod kinds;
#[path = "../project.rs"]
mod project;
mod random_edits;
mod shards;
mod shop;
