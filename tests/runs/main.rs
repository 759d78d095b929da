//! Whole runs against real test runners.
