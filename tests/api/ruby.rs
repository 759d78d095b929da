//! The tests of an API: ruby.
