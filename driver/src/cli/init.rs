//! The `init` subcommand, and what `httpmut-drive` proposes when it is given no arguments.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use httpmut_sequence::Specification;

use super::{Context, settings};
use crate::exit::Exit;
use crate::language::{Proposal, proposals};
use crate::options::usual_specification;
use crate::report::printable;

const WORKFLOW: &str = ".github/workflows/httpmut.yml";
/// A build that is not a release knows no repository, so its workflow expects httpmut's source here.
const VENDORED_ACTION: &str = "./vendor/httpmut";

#[derive(clap::Args, Debug)]
pub(super) struct Args {
    /// Also write a workflow for GitHub Actions
    #[arg(long)]
    ci: bool,

    /// Where that workflow finds httpmut's action: OWNER/REPOSITORY@TAG, or a folder
    #[arg(long, value_name = "ACTION", default_value = option_env!("HTTPMUT_ACTION").unwrap_or(VENDORED_ACTION))]
    action: String,

    /// The test command [default: the one that the project's files suggest]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

/// What to tell a user who gave no arguments. None if the folder suggests no command.
pub(super) fn advice() -> Option<String> {
    let found = proposals();
    let (first, last) = match found.len() {
        0 => return None,
        1 => ("To judge this project's tests, run", "`httpmut-drive init` saves that"),
        _ => (
            "This project has several kinds of test. To judge one, run",
            "`httpmut-drive init -- COMMAND` saves a command",
        ),
    };
    let line = |proposal: &Proposal| {
        let flags = match usual_specification() {
            _ if !proposal.is_traced => String::new(),
            Some(path) => format!(" --quick --openapi {}", path.display()),
            None => " --quick".to_owned(),
        };
        format!("    httpmut-drive{flags} -- {}\n", proposal.command)
    };
    let lines: String = found.iter().map(line).collect();
    Some(format!("{first}\n\n{lines}\n{last} in {}, and --help tells the rest.", settings::FILE))
}

pub(super) fn run(args: Args, context: &Context) -> Result<Exit> {
    let found = proposals();
    let command = match (&args.command[..], &found[..]) {
        ([], [only]) => only.command.split(' ').map(String::from).collect(),
        ([], _) => {
            let commands =
                Vec::from_iter(found.iter().map(|proposal| format!("`{}`", proposal.command)));
            let why = match commands.len() {
                0 => "no file here shows how the tests are run".to_owned(),
                _ => format!("the tests here may be run by {}", commands.join(" or ")),
            };
            return Err(Exit::Usage
                .because(format!("{why}. Name the command: httpmut-drive init -- COMMAND")));
        }
        (given, _) => given.to_vec(),
    };
    let is_same_program =
        |proposal: &&Proposal| proposal.command.split(' ').next() == Some(&command[0]);
    let proposal = found.iter().find(is_same_program);

    match &context.settings_file {
        Some(path) if args.ci => println!("Kept {}.", printable(&path.to_string_lossy())),
        Some(path) => return Err(exists(path)),
        None => {
            create(Path::new(settings::FILE), &settings_text(&command, proposal))?;
            println!("Wrote {}. `httpmut-drive` now needs no arguments.", settings::FILE);
        }
    }
    if args.ci {
        create(Path::new(WORKFLOW), &workflow_text(&args.action, proposal))?;
        println!("Wrote {WORKFLOW}. Check that its steps install all that your tests need.");
        if args.action == VENDORED_ACTION {
            println!(
                "It expects httpmut's source in {VENDORED_ACTION}, as a submodule; --action names another place."
            );
        }
    }
    Ok(Exit::Finished)
}

fn settings_text(command: &[String], proposal: Option<&Proposal>) -> String {
    let mut text = format!(
        "# These are the settings of httpmut-drive. Each of its long flags can be a key here.\ncommand = {}\n",
        toml::Value::from(command.to_vec())
    );
    if proposal.is_some_and(|proposal| proposal.is_traced) {
        text += "# A quick run gives the findings and no score. `--quick=false` makes a whole run.\nquick = true\n";
        if let Some(path) = usual_specification().filter(|path| Specification::load(path).is_ok()) {
            text += &format!(
                "# This says what else the API may send.\nopenapi = \"{}\"\n",
                path.display()
            );
        }
    }
    text
}

fn workflow_text(action: &str, proposal: Option<&Proposal>) -> String {
    // A JSON string is a YAML string too.
    let quoted = |text: &str| serde_json::Value::from(text).to_string();
    include_str!("workflow.yml")
        .replace("INSTALL", &quoted(proposal.map_or("true", |proposal| &proposal.install)))
        .replace("ACTION", &quoted(action))
}

/// Writes a new file, and never replaces one.
fn create(path: &Path, text: &str) -> Result<()> {
    let write = || {
        fs::create_dir_all(Path::new(".").join(path).parent().unwrap_or(path))?;
        File::create_new(path)?.write_all(text.as_bytes())
    };
    write().map_err(|error: io::Error| match path.exists() {
        true => exists(path),
        false => Exit::Usage.because(format!("cannot write {}: {error}", path.display())),
    })
}

fn exists(path: &Path) -> anyhow::Error {
    Exit::Usage.because(format!("{} exists already, and is left as it is", path.display()))
}
