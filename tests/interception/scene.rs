//! A project with one fixture, two chosen mutants, and a way to check that nothing was left behind.

use std::fs;
use std::ops::Deref;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::project::{ALLOW_WRITE, DRIVER, Project, Ran, skip};

pub const FIXTURE: &str = "data/a.json";
pub const ORIGINAL: &str = r#"{"on":true,"name":"abcdef"}"#;
pub const LONGER: &str = r#"{"on":false,"name":"abcdef"}"#;
pub const SHORTER: &str = r#"{"on":true,"name":null}"#;
pub const BACK_ENDS: [&str; 3] = ["shim", "seccomp", "overlay"];

/// A check that kills the longer mutant and lets the shorter one survive.
pub const CHECK: &str = "! grep -q false data/a.json";
pub const TRUE_VERDICTS: [&str; 2] = ["killed", "survived"];
/// Runs `./test` against the two mutants.
pub const RUN: &str = "run --fixtures data --mutants ids --test-exe ./test";

pub struct Scene {
    project: Project,
    /// `$OUTSIDE` to the tests: a folder that they are allowed to change.
    pub outside: Project,
    /// `$ELSEWHERE` to the tests: more of the user's files. It also holds `$TMPDIR`.
    pub elsewhere: Project,
    /// Of the longer and the shorter mutant.
    pub ids: [String; 2],
    stamp: (u64, i64, i64),
}

impl Deref for Scene {
    type Target = Project;

    fn deref(&self) -> &Project {
        &self.project
    }
}

impl Scene {
    pub fn new() -> Self {
        let (project, outside, elsewhere) = (Project::new(), Project::new(), Project::new());
        project.write(FIXTURE, ORIGINAL);
        fs::create_dir(elsewhere.path("tmp")).unwrap();
        let rows = project.drive("list --fixtures data --format jsonl").success().rows();
        let ids = [("BPR", "/on"), ("NPS", "/name")].map(|(operator, path)| {
            let row = rows.iter().find(|row| row["operator"] == operator && row["path"] == path);
            row.unwrap()["id"].as_str().unwrap().to_owned()
        });
        project.write("ids", ids.join("\n"));
        Self { stamp: stamp(&project), project, outside, elsewhere, ids }
    }

    /// A scene whose `./test` is this script.
    pub fn with(test: &str) -> Self {
        let scene = Self::new();
        scene.test(test);
        scene
    }

    pub fn test(&self, body: &str) -> &Self {
        self.script(
            "test",
            &format!("echo \"${{HTTPMUT_SLOT%/slot-*}}\" >> \"$OUTSIDE/stages\"\n{body}"),
        );
        self
    }

    /// A program with `$DRIVE`, `$OUTSIDE`, `$ELSEWHERE` and `$TMPDIR` set.
    pub fn start(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = self.command(program);
        command.env("DRIVE", DRIVER).env("OUTSIDE", self.outside.root());
        command.env(ALLOW_WRITE, self.outside.root()).env("ELSEWHERE", self.elsewhere.root());
        command.env("TMPDIR", self.elsewhere.path("tmp"));
        command
    }

    pub fn driver(&self, arguments: &str) -> Command {
        let mut command = self.start(DRIVER);
        command.args(shlex::split(arguments).unwrap());
        command
    }

    pub fn run(&self, flags: &str) -> Ran {
        Ran::of(&mut self.driver(&format!("{RUN} {flags}")))
    }

    /// Replays the longer mutant against `./test`.
    pub fn replay(&self, flags: &str) -> Ran {
        let id = &self.ids[0];
        Ran::of(&mut self.driver(&format!("replay {id} --fixtures data --test-exe ./test {flags}")))
    }

    /// Runs a script as root of new user, mount and network namespaces, with loopback up.
    pub fn in_namespaces(&self, script: &str) -> Ran {
        let script = format!("set -e; PATH=$PATH:/usr/sbin:/sbin; ip link set lo up\n{script}");
        Ran::of(self.start("unshare").args(["-rmn", "sh", "-c", &script]))
    }

    /// Of the longer and the shorter mutant, in the last run.
    pub fn verdicts(&self) -> [String; 2] {
        self.verdicts_in("httpmut.out")
    }

    pub fn verdicts_in(&self, output: &str) -> [String; 2] {
        let rows = self.drive(&format!("report --output {output} --format jsonl")).success().rows();
        self.ids.clone().map(|id| {
            let row = rows.iter().find(|row| row["id"] == *id).unwrap();
            row["status"].as_str().unwrap().to_owned()
        })
    }

    /// The processes that work in the project, or in a layer above it.
    pub fn processes(&self) -> Vec<String> {
        let is_ours =
            |folder: PathBuf| folder.to_string_lossy().contains(self.root().to_str().unwrap());
        let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
        all.filter(|process| process.join("cwd").read_link().is_ok_and(is_ours))
            .filter_map(|process| fs::read_to_string(process.join("cmdline")).ok())
            .collect()
    }

    #[track_caller]
    pub fn assert_unharmed(&self) {
        assert_eq!(self.read(FIXTURE), ORIGINAL);
        assert_eq!(stamp(self), self.stamp, "the fixture's inode was replaced or changed");
        assert_eq!(self.processes(), [""; 0]);
        let mounts = fs::read_to_string("/proc/self/mountinfo").unwrap();
        assert!(!mounts.contains(self.root().to_str().unwrap()));
        assert_eq!(fs::read_dir(self.elsewhere.path("tmp")).unwrap().count(), 0);
        for stage in fs::read_to_string(self.outside.path("stages")).unwrap_or_default().lines() {
            assert!(!fs::exists(stage).unwrap(), "{stage} is left");
        }
    }
}

fn stamp(project: &Project) -> (u64, i64, i64) {
    let status = project.path(FIXTURE).metadata().unwrap();
    (status.ino(), status.ctime(), status.ctime_nsec())
}

/// Whether this machine gives out user namespaces. If not, the test is named as skipped.
pub fn has_namespaces() -> bool {
    let tried = Command::new("unshare").args(["-rmn", "true"]).stderr(Stdio::null()).status();
    let allowed = tried.is_ok_and(|status| status.success());
    if !allowed {
        skip("user namespaces are refused");
    }
    allowed
}

pub fn back_ends() -> impl Iterator<Item = &'static str> {
    BACK_ENDS.into_iter().filter(|&back_end| back_end != "overlay" || has_namespaces())
}

#[track_caller]
pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "never: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}
