//! The tests of an API: node.
