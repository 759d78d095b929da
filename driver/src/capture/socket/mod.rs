//! The socket tap: a proxy for each connection to one of the tests' own servers.
//!
//! Bytes are passed on as they come, and read on the side. Only a response that is to change is
//! written anew, so that a client can't tell any other from that of a direct connection.

mod body;
mod head;
mod relay;
mod requests;
mod responses;

pub(super) use relay::Relay;
