//! The command line: one file a subcommand.

mod accept;
mod doctor;
mod export;
mod gates;
mod init;
mod last_run;
mod list;
mod manuals;
mod merge;
mod recheck;
mod replay;
mod replay_command;
mod report;
mod run;
mod sequences;
mod settings;
mod show;
mod skipped;
mod suggest;

use std::ffi::OsString;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use crate::exit::Exit;
use crate::mutation::Operator;
use crate::options::{MutantSettings, Options, RunArgs};
use crate::report::printable;

/// Finds the changes to HTTP responses that no test notices.
///
/// `run` is the default subcommand: `httpmut-drive -- pytest` is `httpmut-drive run -- pytest`.
#[derive(clap::Parser, Debug)]
#[command(name = "httpmut-drive", version, arg_required_else_help = true)]
struct Cli {
    /// The settings file [default: httpmut.toml, if there is one]
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand, Debug)]
enum Command {
    /// Run the tests against the mutants, and report what they miss
    Run(Box<RunArgs>),
    /// Write httpmut.toml and, with --ci, a workflow for GitHub Actions
    Init(Box<init::Args>),
    /// Tell how a run with the same arguments would go, without trying a mutant
    Doctor(Box<RunArgs>),
    /// List the mutants without running anything
    List(Box<list::Args>),
    /// Show what one mutant changes
    Show(Box<show::Args>),
    /// Run the tests against one mutant, with their own output and exit code
    Replay(Box<replay::Args>),
    /// Print the results of the last run
    Report(Box<report::Args>),
    /// Print a patch that adds proved assertions to the tests, for the findings of the last run
    Suggest(Box<last_run::FollowUpArgs>),
    /// Try the findings of the last run again, and tell which are fixed
    Recheck(Box<last_run::FollowUpArgs>),
    /// Write the findings of the last run to a baseline file, for --baseline
    Accept(Box<accept::Args>),
    /// Join the results of a run's shards
    Merge(Box<merge::Args>),
    /// Write the mutants to files without running tests
    Export(Box<export::Args>),
    /// Plan and record sequences of requests that pass values to one another
    Sequences(Box<sequences::Args>),
    /// Install the man pages and the shell completions
    Manuals(Box<manuals::Args>),
}

/// What a subcommand is given beside its flags.
#[derive(Default)]
struct Context {
    mutants: MutantSettings,
    factories: toml::Table,
    /// The settings file, if one was read.
    settings_file: Option<PathBuf>,
}

/// Runs `httpmut-drive` with this process's arguments.
pub fn main() -> ExitCode {
    main_with(Vec::new())
}

/// Runs `httpmut-drive` with this process's arguments, and with operators of your own beside the
/// built-in ones.
pub fn main_with(operators: Vec<Box<dyn Operator>>) -> ExitCode {
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.payload().downcast_ref::<String>() {
        // `println!` panics once the reader has gone, as `head` does.
        Some(message) if message.starts_with("failed printing to stdout: Broken pipe") => {
            std::process::exit(0)
        }
        _ => report_panic(panic),
    }));
    let operators = operators.into_iter().map(Arc::from).collect();
    let error = match catch_unwind(AssertUnwindSafe(|| dispatch(operators))) {
        Ok(Ok(exit)) => return exit.code().into(),
        Ok(Err(error)) if is_closed_pipe(&error) => return ExitCode::SUCCESS,
        Ok(Err(error)) => error,
        Err(_) => Exit::Internal
            .because("this is a fault in httpmut; please report it with the message above"),
    };
    let _ = writeln!(io::stderr(), "error: {}", printable(&format!("{error:#}")));
    Exit::of(&error).code().into()
}

fn dispatch(operators: Vec<Arc<dyn Operator>>) -> Result<Exit> {
    let mut command = Cli::command();
    let (arguments, mut context) = settings::apply(&command, with_subcommand(&command))?;
    crate::mask::learn_from_start(&arguments);
    context.mutants.operators = operators;
    let context = &context;
    let parsed = command.try_get_matches_from_mut(&arguments);
    let (cli, matches) = match parsed.and_then(|found| Ok((Cli::from_arg_matches(&found)?, found)))
    {
        Ok(parsed) => parsed,
        Err(error) => {
            if let Some(program) = program_in_place_of_subcommand(&error) {
                return Err(Exit::Usage.because(format!(
                    "{program} is not a subcommand. Put `--` before the command that runs your \
                     tests, as in `httpmut-drive -- {program}`"
                )));
            }
            match (arguments.len() == 1).then(init::advice).flatten() {
                Some(advice) => eprintln!("{advice}"),
                None => error.print()?,
            }
            return Ok(if error.use_stderr() { Exit::Usage } else { Exit::Finished });
        }
    };
    let resolve = |flags| Options::resolve(flags, &context.mutants, context.settings_file.clone());
    match cli.command {
        Command::Run(args) => {
            // Building gives the subcommands the global flags.
            command.build();
            let replay = command.find_subcommand("replay").expect("`replay` is a subcommand");
            let given = matches.subcommand_matches("run").expect("`run` was parsed");
            run::run(&resolve(*args)?, &replay_command::words(&arguments[0], replay, given))
        }
        Command::Init(args) => init::run(*args, context),
        Command::Doctor(args) => doctor::run(&resolve(*args)?),
        Command::List(args) => list::run(*args, context),
        Command::Show(args) => show::run(*args, context),
        Command::Replay(args) => replay::run(*args, context),
        Command::Report(args) => report::run(*args, context),
        Command::Suggest(args) => suggest::run(&args, context),
        Command::Recheck(args) => recheck::run(&args, context),
        Command::Accept(args) => accept::run(*args, context),
        Command::Merge(args) => merge::run(*args, context),
        Command::Export(args) => export::run(*args, context),
        Command::Sequences(args) => sequences::run(*args, context),
        Command::Manuals(args) => manuals::run(*args, Cli::command()),
    }
}

/// This process's arguments, with `run` put in where a flag comes before any subcommand.
fn with_subcommand(command: &clap::Command) -> Vec<OsString> {
    let mut arguments: Vec<_> = std::env::args_os().collect();
    let word = |index: usize| arguments.get(index).map(|word| word.to_string_lossy());
    let at = match word(1).as_deref() {
        Some("--config") => 3,
        Some(flag) if flag.starts_with("--config=") => 2,
        _ => 1,
    };
    let is_run = match word(at).as_deref() {
        Some("-h" | "--help" | "-V" | "--version") => false,
        Some(word) => word.starts_with('-') && command.find_subcommand(word).is_none(),
        None => at > 1 || std::path::Path::new(settings::FILE).exists(),
    };
    if is_run {
        arguments.insert(1.min(arguments.len()), "run".into());
    }
    arguments
}

/// The program in a mistake such as `httpmut-drive pytest`.
fn program_in_place_of_subcommand(error: &clap::Error) -> Option<String> {
    let word = error.get(ContextKind::InvalidSubcommand)?.to_string();
    let is_unknown = error.kind() == ErrorKind::InvalidSubcommand;
    (is_unknown && which::which(&word).is_ok()).then_some(word)
}

/// Whether `error` only means that the reader of standard output has gone, as `head` does.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    let kind = error.downcast_ref::<io::Error>().map(io::Error::kind);
    let kind = kind.or_else(|| error.downcast_ref::<serde_json::Error>()?.io_error_kind());
    // Another pipe, such as one to a test process, must not end a gated run with success.
    let stdout = io::stdout();
    let mut polled = [PollFd::new(stdout.as_fd(), PollFlags::empty())];
    kind == Some(io::ErrorKind::BrokenPipe) && poll(&mut polled, PollTimeout::ZERO) == Ok(1)
}
