//! Sends absolute paths in the user's working folder to the copy in which the tests run.
//!
//! An editable install or a configured path names the original folder. Without this, what a test
//! writes by such a path would be refused, and it would not find what it wrote by a relative one.

use std::any::Any;
use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_void};

use httpmut_protocol::text::{CAPACITY, Text};
use libc::{gid_t, mode_t, size_t, uid_t};

use crate::hooks::hooks;
use crate::session;

/// How many letters at the end of a template `mkstemp` and its relatives replace.
const RANDOM_LETTERS: usize = 6;

/// Redirects a hook's argument if it is a path. The new path lives in `storage`.
#[inline(always)]
pub unsafe fn argument(argument: &mut dyn Any, storage: &mut Option<Text>) {
    if let Some(given) = argument.downcast_mut::<*const c_char>() {
        *given = path(*given, storage);
    }
}

/// The path to use in place of `given`. A new one lives in `storage`.
pub unsafe fn path(given: *const c_char, storage: &mut Option<Text>) -> *const c_char {
    *storage = in_copy(given);
    storage.as_ref().map_or(given, Text::as_ptr)
}

unsafe fn in_copy(given: *const c_char) -> Option<Text> {
    let folders = session::current()?.copy.as_ref().filter(|_| !given.is_null())?;
    let rest = CStr::from_ptr(given).to_bytes().strip_prefix(folders.original.bytes())?;
    let is_inside = rest.is_empty() || rest.starts_with(b"/");
    // A path that is too long stays as it is, and the keeper refuses a write to it.
    let fits = folders.copy.bytes().len() + rest.len() <= CAPACITY;
    (is_inside && fits).then(|| {
        let mut path = folders.copy.clone();
        path.push(rest);
        path
    })
}

/// Calls `real` on a redirected template, and copies the letters that it chose into the caller's.
unsafe fn with_template<R>(template: *mut c_char, real: impl FnOnce(*mut c_char) -> R) -> R {
    let Some(redirected) = in_copy(template) else { return real(template) };
    let mut buffer = [0_u8; CAPACITY + 1];
    buffer.iter_mut().zip(redirected.bytes()).for_each(|(to, from)| *to = *from);
    let result = real(buffer.as_mut_ptr().cast());
    let chosen = buffer.iter().take(redirected.bytes().len()).rev().take(RANDOM_LETTERS);
    for (index, letter) in (0..CStr::from_ptr(template).count_bytes()).rev().zip(chosen) {
        *template.add(index) = *letter as c_char;
    }
    result
}

// These calls never concern a fixture, and are hooked only so that their paths are redirected.
hooks! {
    [chdir] (path: *const c_char) -> c_int, real { real(path) }
    [opendir] (path: *const c_char) -> *mut libc::DIR, real { real(path) }
    [scandir, scandir64] (
        path: *const c_char, list: *mut c_void, filter: *const c_void, order: *const c_void
    ) -> c_int, real {
        real(path, list, filter, order)
    }
    [symlink] (target: *const c_char, path: *const c_char) -> c_int, real { real(target, path) }
    [symlinkat] (target: *const c_char, folder: c_int, path: *const c_char) -> c_int, real {
        real(target, folder, path)
    }
    [mkfifo, lchmod] (path: *const c_char, mode: mode_t) -> c_int, real { real(path, mode) }
    [chown, lchown] (path: *const c_char, user: uid_t, group: gid_t) -> c_int, real {
        real(path, user, group)
    }
    [fchownat] (
        folder: c_int, path: *const c_char, user: uid_t, group: gid_t, flags: c_int
    ) -> c_int, real {
        real(folder, path, user, group, flags)
    }
    [listxattr, llistxattr] (path: *const c_char, list: *mut c_void, size: size_t) -> c_long, real {
        real(path, list, size)
    }
    [getxattr, lgetxattr] (
        path: *const c_char, name: *const c_void, value: *mut c_void, size: size_t
    ) -> c_long, real {
        real(path, name, value, size)
    }
    [setxattr, lsetxattr] (
        path: *const c_char, name: *const c_void, value: *const c_void, size: size_t, flags: c_int
    ) -> c_int, real {
        real(path, name, value, size, flags)
    }
    [mkstemp, mkstemp64] (template: *mut c_char) -> c_int, real {
        with_template(template, |template| real(template))
    }
    [mkostemp, mkostemp64] (template: *mut c_char, flags: c_uint) -> c_int, real {
        with_template(template, |template| real(template, flags))
    }
    [mkdtemp] (template: *mut c_char) -> *mut c_char, real {
        let made = with_template(template, |template| real(template));
        if made.is_null() { made } else { template }
    }
}
