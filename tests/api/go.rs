//! The tests of an API: go.
