//! Which probe comes next.
