//! The tests of an API: state.
