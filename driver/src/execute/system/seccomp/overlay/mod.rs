//! An overlay on the whole file system that needs no namespace: the keeper answers each call on a
//! path as the kernel's overlay would.
//!
//! Whatever the tests write goes to an upper layer, a folder that holds files under their absolute
//! paths. A file that they delete is hidden by a whiteout there, as in the kernel's overlay. A call
//! that no layer has a say in goes ahead, so most reads cost only the round trip to the keeper.

mod answer;
mod edit;
mod execute;
mod listing;
mod open;
mod remote;
mod resolve;
mod sockets;
mod tree;

pub(super) use answer::EmulatedOverlay;
pub(super) use resolve::Place;
pub(in super::super) use tree::is_kernels_own;
