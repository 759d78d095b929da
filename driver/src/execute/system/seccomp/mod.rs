//! The kernel stops the tests' calls on paths and sockets, and the keeper answers them. That keeps
//! their writes private, guards the network, and serves mutants to programs that bypass libc.

mod call;
mod caller;
mod filter;
mod fixtures;
mod listener;
mod network;
mod overlay;
mod supervisor;
mod tap;

pub(super) use caller::check_children_are_readable;
pub(super) use filter::{Handover, arrange};
pub(super) use listener::Listener;
pub(super) use overlay::is_kernels_own;
pub(super) use supervisor::Supervisor;
