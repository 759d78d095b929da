//! System calls that bypass libc, and so the shim's own hooks and the test's `errno`.

use std::ffi::{CStr, c_char, c_int, c_long};
use std::mem::MaybeUninit;

use crate::text::{CAPACITY, Text};

/// An `errno` value.
pub type Errno = c_int;

/// The number of `fchmodat2` on every architecture. The `libc` crate has it only for some.
pub const FCHMODAT2: c_long = 452;

/// In the upper half of a call's first argument, this makes the seccomp filter pass the call, which is
/// httpmut's own. That argument is a descriptor, of which the kernel reads only the lower half.
pub const PASS: u32 = 0x6874_6d75;

/// The argument for a descriptor in a call that the seccomp filter is to pass.
pub const fn passing(descriptor: c_int) -> usize {
    (PASS as usize) << 32 | descriptor as u32 as usize
}

/// Makes a system call. A failure is the negated error number.
///
/// # Safety
/// The arguments must be valid for that call.
pub unsafe fn raw(number: c_long, arguments: [usize; 6]) -> isize {
    let [a, b, c, d, e, f] = arguments;
    let result;
    // SAFETY: this is the kernel's calling convention, with every register that it changes named.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::asm!("syscall", inlateout("rax") number as isize => result, in("rdi") a,
            in("rsi") b, in("rdx") c, in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _,
            lateout("r11") _, options(nostack));
    }
    // SAFETY: as above.
    #[cfg(target_arch = "aarch64")]
    unsafe {
        std::arch::asm!("svc 0", in("x8") number, inlateout("x0") a as isize => result,
            in("x1") b, in("x2") c, in("x3") d, in("x4") e, in("x5") f, options(nostack));
    }
    result
}

/// Makes a call again if a signal interrupts it. Each use passes only integers, buffers that it
/// borrows with their true lengths, and paths, which the kernel checks for itself.
macro_rules! call {
    ($number:ident $(, $argument:expr)*) => {{
        let mut arguments = [0; 6];
        arguments.iter_mut().zip([$($argument as usize),*]).for_each(|(to, from)| *to = from);
        loop {
            // SAFETY: see above.
            match unsafe { raw(libc::$number, arguments) } {
                result if result == -(libc::EINTR as isize) => {}
                result @ -4095..0 => break Err(-result as Errno),
                result => break Ok(result as usize),
            }
        }
    }};
}
pub(crate) use call;

/// A path as the `*at` calls take it. Only the kernel reads it, so a bad pointer is just `EFAULT`.
#[derive(Clone, Copy)]
pub struct At {
    pub folder: c_int,
    pub path: *const c_char,
}

impl At {
    /// Stands for the working folder in a call that the seccomp filter is to pass.
    const DIRECT: c_int = c_int::MIN;

    pub fn cwd(path: *const c_char) -> Self {
        Self { folder: libc::AT_FDCWD, path }
    }

    /// A path on the disk itself, whatever the emulated overlay shows there. That saves a round trip
    /// to the keeper.
    pub fn direct(path: *const c_char) -> Self {
        Self { folder: Self::DIRECT, path }
    }

    fn folder_argument(self) -> usize {
        if self.folder == Self::DIRECT { passing(libc::AT_FDCWD) } else { self.folder as usize }
    }

    pub fn stat(self, follow: bool) -> Result<libc::stat, Errno> {
        let flags = if follow { 0 } else { libc::AT_SYMLINK_NOFOLLOW };
        stat(self.folder_argument(), self.path, flags)
    }

    pub fn open(self, flags: c_int, mode: libc::mode_t) -> Result<Fd, Errno> {
        call!(SYS_openat, self.folder_argument(), self.path, flags | libc::O_CLOEXEC, mode)
            .map(|fd| Fd(fd as c_int))
    }

    pub fn unlink(self) -> Result<(), Errno> {
        call!(SYS_unlinkat, self.folder_argument(), self.path, 0).map(drop)
    }

    pub fn read_link(self) -> Result<Text, Errno> {
        let mut target = [0; CAPACITY];
        let length = call!(
            SYS_readlinkat,
            self.folder_argument(),
            self.path,
            target.as_mut_ptr(),
            CAPACITY
        )?;
        Ok(Text::new(target.get(..length).unwrap_or_default()))
    }

    pub(crate) fn rename(self, to: At) -> Result<(), Errno> {
        call!(SYS_renameat2, self.folder_argument(), self.path, to.folder_argument(), to.path, 0)
            .map(drop)
    }
}

fn stat(folder: usize, path: *const c_char, flags: c_int) -> Result<libc::stat, Errno> {
    let mut status = MaybeUninit::<libc::stat>::uninit();
    call!(SYS_newfstatat, folder, path, status.as_mut_ptr(), flags)?;
    // SAFETY: the call succeeded, and on 64-bit Linux libc's structure is the kernel's.
    Ok(unsafe { status.assume_init() })
}

/// The status of an open descriptor.
pub fn stat_of(fd: c_int) -> Result<libc::stat, Errno> {
    stat(passing(fd), c"".as_ptr(), libc::AT_EMPTY_PATH)
}

/// A descriptor that is closed on drop.
pub struct Fd(pub(crate) c_int);

impl Fd {
    pub fn reading(path: &CStr) -> Result<Self, Errno> {
        At::cwd(path.as_ptr()).open(libc::O_RDONLY, 0)
    }

    /// Opens one of httpmut's own files.
    pub fn reading_directly(path: &CStr) -> Result<Self, Errno> {
        At::direct(path.as_ptr()).open(libc::O_RDONLY, 0)
    }

    pub fn number(&self) -> c_int {
        self.0
    }

    pub fn read(&self, buffer: &mut [u8]) -> Result<usize, Errno> {
        call!(SYS_read, self.0, buffer.as_mut_ptr(), buffer.len())
    }

    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> Result<usize, Errno> {
        call!(SYS_pread64, self.0, buffer.as_mut_ptr(), buffer.len(), offset)
    }

    /// One `write`, so that appended lines never interleave.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Errno> {
        let written = call!(SYS_write, self.0, bytes.as_ptr(), bytes.len())?;
        if written == bytes.len() { Ok(()) } else { Err(libc::ENOSPC) }
    }

    pub(crate) fn copy_to(&self, other: &Fd) -> Result<(), Errno> {
        while call!(SYS_sendfile, other.0, self.0, 0, 1 << 30)? > 0 {}
        Ok(())
    }

    /// The whole file, which must not be empty.
    ///
    /// # Safety
    /// While the mapping lives, nobody may shorten the file, or write to it if `bytes` is used.
    pub(crate) unsafe fn map(&self, sharing: c_int) -> Result<Mapping, Errno> {
        let length = stat_of(self.0)?.st_size as usize;
        let start = call!(SYS_mmap, 0, length, libc::PROT_READ, sharing, self.0, 0)?;
        Ok(Mapping { start, length })
    }
}

impl Drop for Fd {
    fn drop(&mut self) {
        // SAFETY: the descriptor is this value's own. It is gone even after `EINTR`, so no retry.
        unsafe { raw(libc::SYS_close, [self.0 as usize, 0, 0, 0, 0, 0]) };
    }
}

/// A file's bytes in memory.
pub(crate) struct Mapping {
    start: usize,
    length: usize,
}

impl Mapping {
    /// One byte of a file that another process may be changing.
    pub(crate) fn byte(&self, offset: usize) -> Option<u8> {
        // SAFETY: the offset is inside the range, which stays mapped until this value is dropped.
        (offset < self.length)
            .then(|| unsafe { ((self.start + offset) as *const u8).read_volatile() })
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        // SAFETY: the range stays mapped until this value is dropped, and `map`'s caller promised
        // that its bytes don't change.
        unsafe { std::slice::from_raw_parts(self.start as *const u8, self.length) }
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        let _ = call!(SYS_munmap, self.start, self.length);
    }
}
