//! Clients in Go.
