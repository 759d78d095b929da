//! Keeps what one execution builds, so that later ones start from it.

use std::fs;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::Result;

use super::idle::Idle;
use super::job::Job;
use super::scratch::{self, unwritable};
use super::setting::Sandbox;
use super::slot::Slot;
use super::stage::Stage;
use super::workspace::Workspace;

/// The first execution that is given this fills it. The others see its files, and leave them as
/// they are.
#[derive(Default)]
pub(crate) struct Products {
    kept: OnceLock<Kept>,
    copies: Idle<Workspace>,
}

enum Kept {
    /// Has the upper layer of each overlaid folder, by its number.
    Layers(PathBuf),
    Copy(Box<Workspace>),
}

impl Products {
    /// Is set in an execution that needs no build.
    pub(crate) const VARIABLE: &str = "HTTPMUT_BUILT";

    pub(super) fn is_filled(&self) -> bool {
        self.kept.get().is_some()
    }

    pub(super) fn lend<T>(
        &self,
        stage: &Stage,
        mut job: Job,
        slot: &Slot,
        run: impl FnOnce(Job) -> Result<T>,
    ) -> Result<T> {
        let Some(kept) = self.kept.get() else { return self.fill(stage, job, slot, run) };
        job.invocation.env.push((Self::VARIABLE.into(), "1".into()));
        match kept {
            Kept::Layers(folder) => {
                job.namespaces.iter_mut().for_each(|it| it.products = Some(folder.into()));
                run(job)
            }
            Kept::Copy(built) => {
                let twin = || built.twin(&slot.setting, &stage.scratch);
                self.copies.lend(twin, |copy| run(copy.place(job)))
            }
        }
    }

    fn fill<T>(
        &self,
        stage: &Stage,
        job: Job,
        slot: &Slot,
        run: impl FnOnce(Job) -> Result<T>,
    ) -> Result<T> {
        if slot.setting.sandbox == Sandbox::Copy {
            let workspace = Workspace::temporary(&slot.setting, &stage.scratch)?;
            let result = run(workspace.place(job));
            self.kept.get_or_init(|| Kept::Copy(workspace.into()));
            return result;
        }
        let result = run(job);
        let folder = slot.dir().with_extension("products");
        let keep = || {
            fs::create_dir(&folder)?;
            for entry in fs::read_dir(slot.dir())? {
                let name = entry?.file_name().to_string_lossy().into_owned();
                if let Some((_, index)) =
                    name.strip_prefix("layer-").and_then(|it| it.split_once('-'))
                {
                    fs::rename(slot.dir().join(&name).join("upper"), folder.join(index))?;
                }
            }
            Ok(())
        };
        keep().map_err(|error| unwritable(&folder, &error))?;
        self.kept.get_or_init(|| Kept::Layers(folder));
        result
    }
}

impl Drop for Products {
    fn drop(&mut self) {
        if let Some(Kept::Layers(folder)) = self.kept.get() {
            scratch::remove(folder);
        }
    }
}
