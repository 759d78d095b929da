//! The tests of an API: jvm.
