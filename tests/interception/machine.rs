//! The kinds of machine on which the working folder must stay safe.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::project::{DRIVER, Ran, toolchain};
use crate::scene::{Scene, has_namespaces};

const NOBODY: u32 = 65534;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// The driver runs as whoever runs these tests.
    AsItIs,
    /// Root hands the project to another user, who runs the driver.
    OrdinaryUser,
    /// The driver has no privileges and gets no namespace, as in default Docker.
    WithoutNamespaces,
}

pub fn machines() -> Vec<Machine> {
    let mut machines = vec![Machine::AsItIs];
    if nix::unistd::geteuid().is_root() {
        machines.push(Machine::OrdinaryUser);
    }
    if toolchain(["setpriv"]) && has_namespaces() {
        machines.push(Machine::WithoutNamespaces);
    }
    machines
}

impl Machine {
    /// The driver's command, with `$ROOT` set to the project's absolute path.
    pub fn driver(self, scene: &Scene, arguments: &str) -> Command {
        let mut command = match self {
            Self::AsItIs => scene.start(DRIVER),
            Self::OrdinaryUser => as_nobody(scene),
            Self::WithoutNamespaces => {
                // These limits belong to the user namespace that `unshare` makes.
                let refuse = r#"cd /proc/sys/user; echo 0 | tee max_mnt_namespaces > max_user_namespaces
                    cd "$ROOT"; exec setpriv --bounding-set=-all --inh-caps=-all "$DRIVE" "$@""#;
                let mut command = scene.start("unshare");
                command.args(["-r", "sh", "-ec", refuse, "sh"]);
                command
            }
        };
        command.env("ROOT", scene.root()).args(shlex::split(arguments).unwrap());
        command
    }

    pub fn drive(self, scene: &Scene, arguments: &str) -> Ran {
        Ran::of(&mut self.driver(scene, arguments))
    }
}

fn as_nobody(scene: &Scene) -> Command {
    // The checkout may be closed to that user.
    let driver = scene.outside.path("httpmut-drive");
    if !driver.exists() {
        Ran::of(Command::new("cp").arg(DRIVER).arg(&driver)).success();
        let mut chown = Command::new("chown");
        chown.args(["-hR", &format!("{NOBODY}:{NOBODY}")]);
        Ran::of(chown.arg(scene.root()).arg(scene.outside.root())).success();
    }
    let mut command = scene.start(fs::canonicalize(driver).unwrap());
    command.uid(NOBODY).gid(NOBODY).env("HOME", scene.outside.root());
    command
}
