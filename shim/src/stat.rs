//! Hooks for `stat`, `access` and folder listings, so that they agree with what is served.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

use httpmut_protocol::kernel::At;

use crate::hooks::hooks;
use crate::route::{self, follows};
use crate::{restart, session, shortcut, syscall};

hooks! {
    [access] (path: *const c_char, mode: c_int) -> c_int, real {
        let direct = shortcut::call(libc::SYS_faccessat, path, true, [mode as usize, 0, 0]);
        direct.map_or_else(|| route::stat(At::cwd(path), true, |path| real(path, mode)), |it| it as c_int)
    }
    [eaccess, euidaccess] (path: *const c_char, mode: c_int) -> c_int, real {
        route::stat(At::cwd(path), true, |path| real(path, mode))
    }
    [faccessat] (folder: c_int, path: *const c_char, mode: c_int, flags: c_int) -> c_int, real {
        route::stat(At { folder, path }, follows(flags), |path| real(folder, path, mode, flags))
    }
    [stat, stat64] (path: *const c_char, status: *mut c_void) -> c_int, real {
        status_of(At::cwd(path), status, 0, |path| real(path, status))
    }
    [lstat, lstat64] (path: *const c_char, status: *mut c_void) -> c_int, real {
        status_of(At::cwd(path), status, libc::AT_SYMLINK_NOFOLLOW, |path| real(path, status))
    }
    [fstatat, fstatat64] (
        folder: c_int, path: *const c_char, status: *mut c_void, flags: c_int
    ) -> c_int, real {
        status_of(At { folder, path }, status, flags, |path| real(folder, path, status, flags))
    }
    [statx] (
        folder: c_int, path: *const c_char, flags: c_int, mask: c_uint, status: *mut c_void
    ) -> c_int, real {
        let rest = [flags as usize, mask as usize, status as usize];
        if let Some(result) = shortcut::call(libc::SYS_statx, path, follows(flags), rest) {
            return result as c_int;
        }
        route::stat(
            At { folder, path },
            follows(flags),
            |path| real(folder, path, flags, mask, status),
        )
    }
    [readdir, readdir64] (stream: *mut libc::DIR) -> *mut libc::dirent, real {
        loop {
            let entry = restart::until_done(|| real(stream));
            let hidden = !entry.is_null() && session::view().is_some_and(|view| {
                let name = CStr::from_ptr((&raw const (*entry).d_name).cast());
                view.hides(libc::dirfd(stream), name)
            });
            if !hidden {
                break entry;
            }
        }
    }
}

unsafe fn status_of(
    at: At,
    status: *mut c_void,
    flags: c_int,
    real: impl Fn(*const c_char) -> c_int,
) -> c_int {
    let rest = [status as usize, flags as usize, 0];
    let direct = shortcut::call(libc::SYS_newfstatat, at.path, follows(flags), rest);
    direct.map_or_else(|| route::stat(at, follows(flags), real), |result| result as c_int)
}

/// Programs built for glibc before 2.33 call these. Later versions hide them from `dlsym`, so they
/// go straight to the kernel.
macro_rules! versioned {
    ([$($name:ident),+] $arguments:tt => $folder:expr, $path:ident, $status:ident, $flags:expr) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name $arguments -> c_int {
            let (folder, flags) = ($folder as usize, $flags as usize);
            let (path, status) = ($path as usize, $status as usize);
            syscall::syscall(libc::SYS_newfstatat, folder, path, status, flags, 0, 0) as c_int
        }
    )+};
}

versioned!([__xstat, __xstat64] (_version: c_int, path: *const c_char, status: *mut c_void)
    => libc::AT_FDCWD, path, status, 0);
versioned!([__lxstat, __lxstat64] (_version: c_int, path: *const c_char, status: *mut c_void)
    => libc::AT_FDCWD, path, status, libc::AT_SYMLINK_NOFOLLOW);
versioned!([__fxstatat, __fxstatat64]
    (_version: c_int, folder: c_int, path: *const c_char, status: *mut c_void, flags: c_int)
    => folder, path, status, flags);
