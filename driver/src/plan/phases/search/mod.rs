//! The search: the first pass of a pooled run, in which every mutant is killed or survives a pool.
//!
//! `run` goes through the mutants depth by depth. `round` chooses which go singly and which are
//! pooled, by the chance of a kill that `forecast` gives them from the verdicts and the `reads`.

mod forecast;
mod reads;
mod round;
mod run;
#[cfg(test)]
mod tests;

pub(in crate::plan) use run::decide;
