//! The per-test checks, which find out what each test lets pass on its own.
//!
//! A verdict cannot tell that: a kill ends at the first test that fails, and covers its fault in other
//! recordings. The checks run before the search, so that their findings are the first thing that a run
//! shows. Most of their probes are of single mutants, whose verdicts are kept.

mod check;
mod lists;
mod run;

pub(in crate::plan) use run::run;
