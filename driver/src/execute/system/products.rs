//! Keeps what one execution builds, so that later ones start from it.

use std::path::PathBuf;
use std::sync::OnceLock;

use super::pool::Pool;
use super::scratch;
use super::workspace::Workspace;

/// The first execution that is given this fills it. The others see its files, and leave them as
/// they are.
#[derive(Default)]
pub(crate) struct Products {
    pub(super) built: OnceLock<Built>,
    /// Copies of a [`Built::Copy`], between executions.
    pub(super) copies: Pool<Workspace>,
}

pub(super) enum Built {
    /// A lower layer for overlays.
    Layer(PathBuf),
    /// The copy of the working folder in which the build ran.
    Copy(PathBuf),
}

impl Products {
    /// Is set in an execution that needs no build.
    pub(crate) const VARIABLE: &str = "HTTPMUT_BUILT";

    pub(super) fn is_filled(&self) -> bool {
        self.built.get().is_some()
    }
}

impl Drop for Products {
    fn drop(&mut self) {
        let copies = std::iter::from_fn(|| self.copies.take()).map(|copy| copy.folder().to_owned());
        let built = self.built.get().map(|(Built::Layer(folder) | Built::Copy(folder))| folder);
        for folder in copies.chain(built.cloned()) {
            let _ = scratch::remove(&folder);
        }
    }
}
