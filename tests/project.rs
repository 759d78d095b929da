//! A throwaway project folder in which the real binary is run.
// Each test program uses its own part of this.
#![allow(dead_code)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

pub const DRIVER: &str = env!("CARGO_BIN_EXE_httpmut-drive");
/// The variable that names a folder which the tests may really change.
pub const ALLOW_WRITE: &str = "HTTPMUT_ALLOW_WRITE";
/// The variable that makes httpmut skip the waits that it makes on purpose, unless it is empty.
pub const SKIP_WAITS: &str = "HTTPMUT_SKIP_WAITS";

/// The top of the checkout.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// A path under the folder where `tests/run` installs libraries.
pub fn installed(path: &str) -> PathBuf {
    checkout().join("target/test-libraries").join(path)
}

/// Whether every program, or absolute path, exists. If not, the test is named as skipped and
/// should return; under `CI=true` it fails.
pub fn toolchain<P: AsRef<Path>>(needs: impl IntoIterator<Item = P>) -> bool {
    let present = |need: &Path| match need.is_absolute() {
        true => need.exists(),
        false => which::which(need).is_ok(),
    };
    match needs.into_iter().find(|need| !present(need.as_ref())) {
        Some(missing) => skip(&format!("{} is missing", missing.as_ref().display())),
        None => return true,
    }
    false
}

/// Names the running test as skipped, for `tests/run` to list; under `CI=true` it fails.
pub fn skip(why: &str) {
    use std::io::Write;
    let line = format!("skipped {}: {why}\n", std::thread::current().name().unwrap_or("a test"));
    assert!(std::env::var("CI").as_deref() != Ok("true"), "{line}");
    // Not `eprint!`, which the harness swallows for a passing test.
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

pub struct Project {
    /// Whether httpmut waits as it does for a user. A response that follows the clock needs that.
    pub has_real_waits: bool,
    folder: tempfile::TempDir,
    /// Holds the files that [`Project::link_outside`] makes.
    outside: std::sync::OnceLock<tempfile::TempDir>,
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::Builder::new().prefix("httpmut-test-").tempdir().unwrap();
        Self { has_real_waits: false, folder, outside: Default::default() }
    }

    /// A project that starts as a copy of a folder of the checkout.
    pub fn copy_of(folder: &str) -> Self {
        let project = Self::new();
        let source = checkout().join(folder).join(".");
        Ran::of(Command::new("cp").arg("-R").arg(source).arg(project.root())).success();
        project
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Makes `name` a link to a path outside the project, and returns that path. What the tests
    /// write there lasts, since httpmut is told to allow it.
    pub fn link_outside(&self, name: &str) -> PathBuf {
        let target = self.outside.get_or_init(|| tempfile::tempdir().unwrap()).path().join(name);
        std::os::unix::fs::symlink(&target, self.path(name)).unwrap();
        target
    }

    /// Writes an executable `sh` script.
    pub fn script(&self, name: &str, body: &str) -> &Self {
        self.write(name, format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A command that starts in the project.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.root()).stdin(Stdio::null());
        command.envs(self.outside.get().map(|outside| (ALLOW_WRITE, outside.path())));
        command.env(SKIP_WAITS, if self.has_real_waits { "" } else { "1" });
        command
    }

    /// Runs `httpmut-drive` with arguments split as a shell would.
    pub fn drive(&self, arguments: &str) -> Ran {
        Ran::of(self.command(DRIVER).args(shlex::split(arguments).unwrap()))
    }

    /// Runs a shell command.
    pub fn shell(&self, line: &str) -> Ran {
        Ran::of(self.command("sh").args(["-c", line]))
    }
}

/// A finished command.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    /// Asserts that standard error has `text`.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stderr.contains(text), "no {text:?} in:\n{}", self.stderr);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }

    /// Standard output as JSON Lines.
    pub fn rows(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}
