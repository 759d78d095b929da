//! The `report` subcommand.

use crate::exit::Exit;

#[derive(clap::Args, Debug)]
pub(super) struct Args {}

pub(super) fn run(_args: Args, _context: &super::Context) -> anyhow::Result<Exit> {
    Err(Exit::Internal.because("`report` is not built yet"))
}
