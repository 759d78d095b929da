//! Scores and findings, one file a format.
