//! Has the kernel itself refuse every write outside the tests' private folders.
//!
//! The emulated overlay sends writes to its upper layer. Landlock stands behind it, for the calls that
//! the keeper can't see or misjudges. It also keeps the tests from signalling the user's processes.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Result;
use landlock::{
    ABI, AccessFs, PathBeneath, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope, path_beneath_rules,
};

use super::layers::KERNEL_FOLDERS;
use super::request::Emulation;

/// The latest version that added a right to change files.
const RIGHTS: ABI = ABI::V3;

pub(super) fn is_available() -> bool {
    const ASK_VERSION: usize = 1;
    // SAFETY: with this flag, the call reads no pointer.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, ASK_VERSION) > 0 }
}

/// Restricts the command as far as this kernel can. It may still write to its standard `streams`.
pub(super) fn arrange(
    command: &mut Command,
    emulation: &Emulation,
    streams: &[std::os::fd::OwnedFd],
) -> Result<()> {
    let (everything, contents) =
        (AccessFs::from_write(RIGHTS), AccessFs::WriteFile | AccessFs::Truncate);
    let writable = emulation.layers.iter().take(1).chain(&emulation.shared);
    let mut ruleset =
        (Ruleset::default().handle_access(everything)?.scope(Scope::Signal)?.create()?)
            .add_rules(path_beneath_rules(writable, everything))?
            .add_rules(path_beneath_rules(KERNEL_FOLDERS, contents))?;
    // A test may open `/dev/stdout`, which leads to whatever file the user has sent the output to.
    for stream in &streams[1..] {
        if rustix::fs::FileType::from_raw_mode(rustix::fs::fstat(stream)?.st_mode).is_file() {
            ruleset = ruleset.add_rule(PathBeneath::new(stream, contents))?;
        }
    }
    let mut ruleset = Some(ruleset);
    let restrict = move || {
        ruleset.take().map(|it| it.restrict_self()).transpose().map(drop).map_err(io::Error::other)
    };
    // SAFETY: the keeper has one thread, so its fork may do anything.
    unsafe { command.pre_exec(restrict) };
    Ok(())
}
