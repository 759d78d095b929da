//! The phases of a run, one to a file. `plan::decide` calls them in order.

pub(super) mod audit;
pub(super) mod checks;
pub(super) mod confirm;
pub(super) mod controls;
pub(crate) mod doubts;
pub(super) mod examples;
pub(super) mod matrix;
pub(super) mod reach;
pub(super) mod search;
pub(super) mod select;
pub(super) mod solo;
pub(super) mod uses;
