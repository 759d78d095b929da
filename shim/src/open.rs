//! Hooks for `open` and `fopen`.
//!
//! `open` is variadic, but Linux's 64-bit calling conventions pass its mode like a fixed argument.

use std::ffi::{CStr, c_char, c_int};

use httpmut_protocol::kernel::At;
use httpmut_protocol::text::Text;
use libc::{FILE, mode_t};

use crate::hooks::hooks;
use crate::{route, shortcut};

hooks! {
    [open, open64, __open, __open64] (
        path: *const c_char, flags: c_int, mode: mode_t
    ) -> c_int, real {
        open_file(At::cwd(path), flags, |path, flags| real(path, flags, mode))
    }
    [__open_2, __open64_2] (path: *const c_char, flags: c_int) -> c_int, real {
        open_file(At::cwd(path), flags, |path, flags| real(path, flags))
    }
    [openat, openat64] (
        folder: c_int, path: *const c_char, flags: c_int, mode: mode_t
    ) -> c_int, real {
        open_file(At { folder, path }, flags, |path, flags| real(folder, path, flags, mode))
    }
    [__openat_2, __openat64_2] (folder: c_int, path: *const c_char, flags: c_int) -> c_int, real {
        open_file(At { folder, path }, flags, |path, flags| real(folder, path, flags))
    }
    [creat, creat64] (path: *const c_char, mode: mode_t) -> c_int, real {
        let flags = libc::O_WRONLY | libc::O_CREAT | libc::O_TRUNC;
        route::open(At::cwd(path), flags, |path, _| real(path, mode))
    }
    [fopen, fopen64] (path: *const c_char, mode: *const c_char) -> *mut FILE, real {
        open_stream(path, mode, |path, mode| real(path, mode))
    }
    [freopen, freopen64] (
        path: *const c_char, mode: *const c_char, stream: *mut FILE
    ) -> *mut FILE, real {
        open_stream(path, mode, |path, mode| real(path, mode, stream))
    }
}

unsafe fn open_file(at: At, flags: c_int, real: impl Fn(*const c_char, c_int) -> c_int) -> c_int {
    shortcut::open(at.path, flags).unwrap_or_else(|| route::open(at, flags, real))
}

unsafe fn open_stream(
    path: *const c_char,
    mode: *const c_char,
    real: impl Fn(*const c_char, *const c_char) -> *mut FILE,
) -> *mut FILE {
    let letters = CStr::from_ptr(mode).to_bytes();
    let has = |letter| letters.iter().take_while(|&&byte| byte != b',').any(|&byte| byte == letter);
    let (access, creation) = match letters.first() {
        Some(b'w') => (libc::O_WRONLY, libc::O_CREAT | libc::O_TRUNC),
        Some(b'a') => (libc::O_WRONLY, libc::O_CREAT),
        _ => (libc::O_RDONLY, 0),
    };
    let access = if has(b'+') { libc::O_RDWR } else { access };
    let wanted = access | creation | if has(b'x') { libc::O_EXCL } else { 0 };
    route::open(At::cwd(path), wanted, |path, flags| {
        if flags == wanted {
            return real(path, mode);
        }
        let mut shared = Text::new(b"");
        letters.split(|&letter| letter == b'x').for_each(|part| shared.push(part));
        real(path, shared.as_ptr())
    })
}
