//! Wires the pipeline into a run.
