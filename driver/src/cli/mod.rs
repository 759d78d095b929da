//! The command line: one file a subcommand.

mod replay;
mod report;
mod run;
mod sequences;

/// Runs `httpmut-drive` with this process's arguments.
pub fn main() -> std::process::ExitCode {
    crate::exit::Exit::Internal.code().into()
}

/// What a subcommand is given beside its flags.
struct Context {}
