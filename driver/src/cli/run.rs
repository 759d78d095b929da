//! The `run` subcommand.

use crate::exit::Exit;

#[derive(clap::Args, Debug)]
pub(super) struct Args {}

pub(super) fn run(_args: Args, _context: &super::Context) -> anyhow::Result<Exit> {
    Err(Exit::Internal.because("`run` is not built yet"))
}
