//! The tests of an API: reports.
