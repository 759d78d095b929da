//! The tests of an API: python.
