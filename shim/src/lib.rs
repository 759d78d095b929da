//! The preloaded library that hands mutants to a test process.
