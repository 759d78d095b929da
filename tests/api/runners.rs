//! The tests of an API: runners.
