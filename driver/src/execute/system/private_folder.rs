//! Gives each execution a working folder of its own, and takes it back afterwards.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::changes::ChangeTracker;
use super::environment::Environment;
use super::execution_dir::ExecutionDir;
use super::kept;
use super::layers::{Layers, copy_with_parents};
use super::overlay::Overlay;
use super::products::{Built, Products};
use super::request::Request;
use super::scratch::unwritable;
use super::setting::{Protection, Setting};
use super::workspace::{Workspace, large_dependencies};

pub(super) enum PrivateFolder {
    Overlay(Overlay),
    Copy(Box<Workspace>),
}

impl PrivateFolder {
    pub(super) fn tracker(&mut self) -> &mut ChangeTracker {
        match self {
            Self::Overlay(overlay) => &mut overlay.tracker,
            Self::Copy(workspace) => &mut workspace.tracker,
        }
    }

    /// What the execution found at its start.
    pub(super) fn layers(&self, setting: &Setting) -> Layers {
        match self {
            Self::Overlay(_) => setting.layers(),
            Self::Copy(workspace) => workspace.layers.clone(),
        }
    }
}

impl Environment {
    /// Makes `request` run in a private folder, which has what the execution folder's products have built.
    pub(super) fn lend_folder(
        &self,
        request: &mut Request,
        execution_dir: &ExecutionDir,
    ) -> Result<PrivateFolder> {
        let built = execution_dir.products.as_ref().and_then(|products| products.built.get());
        if built.is_some() {
            request.invocation.env.push((Products::VARIABLE.into(), "1".into()));
        }
        let Protection::Overlay(plan) = &execution_dir.setting.protection else {
            let workspace = self.workspace(execution_dir, built)?;
            workspace.place(request);
            return Ok(PrivateFolder::Copy(workspace.into()));
        };
        let mut lower = vec![execution_dir.setting.kept_root.as_path()];
        if let Some(Built::Layer(layer)) = built {
            lower.insert(0, layer);
        }
        let namespaces = request.namespaces.as_mut().context("an overlay needs namespaces")?;
        let served = if namespaces.serves { execution_dir.served_files() } else { Vec::new() };
        let overlay = Overlay::new(plan, &execution_dir.setting.working_folder, &lower, &served);
        let overlay = overlay.map_err(|error| unwritable(&plan.parent, &error))?;
        namespaces.mounts.clone_from(&overlay.mounts);
        Ok(PrivateFolder::Overlay(overlay))
    }

    /// Discards the `changed` paths, unless they are the build that the execution folder's products wait for.
    pub(super) fn take_back(
        &self,
        folder: PrivateFolder,
        execution_dir: &ExecutionDir,
        changed: &[PathBuf],
    ) -> Result<()> {
        let unfilled = execution_dir.products.as_ref().filter(|products| !products.is_filled());
        match (folder, unfilled) {
            (PrivateFolder::Overlay(_), None) => {}
            (PrivateFolder::Overlay(overlay), Some(products)) => {
                let layer = overlay.into_lower().map_err(|error| unwritable(self.dir(), &error))?;
                products.built.get_or_init(|| Built::Layer(layer));
            }
            (PrivateFolder::Copy(workspace), Some(products)) => {
                products.built.get_or_init(|| Built::Copy(workspace.folder().to_owned()));
            }
            (PrivateFolder::Copy(mut workspace), None) => {
                // A copy that can't be restored is never used again.
                if restore(&mut workspace, changed).is_ok() {
                    let pool = execution_dir.products.as_ref().map(|products| &products.copies);
                    pool.unwrap_or(&self.workspaces).put(*workspace);
                }
            }
        }
        Ok(())
    }

    /// Has later executions start with what is [worth keeping](kept) of a baseline's changes.
    pub(super) fn keep_from_baseline(
        &self,
        written: &Path,
        changed: &[PathBuf],
        setting: &Setting,
    ) -> Result<()> {
        let keeps_build = setting.options.keeps_first_build && !setting.options.builds;
        let is_kept = |path: &&PathBuf| {
            let stored = written.join(path);
            stored.symlink_metadata().is_ok() && kept::is_worth_keeping(path, &stored, keeps_build)
        };
        let paths: Vec<_> = changed.iter().filter(is_kept).cloned().collect();
        let kept_folder = setting.kept_folder();
        for path in &paths {
            let copied = copy_with_parents(written, &kept_folder, path);
            copied.map_err(|error| unwritable(&kept_folder.join(path), &error))?;
        }
        for mut workspace in Vec::from_iter(std::iter::from_fn(|| self.workspaces.take())) {
            if restore(&mut workspace, &paths).is_ok() {
                self.workspaces.put(workspace);
            }
        }
        Ok(())
    }

    /// An idle copy or a new one, with a table that has its fixtures.
    fn workspace(&self, execution_dir: &ExecutionDir, built: Option<&Built>) -> Result<Workspace> {
        let (setting, parent) = (&*execution_dir.setting, self.disk().path());
        let original = &setting.working_folder;
        let mut workspace = if let Some((Built::Copy(folder), products)) =
            built.zip(execution_dir.products.as_ref())
        {
            let layers = Layers { folders: vec![folder.clone()], ..Layers::default() };
            let copy = || Workspace::new(original, layers, HashSet::new(), parent);
            products.copies.take().map_or_else(copy, Ok)?
        } else if let Some(idle) = self.workspaces.take() {
            idle
        } else {
            // Only the seccomp guard keeps the tests from writing through a link.
            let linked = setting.can_trap.then(|| large_dependencies(original));
            Workspace::new(original, setting.layers(), linked.unwrap_or_default(), parent)?
        };
        if workspace.tables.as_ref().is_none_or(|(_, source)| *source != setting.table) {
            let mut watched = setting.watched.clone();
            // A program that the baseline compiled may have the first copy's path built in.
            let first = self.first_copy.get_or_init(|| workspace.folder().to_owned());
            for folder in HashSet::from([first, workspace.folder()]) {
                watched.entries.extend(setting.watched.in_copy(original, folder));
            }
            let table = self.write_table(&watched, setting.options.allow_network)?;
            workspace.tables = Some((table, setting.table.clone()));
        }
        Ok(workspace)
    }
}

fn restore(workspace: &mut Workspace, changed: &[PathBuf]) -> io::Result<()> {
    if !changed.is_empty() {
        workspace.layers.restore(workspace.folder(), changed)?;
        workspace.tracker.reset();
    }
    Ok(())
}
