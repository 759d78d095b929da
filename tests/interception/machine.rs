//! The kinds of machine on which the user's files must stay safe.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::project::{DRIVER, Ran, toolchain};
use crate::scene::{Scene, has_namespaces};

pub const NOBODY: u32 = 65534;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// The driver runs as whoever runs these tests.
    AsItIs,
    /// Root hands the project to another user, who runs the driver.
    OrdinaryUser,
    /// The driver has no privileges and gets no namespace, as in default Docker.
    WithoutNamespaces,
    /// The same, on a kernel that has no Landlock to stand behind the emulated overlay.
    WithoutLandlock,
    /// Seccomp is refused, so the kernel's overlays protect the files.
    WithoutSeccomp,
}

pub fn machines() -> Vec<Machine> {
    let mut machines = vec![Machine::AsItIs];
    if nix::unistd::geteuid().is_root() {
        machines.push(Machine::OrdinaryUser);
    }
    if toolchain(["setpriv"]) && has_namespaces() {
        machines.extend([
            Machine::WithoutNamespaces,
            Machine::WithoutLandlock,
            Machine::WithoutSeccomp,
        ]);
    }
    machines
}

impl Machine {
    /// Another program, started by the same user as the driver.
    pub fn program(self, scene: &Scene, program: &str) -> Command {
        let mut command = scene.start(program);
        if self == Self::OrdinaryUser {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// The driver's command, with `$ROOT` set to the project's absolute path.
    pub fn driver(self, scene: &Scene, arguments: &str) -> Command {
        let mut command = match self {
            Self::AsItIs => scene.start(DRIVER),
            Self::OrdinaryUser => as_nobody(scene),
            Self::WithoutSeccomp if nix::unistd::geteuid().is_root() => as_nobody(scene),
            Self::WithoutSeccomp => scene.start(DRIVER),
            Self::WithoutNamespaces | Self::WithoutLandlock => {
                // These limits belong to the user namespace that `unshare` makes.
                let refuse = r#"cd /proc/sys/user; echo 0 | tee max_mnt_namespaces > max_user_namespaces
                    cd "$ROOT"; exec setpriv --bounding-set=-all --inh-caps=-all "$DRIVE" "$@""#;
                let mut command = scene.start("unshare");
                command.args(["-r", "sh", "-ec", refuse, "sh"]);
                command
            }
        };
        match self {
            Self::WithoutLandlock => refuse(&mut command, libc::SYS_landlock_create_ruleset),
            Self::WithoutSeccomp => refuse(&mut command, libc::SYS_seccomp),
            _ => {}
        }
        command.env("ROOT", scene.root()).args(shlex::split(arguments).unwrap());
        command
    }

    pub fn allows(self, back_end: &str) -> bool {
        match self {
            Self::WithoutNamespaces | Self::WithoutLandlock => back_end != "overlay",
            Self::WithoutSeccomp => back_end != "seccomp",
            _ => true,
        }
    }

    pub fn drive(self, scene: &Scene, arguments: &str) -> Ran {
        Ran::of(&mut self.driver(scene, arguments))
    }
}

/// Makes a system call fail for the command, as on a kernel that lacks it.
pub fn refuse(command: &mut Command, call: libc::c_long) {
    fail_if(command, call, None, libc::ENOSYS);
}

/// Makes seccomp act as before Linux 5.19, where a signal interrupts a call that is being answered.
pub fn refuse_uninterrupted_waits(command: &mut Command) {
    let flag = libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV as u32;
    fail_if(command, libc::SYS_seccomp, Some(flag), libc::EINVAL);
}

/// Makes a system call fail. With a `flag`, it fails only if its second argument has that.
fn fail_if(command: &mut Command, call: libc::c_long, flag: Option<u32>, errno: i32) {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W};
    let step = |code: u32, k, jf| libc::sock_filter { code: code as u16, jt: 0, jf, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, call as u32, 3),
        step(BPF_LD | BPF_W | BPF_ABS, 24, 0),
        step(BPF_JMP | BPF_JSET, flag.unwrap_or(0), flag.is_some().into()),
        step(BPF_RET, libc::SECCOMP_RET_ERRNO | errno as u32, 0),
        step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
    ];
    let install = move || {
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        nix::sys::prctl::set_no_new_privs()?;
        // SAFETY: the program outlives the call.
        let result =
            unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) };
        Ok(nix::errno::Errno::result(result).map(drop)?)
    };
    // SAFETY: the closure only makes system calls.
    unsafe { command.pre_exec(install) };
}

fn as_nobody(scene: &Scene) -> Command {
    // The checkout may be closed to that user.
    let driver = scene.outside.path("httpmut-drive");
    if !driver.exists() {
        Ran::of(Command::new("cp").arg(DRIVER).arg(&driver)).success();
        let mut chown = Command::new("chown");
        chown.args(["-hR", &format!("{NOBODY}:{NOBODY}")]);
        Ran::of(chown.arg(scene.root()).args([scene.outside.root(), scene.elsewhere.root()]))
            .success();
    }
    let mut command = scene.start(fs::canonicalize(driver).unwrap());
    command.uid(NOBODY).gid(NOBODY).env("HOME", scene.elsewhere.root());
    command
}
