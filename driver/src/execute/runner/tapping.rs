//! Has the interpreters that a test command starts load the library taps.

use std::path::Path;

use anyhow::Result;
use httpmut_protocol::variable;

use crate::execute::command::Program;
use crate::language::Injected;

/// Writes the taps into `scratch`. Several programs also get the labels that keep their responses apart.
pub(in crate::execute) fn add_library_taps(programs: &mut [Program], scratch: &Path) -> Result<()> {
    let taps = Injected::write(&scratch.join("_httpmut_taps"), |language| &language.taps)?;
    let are_several = programs.len() > 1;
    for Program { name, invocation } in programs {
        invocation.load_first(&taps)?;
        if are_several {
            invocation.env.push((variable::LABEL.into(), name.to_string().into()));
        }
    }
    Ok(())
}
