//! The preloaded library that hands mutants to a test process.
//!
//! Each hook is called by C with the arguments that libc's own function would get, and passes on
//! the same or a path that outlives the call. That is the safety argument for all of them.
// `redhook::hook!` expands to code of an older edition, and gives hooks no place for docs.
#![allow(unsafe_op_in_unsafe_fn, static_mut_refs, missing_abi, clippy::missing_safety_doc)]

mod change;
mod fork;
mod inheritance;
mod lookup;
mod open;
mod route;
mod session;
mod socket;
mod stat;
mod syscall;
