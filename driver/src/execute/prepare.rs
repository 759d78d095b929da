//! The steps that come before any test: listing the tests, and building them.

use std::time::Duration;

use anyhow::Result;

use super::command::TestCommand;
use super::launch::Launch;
use super::launcher::Launcher;
use super::overrides::Overrides;
use super::runner::{Bazel, add_library_taps};
use super::system::{Execution, Invocation};
use super::{caches, listing};

impl TestCommand {
    /// The command with its tests listed, and with the variables that keep build caches from hiding a
    /// mutant. It is not yet [`built`](Self::built).
    pub(super) fn prepared(&self, launcher: &mut Launcher) -> Result<Self> {
        if self.extras.build.is_some() {
            launcher.environment().set_builds()?;
        }
        let variables = caches::guard(self);
        let mut prepared = self.clone();
        prepared
            .programs
            .iter_mut()
            .for_each(|program| program.invocation.env.extend(variables.clone()));
        if let Some(listing) = &self.extras.listing {
            prepared.programs = listing::programs(&prepared, listing, launcher)?;
        }
        let environment = launcher.environment();
        if environment.options().tapping.is_some() {
            add_library_taps(&mut prepared.programs, environment.dir())?;
        }
        Ok(prepared)
    }

    /// Runs the build, and no test.
    pub(super) fn build_alone(
        &self,
        launcher: &mut Launcher,
        overrides: &Overrides,
        timeout: Duration,
    ) -> Result<Execution> {
        if let Some(tests) = &self.extras.bazel {
            let everything =
                Overrides { prebuilt: overrides.prebuilt.clone(), ..Overrides::nothing() };
            return Bazel::new(tests, launcher.environment())?.build(&everything);
        }
        let mut env = caches::guard(self);
        // The compiler's errors are read, so they must be in English.
        env.push(("LANGUAGE".into(), "C".into()));
        let nothing = Invocation { program: "true".into(), args: Vec::new(), env };
        launcher.run(&Launch::fresh(&self.after_build(&nothing), overrides, Some(timeout)))
    }
}
