//! The tests of an API: patches.
