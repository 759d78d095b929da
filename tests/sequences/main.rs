//! Planning and recording request sequences.
