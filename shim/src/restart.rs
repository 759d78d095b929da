//! Makes a call again if a signal interrupted it while it waited for the keeper.
//!
//! Without seccomp, no signal interrupts a call on a file, so programs don't expect that. A shell would
//! take a command for missing because one of its children had just ended.

use std::ffi::{c_char, c_int, c_long, c_uint, c_void};

use libc::{gid_t, mode_t, size_t, socklen_t, uid_t};

use crate::hooks::hooks;
use crate::route::Failure;

pub fn is_interrupted<R: Failure>(result: &R) -> bool {
    // SAFETY: libc gives every thread this location.
    *result == R::FAILED && unsafe { *libc::__errno_location() } == libc::EINTR
}

pub fn until_done<R: Failure>(call: impl Fn() -> R) -> R {
    // SAFETY: libc gives every thread this location.
    let errno = unsafe { libc::__errno_location() };
    // SAFETY: as above, here and below. `readdir` ends a listing without setting `errno`.
    let before = unsafe { errno.replace(0) };
    loop {
        let result = call();
        match unsafe { errno.read() } {
            libc::EINTR if result == R::FAILED => unsafe { errno.write(0) },
            0 => {
                unsafe { errno.write(before) };
                return result;
            }
            _ => return result,
        }
    }
}

/// Hooks for the stopped calls that never concern a fixture.
macro_rules! restarted {
    ($([$($name:ident),+] $arguments:tt -> $result:ty;)*) => {
        $($(restarted!(@one $name $arguments -> $result);)+)*
    };
    (@one $name:ident ($($argument:ident: $kind:ty),*) -> $result:ty) => {
        hooks! {
            [$name] ($($argument: $kind),*) -> $result, real { until_done(|| real($($argument),*)) }
        }
    };
}

restarted! {
    [chdir] (path: *const c_char) -> c_int;
    [getcwd] (buffer: *mut c_char, size: size_t) -> *mut c_char;
    [opendir] (path: *const c_char) -> *mut libc::DIR;
    [readlinkat] (folder: c_int, path: *const c_char, buffer: *mut c_char, size: size_t) -> c_long;
    [symlink] (target: *const c_char, path: *const c_char) -> c_int;
    [symlinkat] (target: *const c_char, folder: c_int, path: *const c_char) -> c_int;
    [mkfifo] (path: *const c_char, mode: mode_t) -> c_int;
    [fchmod] (file: c_int, mode: mode_t) -> c_int;
    [futimens] (file: c_int, times: *const c_void) -> c_int;
    [fchown] (file: c_int, user: uid_t, group: gid_t) -> c_int;
    [chown, lchown] (path: *const c_char, user: uid_t, group: gid_t) -> c_int;
    [statfs, statfs64, statvfs, statvfs64] (path: *const c_char, status: *mut c_void) -> c_int;
    [bind] (socket: c_int, address: *const c_void, length: socklen_t) -> c_int;
    [getsockname] (socket: c_int, address: *mut c_void, length: *mut socklen_t) -> c_int;
    [inotify_add_watch] (inotify: c_int, path: *const c_char, mask: c_uint) -> c_int;
}
