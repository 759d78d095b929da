//! Processes and interception: all that is particular to Linux.
