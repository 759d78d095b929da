//! Recognises the calls that would change the user's working folder while the tests run in a copy.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use httpmut_protocol::kernel::FCHMODAT2;
use libc::c_long;

use super::call::RENAMEAT;
use super::caller::Caller;

/// The flags with which an `open` may change or make a file.
pub(super) const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// The kernel gives up after following this many links.
const MOST_LINKS: usize = 40;
/// These came with Linux 6.13, and the `libc` crate lacks them.
const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;

/// Which arguments name a file that a call changes.
#[derive(Clone, Copy)]
pub(super) enum Operand {
    Path(usize),
    /// A folder's descriptor, with the path in the next argument. With a null or empty path, the
    /// call changes the descriptor's own file.
    At(usize),
    Descriptor,
}

#[derive(Clone, Copy)]
pub(super) enum Effect {
    /// It changes the file, behind any link, if this argument has a flag for writing.
    Opens { flags: usize },
    /// It changes the file behind any link.
    ChangesTarget,
    /// It does so too, unless this argument has `AT_SYMLINK_NOFOLLOW`.
    ChangesTargetUnless { flags: usize },
    /// It changes, moves or removes the entry itself.
    ChangesEntry,
    /// It makes a new entry, and fails harmlessly if there is one.
    Creates,
}

use Effect::{ChangesEntry, ChangesTarget, ChangesTargetUnless, Creates, Opens};
use Operand::{At, Descriptor};

pub(super) const WRITING_CALLS: &[(c_long, Effect, &[Operand])] = &[
    (libc::SYS_openat, Opens { flags: 2 }, &[At(0)]),
    (libc::SYS_truncate, ChangesTarget, &[Operand::Path(0)]),
    (libc::SYS_fchmod, ChangesTarget, &[Descriptor]),
    (libc::SYS_fchmodat, ChangesTarget, &[At(0)]),
    (FCHMODAT2, ChangesTargetUnless { flags: 3 }, &[At(0)]),
    (libc::SYS_fchown, ChangesTarget, &[Descriptor]),
    (libc::SYS_fchownat, ChangesTargetUnless { flags: 4 }, &[At(0)]),
    (libc::SYS_utimensat, ChangesTargetUnless { flags: 3 }, &[At(0)]),
    (libc::SYS_setxattr, ChangesTarget, &[Operand::Path(0)]),
    (libc::SYS_lsetxattr, ChangesEntry, &[Operand::Path(0)]),
    (libc::SYS_fsetxattr, ChangesTarget, &[Descriptor]),
    (SETXATTRAT, ChangesTargetUnless { flags: 2 }, &[At(0)]),
    (libc::SYS_removexattr, ChangesTarget, &[Operand::Path(0)]),
    (libc::SYS_lremovexattr, ChangesEntry, &[Operand::Path(0)]),
    (libc::SYS_fremovexattr, ChangesTarget, &[Descriptor]),
    (REMOVEXATTRAT, ChangesTargetUnless { flags: 2 }, &[At(0)]),
    (libc::SYS_unlinkat, ChangesEntry, &[At(0)]),
    (RENAMEAT, ChangesEntry, &[At(0), At(2)]),
    (libc::SYS_renameat2, ChangesEntry, &[At(0), At(2)]),
    // A second name for one of the user's files would be a way to write to it.
    (libc::SYS_linkat, ChangesTarget, &[At(0), At(2)]),
    (libc::SYS_mkdirat, Creates, &[At(0)]),
    (libc::SYS_mknodat, Creates, &[At(0)]),
    (libc::SYS_symlinkat, Creates, &[At(1)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, Opens { flags: 1 }, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, ChangesTarget, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chmod, ChangesTarget, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_chown, ChangesTarget, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_lchown, ChangesEntry, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utime, ChangesTarget, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_utimes, ChangesTarget, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_futimesat, ChangesTarget, &[At(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_unlink, ChangesEntry, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rmdir, ChangesEntry, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_rename, ChangesEntry, &[Operand::Path(0), Operand::Path(1)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_link, ChangesEntry, &[Operand::Path(0), Operand::Path(1)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mkdir, Creates, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, Creates, &[Operand::Path(0)]),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_symlink, Creates, &[Operand::Path(1)]),
];

/// The files that a call would change, by their paths without links. `None` if it is no write.
pub(super) fn targets(caller: Caller, call: &libc::seccomp_data) -> Option<Vec<PathBuf>> {
    let number = c_long::from(call.nr);
    let &(_, effect, operands) = WRITING_CALLS.iter().find(|(known, ..)| *known == number)?;
    let has = |argument: usize, flags: i32| call.args[argument] as i32 & flags != 0;
    let follows = match effect {
        Opens { flags } if !has(flags, WRITING) => return None,
        Opens { flags } => !has(flags, libc::O_NOFOLLOW | libc::O_EXCL),
        ChangesTargetUnless { flags } => !has(flags, libc::AT_SYMLINK_NOFOLLOW),
        ChangesTarget => true,
        ChangesEntry | Creates => false,
    };
    let named = |folder: i32, address: u64| {
        let path = caller.path((folder, address as usize))?;
        Some(resolve(Path::new(OsStr::from_bytes(path.as_bytes())), follows))
    };
    let opened = |descriptor: i32| caller.descriptor_path(descriptor);
    let paths = operands.iter().filter_map(|operand| match *operand {
        Operand::Path(index) => named(libc::AT_FDCWD, call.args[index])?,
        At(index) => {
            let folder = call.args[index] as i32;
            named(folder, call.args[index + 1]).unwrap_or_else(|| opened(folder))
        }
        Descriptor => opened(call.args[0] as i32),
    });
    let is_harmless = |path: &PathBuf| matches!(effect, Creates) && path.symlink_metadata().is_ok();
    Some(paths.filter(|path| !is_harmless(path)).collect())
}

/// The path without links of a file that need not exist. `None` if its folder doesn't either.
fn resolve(path: &Path, follows_last_link: bool) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Some((parent, name)) = path.parent().zip(path.file_name()) else {
            return path.canonicalize().ok();
        };
        let parent = parent.canonicalize().ok()?;
        let entry = parent.join(name);
        match entry.read_link() {
            Ok(target) if follows_last_link => path = parent.join(target),
            _ => return Some(entry),
        }
    }
    None
}
