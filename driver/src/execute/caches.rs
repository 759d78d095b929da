//! Keeps build tools from replaying a cached pass, and from caching what they make of a mutant.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;
use walkdir::WalkDir;

use super::command::TestCommand;

type Variables = Vec<(OsString, OsString)>;

/// Where Cargo builds if its own target folder is out of a sandbox's reach.
const OWN_TARGET: &str = "httpmut.target";

/// Commands that build into the working folder before they test.
const BUILDERS: [&str; 9] =
    ["cargo", "make", "gmake", "ninja", "cmake", "mvn", "mvnw", "gradle", "gradlew"];

/// Commands whose scripts often compile before they test, but never from a fixture.
const SCRIPT_RUNNERS: [&str; 4] = ["npm", "pnpm", "yarn", "tsc"];

/// The names of the programs that the command mentions, inside a `sh -c` too.
fn mentioned(command: &TestCommand) -> Vec<String> {
    let program = command.programs.iter().take(1).map(|program| &program.invocation);
    let words = program.flat_map(|it| [&it.program].into_iter().chain(&it.args));
    let words = words.map(|word| word.to_string_lossy());
    let text: Vec<_> =
        words.chain(command.extras.build.iter().map(|it| it.0.as_str().into())).collect();
    let words = text.iter().flat_map(|it| it.split([' ', '\t', '\n', ';', '&', '|', '(']));
    words.filter_map(|word| word.rsplit('/').next()).map(str::to_owned).collect()
}

pub(super) fn mentions(command: &TestCommand, programs: &[&str]) -> bool {
    mentioned(command).iter().any(|name| programs.contains(&name.as_str()))
}

/// Whether the command could leave a mutant, or something built from one, in a build folder.
pub(super) fn builds_in_place(command: &TestCommand) -> bool {
    mentions(command, &BUILDERS)
}

/// Whether the command's first run may compile something that later ones should start from.
pub(super) fn may_compile(command: &TestCommand) -> bool {
    command.extras.build.is_none()
        && (builds_in_place(command) || mentions(command, &SCRIPT_RUNNERS))
}

/// The variables for every execution of `command`. Private caches go below `scratch`.
pub(super) fn guard(command: &TestCommand, scratch: &Path) -> Result<Variables> {
    let mut variables = vec![("CCACHE_DISABLE".into(), "1".into())];
    if mentions(command, &["go"]) || has_go_module() {
        variables.extend(go(scratch)?);
    }
    if mentions(command, &["cargo"]) {
        variables.extend(cargo()?);
    }
    Ok(variables)
}

fn has_go_module() -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    let below = WalkDir::new(&here).min_depth(1).max_depth(1).into_iter().flatten();
    let mut folders = here.ancestors().map(Path::to_owned).chain(below.map(|it| it.into_path()));
    folders.any(|folder| folder.join("go.mod").exists())
}

/// What a tool says of its own settings, if it is there to ask.
fn ask(command: &mut Command) -> Option<serde_json::Value> {
    let answer = command.stdin(Stdio::null()).stderr(Stdio::null()).output().ok()?;
    serde_json::from_slice(&answer.stdout).ok()
}

/// Go's flags may come from its settings file, which a variable would hide.
fn go(scratch: &Path) -> Result<Variables> {
    let mut go = Command::new("go");
    go.args(["env", "-json", "GOFLAGS", "GOCACHE"]).env("GOTOOLCHAIN", "local");
    let Some(settings) = ask(&mut go) else { return Ok(Vec::new()) };
    let setting = |name: &str| settings[name].as_str().unwrap_or_default();
    let cache = scratch.join("go-build");
    if !cache.exists() {
        mirror(Path::new(setting("GOCACHE")), &cache)?;
    }
    let flags = format!("{} -count=1", setting("GOFLAGS"));
    Ok(vec![("GOFLAGS".into(), flags.into()), ("GOCACHE".into(), cache.into())])
}

/// A cache that starts with links to the user's entries, which are named for their contents, and
/// keeps new ones to itself.
fn mirror(original: &Path, private: &Path) -> Result<()> {
    fs::create_dir_all(private)?;
    for entry in WalkDir::new(original).min_depth(1).max_depth(2).into_iter().flatten() {
        let twin = private.join(entry.path().strip_prefix(original)?);
        match entry.depth() {
            1 if entry.file_type().is_dir() => fs::create_dir(twin)?,
            1 => {}
            _ => symlink(entry.path(), twin)?,
        }
    }
    Ok(())
}

/// A sandbox covers only the working folder, so a target folder elsewhere is left alone.
fn cargo() -> Result<Variables> {
    let question = ["metadata", "--no-deps", "--offline", "--format-version=1"];
    let metadata = ask(Command::new("cargo").args(question)).unwrap_or_default();
    let Some(target) = metadata["target_directory"].as_str() else { return Ok(Vec::new()) };
    let inside = match Path::new(target).strip_prefix(std::env::current_dir()?) {
        // Relative, so that a copy of the working folder uses its own.
        Ok(inside) if !Path::new(target).is_symlink() => inside.to_owned(),
        _ => PathBuf::from(OWN_TARGET),
    };
    let is_usual = inside == OsStr::new("target") && std::env::var_os("CARGO_TARGET_DIR").is_none();
    Ok(Vec::from_iter((!is_usual).then(|| ("CARGO_TARGET_DIR".into(), inside.into()))))
}
