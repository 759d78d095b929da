//! The `manuals` subcommand.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap_complete::Shell;

use crate::exit::Exit;

/// Where each shell looks, under `PREFIX/share`.
const COMPLETIONS: [(Shell, &str); 3] = [
    (Shell::Bash, "bash-completion/completions/httpmut-drive"),
    (Shell::Zsh, "zsh/site-functions/_httpmut-drive"),
    (Shell::Fish, "fish/vendor_completions.d/httpmut-drive.fish"),
];

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// They go under PREFIX/share; for example ~/.local
    #[arg(value_name = "PREFIX")]
    prefix: PathBuf,
}

pub(super) fn run(args: Args, command: clap::Command) -> Result<Exit> {
    let share = args.prefix.join("share");
    write(&share, command).map_err(|error| {
        let share = share.display();
        Exit::Usage.because(format!("cannot write to {share}: {error}. Give a writable prefix."))
    })?;
    Ok(Exit::Finished)
}

fn write(share: &Path, mut command: clap::Command) -> io::Result<()> {
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    clap_mangen::generate_to(command.clone(), pages)?;
    let name = command.get_name().to_owned();
    for (shell, file) in COMPLETIONS {
        let (path, mut script) = (share.join(file), Vec::new());
        clap_complete::generate(shell, &mut command, &name, &mut script);
        fs::create_dir_all(path.parent().unwrap_or(share))?;
        // For bash, clap_complete 4.6 spells a hyphen in the program's name in two ways, and so
        // would complete nothing after a subcommand.
        let script = String::from_utf8_lossy(&script);
        fs::write(path, script.replace("httpmut__subcmd__drive", "httpmut__drive"))?;
    }
    Ok(())
}
