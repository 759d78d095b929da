//! Keeps what one execution builds, so that later ones start from it.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::scratch;

/// The first execution that is given this fills it. The others see its files, and leave them as
/// they are.
#[derive(Default)]
pub(crate) struct Products {
    /// A lower layer for overlays.
    pub(super) layer: OnceLock<PathBuf>,
}

impl Products {
    /// Is set in an execution that needs no build.
    pub(crate) const VARIABLE: &str = "HTTPMUT_BUILT";

    pub(super) fn is_filled(&self) -> bool {
        self.layer.get().is_some()
    }
}

impl Drop for Products {
    fn drop(&mut self) {
        if let Some(layer) = self.layer.get() {
            let _ = scratch::remove(layer);
        }
    }
}
