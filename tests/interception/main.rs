//! Every kind of reader sees the mutant, and nothing is harmed.
