//! Bounds what a file decompresses to, so that a small one can't fill the memory.

use std::cell::Cell;
use std::io::Read;

use super::MAX_BYTES;
use super::syntax::Flaw;

/// How many bytes one file may still decompress to.
pub(super) struct Allowance(Cell<usize>);

impl Allowance {
    pub(super) fn new() -> Self {
        Self(Cell::new(MAX_BYTES))
    }

    /// None if the stream is damaged, or is not one.
    pub(super) fn read(&self, reader: impl Read) -> Result<Option<Vec<u8>>, Flaw> {
        let mut bytes = Vec::new();
        let is_whole = reader.take(self.0.get() as u64 + 1).read_to_end(&mut bytes).is_ok();
        self.0.set(self.0.get().checked_sub(bytes.len()).ok_or_else(|| {
            Flaw::limit(
                0,
                format!("it decompresses to more than the limit of {} MiB", MAX_BYTES >> 20),
            )
        })?);
        bytes.shrink_to_fit();
        Ok(Some(bytes).filter(|bytes| is_whole && !bytes.is_empty()))
    }
}
