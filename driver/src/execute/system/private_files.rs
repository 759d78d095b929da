//! Gives each execution an overlay of its own, and keeps what later ones should start from.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use httpmut_protocol::marks::FILE as MARKS;

use super::environment::Environment;
use super::execution_dir::ExecutionDir;
use super::kept::KeepRules;
use super::layers::{self, below, copy_with_parents, is_whiteout, mirror_folder};
use super::marks;
use super::options::Intercept;
use super::overlay::Overlay;
use super::products::Products;
use super::request::{Request, Traps};
use super::scratch::{self, unwritable};
use super::setting::Setting;
use crate::whole_file;

impl ExecutionDir {
    /// Makes `request` run in a new overlay, which has what this folder's products have built.
    pub(super) fn overlay_for(&self, request: &mut Request) -> Result<Overlay> {
        let built = self.products.as_ref().and_then(|products| products.layer.get());
        if built.is_some() {
            request.invocation.env.push((Products::VARIABLE.into(), "1".into()));
        }
        let setting = &self.setting;
        let lower = built.into_iter().chain([&setting.kept_root]).cloned().collect();
        let serves = setting.options.intercept == Intercept::Overlay;
        let served = if serves { self.served_files() } else { Vec::new() };
        let overlay = Overlay::new(setting, lower, &served);
        let overlay = overlay.map_err(|error| unwritable(&setting.overlay.parent, &error))?;
        overlay.cover(request, setting, serves);
        // The marks are for the kept layer alone.
        let wants_marks = built.is_none() && request.traps != Some(Traps::All);
        if let Some(emulation) = request.emulation.as_mut().filter(|_| wants_marks) {
            let path = self.dir().join(MARKS);
            fs::copy(setting.kept_root.with_extension(MARKS), &path)
                .map_err(|error| unwritable(&path, &error))?;
            emulation.marks = Some(path.into());
        }
        Ok(overlay)
    }

    /// Discards an overlay, unless it has the build that this folder's products wait for.
    pub(super) fn take_back(&self, overlay: Overlay) -> Result<()> {
        if let Some(products) = self.products.as_ref().filter(|products| !products.is_filled()) {
            let layer = overlay.into_lower().map_err(|error| unwritable(self.dir(), &error))?;
            products.layer.get_or_init(|| layer);
        }
        Ok(())
    }

    /// A copy of the working folder as the tests left it in `overlay`, with the mutants on disk. It is
    /// outside the working folder, where a test runner would find the tests in it.
    pub(super) fn lasting_copy(&self, overlay: &Overlay) -> Result<PathBuf> {
        let (original, temporary) = (&self.setting.working_folder, scratch::parent_on_disk()?);
        let fill = || -> io::Result<PathBuf> {
            let parent = tempfile::Builder::new().prefix("httpmut-kept-").tempdir_in(&temporary)?;
            let copy = parent.path().join(original.file_name().unwrap_or("project".as_ref()));
            let mut layers = overlay.lower_layers();
            layers.folders.insert(0, overlay.upper().into());
            layers.within(original).copy_to(&copy)?;
            for fixture in self.setting.watched.files() {
                let Ok(inside) = fixture.path.strip_prefix(original) else { continue };
                let stand_ins = [self.served(fixture.number), self.written(fixture.number)];
                if let Some(contents) = stand_ins.into_iter().find(|file| file.exists()) {
                    layers::remove(&copy.join(inside))?;
                    fs::copy(contents, copy.join(inside))?;
                }
            }
            let _ = parent.keep();
            Ok(copy)
        };
        fill().map_err(|error| unwritable(&temporary, &error))
    }
}

impl Environment {
    /// Has later executions start with what is [worth keeping](KeepRules) of a baseline's changes.
    pub(super) fn keep_from_baseline(
        &self,
        upper: &Path,
        changed: &[PathBuf],
        setting: &Setting,
    ) -> Result<()> {
        let rules = KeepRules::new(&setting.working_folder, upper, setting.keeps_build());
        for path in changed.iter().map(|path| Path::new("/").join(path)) {
            if rules.keeps(&path) {
                let kept = keep(upper, &setting.kept_root, &path);
                kept.map_err(|error| unwritable(&below(&setting.kept_root, &path), &error))?;
            }
        }
        setting.mark_kept_files()
    }
}

impl Setting {
    /// Call after a change of the kept layer.
    pub(super) fn mark_kept_files(&self) -> Result<()> {
        let path = self.kept_root.with_extension(MARKS);
        whole_file::write(&path, &marks::of_layer(&self.kept_root))
            .map_err(|error| unwritable(&path, &error))
    }
}

/// Puts the `upper` layer's entry at an absolute `path` into the `kept` layer.
fn keep(upper: &Path, kept: &Path, path: &Path) -> io::Result<()> {
    let (source, destination) = (below(upper, path), below(kept, path));
    let Ok(status) = source.symlink_metadata() else { return Ok(()) };
    if is_whiteout(&status) && path.symlink_metadata().is_err() {
        return layers::remove(&destination);
    }
    // The upper layer is never written again, so a second name for a file saves copying it.
    if let Some((from, to)) = source.parent().zip(destination.parent()).filter(|_| status.is_file())
    {
        mirror_folder(from, to)?;
        if fs::hard_link(&source, &destination).is_ok() {
            return Ok(());
        }
    }
    copy_with_parents(upper, kept, &below("".as_ref(), path))
}
