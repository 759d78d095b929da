//! The system calls that are stopped, and where each has its arguments.

use httpmut_protocol::kernel::FCHMODAT2;
use libc::c_long;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Open,
    /// The kernel fills `size` bytes at the argument `buffer`.
    Stat {
        buffer: usize,
        size: usize,
    },
    Access,
    /// `openat2`, which is refused so that its caller falls back on `openat`.
    NewerOpen,
    ChangeMode,
    Truncate,
    SetTimes,
    Unlink,
    MakeFolder,
    Rename,
    Link,
    /// A socket address is at this argument, and its length at the next.
    Connect {
        address: usize,
    },
    Send {
        many: bool,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub number: c_long,
    pub action: Action,
    /// Whether each path follows a folder's descriptor, as in the `*at` calls. Paths come first.
    pub relative: bool,
    /// The argument that holds flags.
    pub flags: Option<usize>,
    /// Flags that an older call stands for.
    pub implied: i32,
}

const fn at(number: c_long, action: Action, flags: Option<usize>) -> Shape {
    Shape { number, action, relative: true, flags, implied: 0 }
}

const fn plain(number: c_long, action: Action, implied: i32) -> Shape {
    Shape { number, action, relative: false, flags: None, implied }
}

const STAT: usize = size_of::<libc::stat>();
const STATX: usize = 256;
#[cfg(target_arch = "x86_64")]
pub(super) const RENAMEAT: c_long = libc::SYS_renameat;
/// The kernel has it, but the `libc` crate leaves it out.
#[cfg(target_arch = "aarch64")]
pub(super) const RENAMEAT: c_long = 38;

pub(super) const CALLS: &[Shape] = &[
    at(libc::SYS_openat, Action::Open, Some(2)),
    at(libc::SYS_newfstatat, Action::Stat { buffer: 2, size: STAT }, Some(3)),
    at(libc::SYS_statx, Action::Stat { buffer: 4, size: STATX }, Some(2)),
    at(libc::SYS_faccessat, Action::Access, None),
    at(libc::SYS_faccessat2, Action::Access, Some(3)),
    at(libc::SYS_openat2, Action::NewerOpen, None),
    at(libc::SYS_fchmodat, Action::ChangeMode, None),
    at(FCHMODAT2, Action::ChangeMode, Some(3)),
    at(libc::SYS_utimensat, Action::SetTimes, Some(3)),
    at(libc::SYS_unlinkat, Action::Unlink, Some(2)),
    at(libc::SYS_mkdirat, Action::MakeFolder, None),
    at(RENAMEAT, Action::Rename, None),
    at(libc::SYS_renameat2, Action::Rename, Some(4)),
    at(libc::SYS_linkat, Action::Link, Some(4)),
    plain(libc::SYS_truncate, Action::Truncate, 0),
    plain(libc::SYS_connect, Action::Connect { address: 1 }, 0),
    plain(libc::SYS_sendto, Action::Connect { address: 4 }, 0),
    plain(libc::SYS_sendmsg, Action::Send { many: false }, 0),
    plain(libc::SYS_sendmmsg, Action::Send { many: true }, 0),
    #[cfg(target_arch = "x86_64")]
    Shape { flags: Some(1), ..plain(libc::SYS_open, Action::Open, 0) },
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_creat, Action::Open, libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_stat, Action::Stat { buffer: 1, size: STAT }, 0),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_lstat, Action::Stat { buffer: 1, size: STAT }, libc::AT_SYMLINK_NOFOLLOW),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_access, Action::Access, 0),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_chmod, Action::ChangeMode, 0),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_unlink, Action::Unlink, 0),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_rmdir, Action::Unlink, libc::AT_REMOVEDIR),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_mkdir, Action::MakeFolder, 0),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_rename, Action::Rename, 0),
    #[cfg(target_arch = "x86_64")]
    plain(libc::SYS_link, Action::Link, 0),
];

/// One stopped call.
pub(super) struct Call {
    pub shape: Shape,
    pub arguments: [usize; 6],
}

impl Call {
    pub(super) fn of(data: &libc::seccomp_data) -> Option<Self> {
        let shape = *CALLS.iter().find(|shape| shape.number == c_long::from(data.nr))?;
        Some(Self { shape, arguments: data.args.map(|argument| argument as usize) })
    }

    pub(super) fn flags(&self) -> i32 {
        self.shape.flags.map_or(self.shape.implied, |index| self.arguments[index] as i32)
    }

    /// Which argument is the call's first or second path.
    pub(super) fn path_index(&self, which: usize) -> usize {
        if self.shape.relative { 2 * which + 1 } else { which }
    }

    /// The folder that a path is relative to, and the path's address.
    pub(super) fn path(&self, which: usize) -> (i32, usize) {
        let index = self.path_index(which);
        let folder =
            if self.shape.relative { self.arguments[index - 1] as i32 } else { libc::AT_FDCWD };
        (folder, self.arguments[index])
    }
}
