//! The system calls that are stopped, and where each has its arguments.

use httpmut_protocol::kernel::{self, Errno, FCHMODAT2};
use libc::{AT_REMOVEDIR, AT_SYMLINK_NOFOLLOW, c_long};

use super::caller::Caller;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Open,
    /// `openat2`, which is refused so that its caller falls back on `openat`.
    NewerOpen,
    Stat,
    Access,
    ReadLink,
    /// Reads a file's extended attributes, or the status of its file system.
    Inspect,
    ChangeMode,
    SetTimes,
    Truncate,
    /// Changes a file's owner or its extended attributes.
    ChangeAttributes,
    Unlink,
    MakeFolder,
    /// Makes a symbolic link, a named pipe or another special file.
    MakeNode,
    Rename,
    Link,
    /// Adds an inotify watch.
    Watch,
    Execute,
    ChangeFolder,
    CurrentFolder,
    ListFolder,
    Bind,
    SocketName,
    /// A socket address is at this argument, and its length at the next.
    Connect {
        address: usize,
    },
    Send {
        many: bool,
    },
}

/// Which arguments name the file that a call is about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    Path(usize),
    /// A folder's descriptor, with the path in the next argument. With a null or empty path, the
    /// call is about the descriptor's own file.
    At(usize),
    /// The first argument is the file's descriptor.
    Descriptor,
    None,
}

/// An argument that points to something other than the operand's path.
#[derive(Clone, Copy)]
enum Pointer {
    Text(usize),
    /// The kernel reads so many bytes there, unless the pointer is null.
    Input(usize, Size),
    Output(usize, Size),
}

#[derive(Clone, Copy)]
enum Size {
    Bytes(usize),
    /// The size is in the argument after the pointer.
    Next,
}

#[derive(Clone, Copy)]
pub(super) struct Shape {
    pub number: c_long,
    pub action: Action,
    pub operand: Operand,
    /// The argument that holds flags.
    pub flags: Option<usize>,
    /// Flags that an older call stands for.
    implied: i32,
    pointers: &'static [Pointer],
}

impl Shape {
    const fn flags(self, argument: usize) -> Self {
        Self { flags: Some(argument), ..self }
    }

    const fn implying(self, implied: i32) -> Self {
        Self { implied, ..self }
    }

    const fn with(self, pointers: &'static [Pointer]) -> Self {
        Self { pointers, ..self }
    }
}

const fn on(operand: Operand, number: c_long, action: Action) -> Shape {
    Shape { number, action, operand, flags: None, implied: 0, pointers: &[] }
}

const fn at(number: c_long, action: Action) -> Shape {
    on(Operand::At(0), number, action)
}

const fn path(number: c_long, action: Action) -> Shape {
    on(Operand::Path(0), number, action)
}

/// A call on a path that doesn't follow a link at its end.
const fn link(number: c_long, action: Action) -> Shape {
    path(number, action).implying(AT_SYMLINK_NOFOLLOW)
}

use Action::*;
use Pointer::{Input, Output, Text};

const STAT: Size = Size::Bytes(size_of::<libc::stat>());
const STATX: Size = Size::Bytes(256);
const STATFS: Size = Size::Bytes(size_of::<libc::statfs>());
const TWO_TIMES: Size = Size::Bytes(size_of::<[libc::timespec; 2]>());
const NEW_ATTRIBUTE: &[Pointer] = &[Text(1), Input(2, Size::Next)];
const ATTRIBUTE: &[Pointer] = &[Text(1), Output(2, Size::Next)];
/// No extended attribute, and no list of them, is larger.
const LARGEST_BUFFER: usize = 64 << 10;

#[cfg(target_arch = "x86_64")]
const RENAMEAT: c_long = libc::SYS_renameat;
/// The kernel has it, but the `libc` crate leaves it out.
#[cfg(target_arch = "aarch64")]
const RENAMEAT: c_long = 38;

/// The most frequent calls come first, since the filter tries them in this order.
const COMMON_CALLS: &[Shape] = &[
    at(libc::SYS_openat, Open).flags(2),
    at(libc::SYS_newfstatat, Stat).flags(3).with(&[Output(2, STAT)]),
    at(libc::SYS_statx, Stat).flags(2).with(&[Output(4, STATX)]),
    at(libc::SYS_faccessat, Access),
    at(libc::SYS_faccessat2, Access).flags(3),
    at(libc::SYS_readlinkat, ReadLink),
    at(libc::SYS_openat2, NewerOpen),
    at(libc::SYS_fchmodat, ChangeMode),
    at(FCHMODAT2, ChangeMode).flags(3),
    on(Operand::Descriptor, libc::SYS_fchmod, ChangeMode),
    at(libc::SYS_utimensat, SetTimes).flags(3).with(&[Input(2, TWO_TIMES)]),
    path(libc::SYS_truncate, Truncate),
    at(libc::SYS_fchownat, ChangeAttributes).flags(4),
    on(Operand::Descriptor, libc::SYS_fchown, ChangeAttributes),
    path(libc::SYS_setxattr, ChangeAttributes).with(NEW_ATTRIBUTE),
    link(libc::SYS_lsetxattr, ChangeAttributes).with(NEW_ATTRIBUTE),
    on(Operand::Descriptor, libc::SYS_fsetxattr, ChangeAttributes).with(NEW_ATTRIBUTE),
    path(libc::SYS_removexattr, ChangeAttributes).with(&[Text(1)]),
    link(libc::SYS_lremovexattr, ChangeAttributes).with(&[Text(1)]),
    on(Operand::Descriptor, libc::SYS_fremovexattr, ChangeAttributes).with(&[Text(1)]),
    path(libc::SYS_getxattr, Inspect).with(ATTRIBUTE),
    link(libc::SYS_lgetxattr, Inspect).with(ATTRIBUTE),
    path(libc::SYS_listxattr, Inspect).with(&[Output(1, Size::Next)]),
    link(libc::SYS_llistxattr, Inspect).with(&[Output(1, Size::Next)]),
    path(libc::SYS_statfs, Inspect).with(&[Output(1, STATFS)]),
    at(libc::SYS_unlinkat, Unlink).flags(2),
    at(libc::SYS_mkdirat, MakeFolder),
    at(libc::SYS_mknodat, MakeNode),
    on(Operand::At(1), libc::SYS_symlinkat, MakeNode).with(&[Text(0)]),
    at(RENAMEAT, Rename),
    at(libc::SYS_renameat2, Rename).flags(4),
    at(libc::SYS_linkat, Link).flags(4),
    on(Operand::Path(1), libc::SYS_inotify_add_watch, Watch),
    path(libc::SYS_execve, Execute),
    at(libc::SYS_execveat, Execute).flags(4),
    path(libc::SYS_chdir, ChangeFolder),
    on(Operand::None, libc::SYS_getcwd, CurrentFolder),
    on(Operand::None, libc::SYS_getdents64, ListFolder),
    on(Operand::None, libc::SYS_bind, Bind),
    on(Operand::None, libc::SYS_getsockname, SocketName),
    on(Operand::None, libc::SYS_connect, Connect { address: 1 }),
    on(Operand::None, libc::SYS_sendto, Connect { address: 4 }),
    on(Operand::None, libc::SYS_sendmsg, Send { many: false }),
    on(Operand::None, libc::SYS_sendmmsg, Send { many: true }),
];

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[Shape] = &[
    path(libc::SYS_open, Open).flags(1),
    path(libc::SYS_creat, Open).implying(libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC),
    path(libc::SYS_stat, Stat).with(&[Output(1, STAT)]),
    link(libc::SYS_lstat, Stat).with(&[Output(1, STAT)]),
    path(libc::SYS_access, Access),
    path(libc::SYS_readlink, ReadLink),
    path(libc::SYS_chmod, ChangeMode),
    path(libc::SYS_utime, SetTimes).with(&[Input(1, Size::Bytes(size_of::<libc::utimbuf>()))]),
    path(libc::SYS_utimes, SetTimes).with(&[Input(1, TWO_TIMES)]),
    at(libc::SYS_futimesat, SetTimes).with(&[Input(2, TWO_TIMES)]),
    path(libc::SYS_chown, ChangeAttributes),
    link(libc::SYS_lchown, ChangeAttributes),
    path(libc::SYS_unlink, Unlink),
    path(libc::SYS_rmdir, Unlink).implying(AT_REMOVEDIR),
    path(libc::SYS_mkdir, MakeFolder),
    path(libc::SYS_mknod, MakeNode),
    on(Operand::Path(1), libc::SYS_symlink, MakeNode).with(&[Text(0)]),
    path(libc::SYS_rename, Rename),
    path(libc::SYS_link, Link),
];
#[cfg(target_arch = "aarch64")]
const OLDER_CALLS: &[Shape] = &[];

pub(super) fn shapes() -> impl Iterator<Item = &'static Shape> {
    COMMON_CALLS.iter().chain(OLDER_CALLS)
}

/// One stopped call.
#[derive(Clone, Copy)]
pub(super) struct Call {
    pub caller: Caller,
    /// The number by which the kernel knows the notification.
    pub id: u64,
    pub shape: &'static Shape,
    pub arguments: [usize; 6],
    /// The address of the instruction after the call.
    pub return_address: u64,
}

/// A call's result as the keeper got it, and the bytes that are due in the caller's memory.
pub(super) struct Repeated {
    value: i64,
    pub output: Vec<u8>,
    output_address: usize,
}

impl Call {
    pub(super) fn of(caller: Caller, stopped: &libc::seccomp_notif) -> Option<Self> {
        let shape = shapes().find(|shape| shape.number == c_long::from(stopped.data.nr))?;
        let arguments = stopped.data.args.map(|argument| argument as usize);
        let return_address = stopped.data.instruction_pointer;
        Some(Self { caller, id: stopped.id, shape, arguments, return_address })
    }

    pub(super) fn flags(&self) -> i32 {
        self.shape.flags.map_or(self.shape.implied, |index| self.arguments[index] as i32)
    }

    pub(super) fn has(&self, flags: i32) -> bool {
        self.flags() & flags == flags
    }

    /// Whether the call follows a link at the end of its first path.
    pub(super) fn follows_link(&self) -> bool {
        match self.shape.action {
            Open => !self.has(libc::O_NOFOLLOW) && !self.has(libc::O_CREAT | libc::O_EXCL),
            Link => self.has(libc::AT_SYMLINK_FOLLOW),
            Watch => self.arguments[2] as u32 & libc::IN_DONT_FOLLOW == 0,
            ReadLink | Unlink | MakeFolder | MakeNode | Rename | Bind => false,
            _ => !self.has(AT_SYMLINK_NOFOLLOW),
        }
    }

    /// Whether the call may change or make a file.
    pub(super) fn writes(&self) -> bool {
        const WRITING: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
        match self.shape.action {
            Open => self.flags() & WRITING != 0 && !self.has(libc::O_PATH),
            ChangeMode | SetTimes | Truncate | ChangeAttributes => true,
            Unlink | MakeFolder | MakeNode | Rename | Link | Bind => true,
            _ => false,
        }
    }

    /// Whether an empty or null path stands for the descriptor's own file.
    pub(super) fn may_be_on_descriptor(&self) -> bool {
        match (self.shape.operand, self.shape.action) {
            (Operand::Descriptor, _) | (Operand::At(_), ReadLink) => true,
            (Operand::At(_), SetTimes) if self.after_path(0) == 0 => true,
            (_, Open | NewerOpen | Rename) => false,
            _ => self.has(libc::AT_EMPTY_PATH),
        }
    }

    /// Which argument is the call's first or second path.
    pub(super) fn path_index(&self, which: usize) -> usize {
        match self.shape.operand {
            Operand::At(first) => first + 2 * which + 1,
            Operand::Path(first) => first + which,
            Operand::Descriptor | Operand::None => 0,
        }
    }

    /// The argument that stands so many places after the first path.
    pub(super) fn after_path(&self, places: usize) -> usize {
        self.arguments[self.path_index(0) + places]
    }

    /// The folder that the first or second path is relative to, and that path. The path is empty if
    /// the call is about the descriptor's own file.
    pub(super) fn path(&self, which: usize) -> Option<(i32, Vec<u8>)> {
        let index = self.path_index(which);
        let (folder, address) = match self.shape.operand {
            Operand::At(_) => (self.arguments[index - 1] as i32, self.arguments[index]),
            Operand::Path(_) => (libc::AT_FDCWD, self.arguments[index]),
            Operand::Descriptor | Operand::None => (self.arguments[0] as i32, 0),
        };
        Some((folder, if address == 0 { Vec::new() } else { self.caller.string(address)? }))
    }

    /// Makes the same call in the keeper, with `operand` for its path or descriptor.
    pub(super) fn repeat(&self, operand: usize) -> Result<Repeated, Errno> {
        let mut arguments = self.arguments;
        let is_descriptor = self.shape.operand == Operand::Descriptor;
        arguments[if is_descriptor { 0 } else { self.path_index(0) }] = operand;
        let (mut inputs, mut output, mut output_address) = (Vec::new(), Vec::new(), 0);
        let mut is_as_long_as_result = false;
        for &pointer in self.shape.pointers {
            let mut length = |index: usize, size| match size {
                Size::Bytes(bytes) => bytes,
                Size::Next => {
                    arguments[index + 1] = arguments[index + 1].min(LARGEST_BUFFER);
                    arguments[index + 1]
                }
            };
            let (index, bytes) = match pointer {
                Input(index, _) | Output(index, _) if self.arguments[index] == 0 => continue,
                Text(index) => {
                    let text = self.caller.string(self.arguments[index]);
                    (index, text.map(|text| [text, vec![0]].concat()))
                }
                Input(index, size) => {
                    (index, self.caller.read(self.arguments[index], length(index, size)))
                }
                Output(index, size) => {
                    (output, output_address) =
                        (vec![0; length(index, size)], self.arguments[index]);
                    is_as_long_as_result = matches!(size, Size::Next);
                    arguments[index] = output.as_mut_ptr() as usize;
                    continue;
                }
            };
            let bytes = bytes.ok_or(libc::EFAULT)?;
            arguments[index] = bytes.as_ptr() as usize;
            inputs.push(bytes);
        }
        // SAFETY: each pointer now leads to a live buffer of the size that the call needs.
        let value = unsafe { kernel::raw(self.shape.number, arguments) };
        if value < 0 {
            return Err(-value as Errno);
        }
        if is_as_long_as_result {
            output.truncate(value as usize);
        }
        Ok(Repeated { value: value as i64, output, output_address })
    }

    /// Makes the same call on another file, and gives the caller what it wrote.
    pub(super) fn repeat_on(&self, path: &std::ffi::CStr) -> Result<i64, Errno> {
        self.repeat(path.as_ptr() as usize)?.deliver(self.caller)
    }
}

impl Repeated {
    pub(super) fn deliver(self, caller: Caller) -> Result<i64, Errno> {
        let is_delivered =
            self.output.is_empty() || caller.write(self.output_address, &self.output);
        if is_delivered { Ok(self.value) } else { Err(libc::EFAULT) }
    }
}
