//! The preloaded library that hands mutants to a test process.
//!
//! Each hook is called by C with the arguments that libc's own function would get, and passes on
//! the same or a path that outlives the call. That is the safety argument for all of them.
#![allow(unsafe_op_in_unsafe_fn)]

mod change;
mod fork;
mod hooks;
mod inheritance;
mod lookup;
mod open;
mod restart;
mod route;
mod session;
mod shortcut;
mod socket;
mod stat;
mod syscall;
mod variables;
