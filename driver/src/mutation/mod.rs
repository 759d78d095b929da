//! Operators, and mutants as patches.
