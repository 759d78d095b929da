//! Real recorders replay mutants; `list`, `show` and `export`.
