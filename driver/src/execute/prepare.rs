//! The steps that come before any test: listing the tests, and building them.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use httpmut_protocol::variable;

use super::command::TestCommand;
use super::launch::Launch;
use super::launcher::Launcher;
use super::overrides::Overrides;
use super::runner::Bazel;
use super::system::{Execution, Invocation};
use super::{caches, listing};
use crate::language::{Injected, Program};

impl TestCommand {
    /// The command with its tests listed, and with the variables that keep build caches from hiding a
    /// mutant. It is not yet [`built`](Self::built).
    pub(super) fn prepared(&self, launcher: &mut Launcher) -> Result<Self> {
        if self.extras.build.is_some() {
            launcher.environment().set_builds()?;
        }
        let variables = caches::guard(self);
        let mut prepared = self.clone();
        for program in &mut prepared.programs {
            program.invocation.env.extend(variables.clone());
        }
        if let Some(listing) = &self.extras.listing {
            prepared.programs = listing::programs(&prepared, listing, launcher)?;
        }
        let environment = launcher.environment();
        if environment.options().tapping.is_some() {
            prepared.add_library_taps(environment.dir())?;
        }
        Ok(prepared)
    }

    /// Writes the taps into `scratch`. Several programs also get the labels that keep their responses apart.
    fn add_library_taps(&mut self, scratch: &Path) -> Result<()> {
        let taps = Injected::write(&scratch.join("_httpmut_taps"), |language| &language.taps)?;
        let are_several = self.programs.len() > 1;
        for Program { name, invocation } in &mut self.programs {
            invocation.load_first(&taps)?;
            if are_several {
                invocation.env.push((variable::LABEL.into(), name.to_string().into()));
            }
        }
        Ok(())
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
