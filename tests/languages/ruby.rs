//! Clients in Ruby.
