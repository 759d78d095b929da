//! The `replay` subcommand.

use crate::exit::Exit;

#[derive(clap::Args, Debug)]
pub(super) struct Args {}

pub(super) fn run(_args: Args, _context: &super::Context) -> anyhow::Result<Exit> {
    Err(Exit::Internal.because("`replay` is not built yet"))
}
