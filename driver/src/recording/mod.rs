//! Bytes to exchanges and back.
