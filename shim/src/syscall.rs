//! The hook for `syscall`, which Node uses for `statx`, and others for calls newer than their libc.

use std::ffi::{c_char, c_int, c_long};

use httpmut_protocol::kernel::{self, At, FCHMODAT2};

use crate::route::{self, fail, follows};
use crate::{restart, session, shortcut};

/// It goes straight to the kernel: allocators and locks call this, and `dlsym` needs both.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn syscall(
    number: c_long,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> c_long {
    let real = |b: usize, c: usize| match kernel::raw(number, [a, b, c, d, e, f]) {
        result @ -4095..0 => fail(-result as c_int),
        result => result as c_long,
    };
    let at = At { folder: a as c_int, path: b as *const c_char };
    let on = |path: *const c_char| real(path as usize, c);
    let direct = |follow| shortcut::call(number, at.path, follow, [c, d, e]);
    let stat = |follow| direct(follow).unwrap_or_else(|| route::stat(at, follow, on));
    match number {
        libc::SYS_openat => {
            route::open(at, c as c_int, |path, flags| real(path as usize, flags as usize))
        }
        libc::SYS_statx => stat(follows(c as c_int)),
        libc::SYS_newfstatat => stat(follows(d as c_int)),
        FCHMODAT2 => route::change(at, follows(d as c_int), on),
        libc::SYS_unlinkat => {
            route::handle(&[at], |view| view.unlink_with(at, c as c_int), || real(b, c))
        }
        libc::SYS_renameat2 => {
            let to = At { folder: c as c_int, path: d as *const c_char };
            route::handle(&[at, to], |view| view.rename(at, to, e as u32), || real(b, c))
        }
        libc::SYS_readlinkat => direct(false).unwrap_or_else(|| restart::until_done(|| real(b, c))),
        // These would open files unseen. Their users fall back as on an older kernel.
        libc::SYS_io_uring_setup | libc::SYS_openat2 if session::view().is_some() => {
            fail(libc::ENOSYS)
        }
        _ => real(b, c),
    }
}

/// `readlink` goes straight to the kernel, since allocators call it while they start, and `dlsym` may
/// allocate.
#[unsafe(no_mangle)]
unsafe extern "C" fn readlink(path: *const c_char, buffer: *mut c_char, size: usize) -> c_long {
    let folder = libc::AT_FDCWD as usize;
    syscall(libc::SYS_readlinkat, folder, path as usize, buffer as usize, size, 0, 0)
}
