//! Builds test targets, with other contents for some source files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{PoisonError, RwLock};

use anyhow::{Context, Result};
use httpmut_base::exit::Exit;

use super::Target;
use super::client::{Client, refusal};
use super::farm::Farm;

/// Bazel's exit code when a target doesn't build. Any other is about Bazel itself.
const BUILD_FAILED: i32 = 1;

/// Files of the workspace, each with the contents that a build should see.
pub type Written = Vec<(PathBuf, Vec<u8>)>;

#[derive(Debug)]
pub struct Workshop {
    client: Client,
    /// Without one, builds are the user's own, and so of no mutant.
    farm: Option<Farm>,
    bin: PathBuf,
    /// The name of the workspace's folder in runfiles.
    pub name: PathBuf,
    /// Tests read it, and a build writes it.
    state: RwLock<State>,
}

#[derive(Debug, Default)]
struct State {
    written: Written,
    /// The labels that have been built since.
    built: BTreeSet<String>,
}

impl Workshop {
    pub(super) fn open(root: &Path, is_private: bool) -> Result<Self> {
        let farm = is_private.then(|| Farm::of(root)).transpose().map_err(|error| {
            let advice = "Set TMPDIR to a folder with room for a build";
            Exit::Usage.because(format!("cannot link to {}: {error}. {advice}", root.display()))
        })?;
        let private = |farm: &Farm| Client::private(&farm.workspace, &farm.output_base);
        let client = farm.as_ref().map_or_else(Client::users_own, private);
        let (bin, name, state) = Default::default();
        // Made first, so that its server is ended whatever happens.
        let mut workshop = Self { client, farm, bin, name, state };
        let info = workshop.client.answer(&["info", "bazel-bin", "execution_root"])?;
        let value = |key: &str| {
            let found = info.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "));
            found.map(Path::new).with_context(|| format!("`bazel info` gives no {key}"))
        };
        workshop.bin = value("bazel-bin")?.to_owned();
        workshop.name = value("execution_root")?.file_name().unwrap_or_default().into();
        Ok(workshop)
    }

    /// Whether it can build mutants.
    pub fn is_private(&self) -> bool {
        self.farm.is_some()
    }

    pub fn runfiles(&self, target: &Target) -> PathBuf {
        let mut path = self.bin.join(&target.executable).into_os_string();
        path.push(".runfiles");
        path.into()
    }

    /// Calls `test` while `targets` are built from `written`. If they don't build, gives the output.
    pub fn with<T>(
        &self,
        written: Written,
        targets: &[&Target],
        test: impl FnOnce() -> T,
    ) -> Result<Result<T, Vec<u8>>> {
        let state = self.state.read().unwrap_or_else(PoisonError::into_inner);
        if state.written == written && targets.iter().all(|it| state.built.contains(&it.label)) {
            return Ok(Ok(test()));
        }
        drop(state);
        let mut state = self.state.write().unwrap_or_else(PoisonError::into_inner);
        if state.written != written {
            let earlier = std::mem::replace(&mut *state, State { written, built: BTreeSet::new() });
            let restored = earlier.written.iter().map(|it| (&it.0, None));
            let changed = state.written.iter().map(|it| (&it.0, Some(it.1.as_slice())));
            let farm =
                self.farm.as_ref().context("a mutant can't be built in the user's workspace")?;
            for (path, contents) in restored.chain(changed) {
                farm.set(path, contents).map_err(|error| {
                    Exit::Usage.because(format!("cannot mutate {}: {error}", path.display()))
                })?;
            }
        }
        let labels = targets.iter().map(|it| &*it.label).filter(|it| !state.built.contains(*it));
        let labels: Vec<_> = labels.collect();
        if !labels.is_empty() {
            let mut arguments = vec!["build", "--build_runfile_links", "--color=no", "--curses=no"];
            arguments.extend(self.farm.as_ref().map(|_| "--noremote_upload_local_results"));
            let output = self.client.run(&[&arguments[..], &["--"], &labels].concat())?;
            match output.status.code() {
                Some(0) => state.built.extend(labels.into_iter().map(str::to_owned)),
                Some(BUILD_FAILED) => return Ok(Err(output.stderr)),
                _ => return Err(refusal("build", &output)),
            }
        }
        Ok(Ok(test()))
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        // This also ends the server, and removes what is read-only.
        if self.farm.is_some() {
            let _ = self.client.run(&["clean", "--expunge"]);
        }
    }
}
