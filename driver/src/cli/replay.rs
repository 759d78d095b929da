//! The `replay` subcommand.

use std::ffi::OsStr;
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use anyhow::Result;

use super::Context;
use super::inputs::Inputs;
use super::suite::SuiteArgs;
use crate::execute::system::Cancel;
use crate::execute::{Replay, Watched};
use crate::exit::Exit;
use crate::journal::{DEFAULT_FOLDER, Folder};
use crate::mutation::MutantId;
use crate::report::printable;

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// The mutant, as `list` or a report names it
    id: MutantId,

    /// Run nothing, and print the variables that switch the mutant on, as for a debugger
    #[arg(long)]
    print_env: bool,

    /// Run in a copy of the working folder that has the mutant on disk, and leave it there
    #[arg(long, conflicts_with = "print_env")]
    keep: bool,

    /// The folder in which --print-env keeps the mutant
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER)]
    output: PathBuf,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    suite: SuiteArgs,
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let command = (!args.print_env).then(|| args.suite.command()).transpose()?;
    let rules = args.inputs.rules(context)?;
    let loaded = args.suite.recordings(&args.inputs, &rules, &Cancel::new()?)?;
    let (subject, mutant) = loaded.find(args.id)?;
    let watched = Watched::of(&loaded.subjects, &loaded.skipped);
    let options = args.suite.system.stage_options();
    let replay = Replay::new(&watched, &options, args.id, subject, &[mutant])?;
    if let Some(command) = command {
        return replay.run(&command, args.keep, |remark| eprintln!("{}", printable(remark)));
    }

    let folder = Folder::claim(&args.output)?;
    let mut out = io::stdout().lock();
    for (name, value) in replay.prepare(&folder.path().join("replay").join(args.id.to_string()))? {
        out.write_all(&[name.as_bytes(), b"=", &quoted(&value)?, b"\n"].concat())?;
    }
    Ok(Exit::Finished)
}

/// Quoted only where a shell needs it, so that `env $(...)` works as well as `eval`.
fn quoted(value: &OsStr) -> Result<Vec<u8>> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+=:,@".contains(byte);
    Ok(match value.as_bytes() {
        bytes if bytes.iter().all(is_plain) => bytes.to_vec(),
        bytes => shlex::bytes::try_quote(bytes)?.into_owned(),
    })
}
