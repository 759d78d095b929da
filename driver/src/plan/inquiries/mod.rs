//! What a run finds out, with one file for each kind of result. `decide` puts them together.

pub(super) mod audit;
pub(super) mod bugs;
pub(super) mod checks;
pub(super) mod confirm;
pub(super) mod doubts;
pub(super) mod examples;
pub(super) mod faults;
pub(super) mod handings;
pub(super) mod matrix;
mod named_fields;
pub(super) mod reach;
pub(super) mod readers;
pub(super) mod solo;
mod steering;
pub(super) mod unseen;
pub(super) mod uses;
