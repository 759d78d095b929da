//! The output folder: what a run was about, and an append-only record of what it found.
//!
//! The folder holds copies of the recordings, so a report needs nothing else and stays true after
//! they are recorded again.

mod copies;
mod earlier;
mod folder;
mod identity;
mod line;
mod manifest;
mod masked_copy;
pub(crate) mod merge;
mod migration;
mod reader;
pub(crate) mod rechecks;
mod set_up;
mod shard;
mod snapshot;
mod suggestions;
mod times;
mod writer;

pub(crate) use copies::Purpose;
pub(crate) use earlier::Earlier;
pub(crate) use folder::{DEFAULT_FOLDER, Folder, PAGE_FILE};
pub(crate) use identity::Identity;
pub(crate) use manifest::Manifest;
pub(crate) use reader::read;
pub(crate) use set_up::StoredSetUp;
pub(crate) use shard::Shard;
pub(crate) use snapshot::{Snapshot, is_in_cache};
pub(crate) use suggestions::{Suggestion, Suggestions};
pub(crate) use times::{Times, read_times};
pub(crate) use writer::Journal;
