//! Mutants written out without running tests.
