//! The back end for programs that bypass libc: the kernel stops their calls, and the keeper answers.

mod call;
mod caller;
mod filter;
mod supervisor;
mod tap;
mod write_guard;

pub(super) use caller::check_children_are_readable;
pub(super) use filter::arrange;
pub(super) use supervisor::Supervisor;
