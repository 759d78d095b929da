//! Hooks that keep renames, deletions and other changes of a fixture off the disk.

use std::ffi::{c_char, c_int, c_uint, c_void};

use httpmut_protocol::kernel::At;
use libc::{mode_t, off_t};

use crate::hooks::hooks;
use crate::route::{self, follows};

hooks! {
    [truncate, truncate64] (path: *const c_char, length: off_t) -> c_int, real {
        route::change_contents(At::cwd(path), |path| real(path, length))
    }
    [chmod] (path: *const c_char, mode: mode_t) -> c_int, real {
        route::change(At::cwd(path), true, |path| real(path, mode))
    }
    [fchmodat] (folder: c_int, path: *const c_char, mode: mode_t, flags: c_int) -> c_int, real {
        route::change(At { folder, path }, follows(flags), |path| real(folder, path, mode, flags))
    }
    [utime, utimes] (path: *const c_char, times: *const c_void) -> c_int, real {
        route::change(At::cwd(path), true, |path| real(path, times))
    }
    [utimensat] (
        folder: c_int, path: *const c_char, times: *const c_void, flags: c_int
    ) -> c_int, real {
        route::change(At { folder, path }, follows(flags), |path| real(folder, path, times, flags))
    }
    [unlink] (path: *const c_char) -> c_int, real {
        let at = At::cwd(path);
        route::handle(&[at], |view| view.unlink(at), || real(path))
    }
    [rmdir] (path: *const c_char) -> c_int, real {
        route::handle(&[], |view| view.remove_folder(At::cwd(path)), || real(path))
    }
    [remove] (path: *const c_char) -> c_int, real {
        let at = At::cwd(path);
        route::handle(
            &[at],
            |view| view.unlink(at).or_else(|| view.remove_folder(at)),
            || real(path),
        )
    }
    [unlinkat] (folder: c_int, path: *const c_char, flags: c_int) -> c_int, real {
        let at = At { folder, path };
        route::handle(&[at], |view| view.unlink_with(at, flags), || real(folder, path, flags))
    }
    [mkdir] (path: *const c_char, mode: mode_t) -> c_int, real {
        route::handle(&[], |view| view.make_folder(At::cwd(path)), || real(path, mode))
    }
    [mkdirat] (folder: c_int, path: *const c_char, mode: mode_t) -> c_int, real {
        route::handle(
            &[],
            |view| view.make_folder(At { folder, path }),
            || real(folder, path, mode),
        )
    }
    [rename] (old: *const c_char, new: *const c_char) -> c_int, real {
        let (from, to) = (At::cwd(old), At::cwd(new));
        route::handle(&[from, to], |view| view.rename(from, to, 0), || real(old, new))
    }
    [renameat] (here: c_int, old: *const c_char, there: c_int, new: *const c_char) -> c_int, real {
        let (from, to) = (At { folder: here, path: old }, At { folder: there, path: new });
        route::handle(&[from, to], |view| view.rename(from, to, 0), || real(here, old, there, new))
    }
    [renameat2] (
        here: c_int, old: *const c_char, there: c_int, new: *const c_char, flags: c_uint
    ) -> c_int, real {
        let (from, to) = (At { folder: here, path: old }, At { folder: there, path: new });
        route::handle(
            &[from, to],
            |view| view.rename(from, to, flags),
            || real(here, old, there, new, flags),
        )
    }
    [link] (old: *const c_char, new: *const c_char) -> c_int, real {
        let (from, to) = (At::cwd(old), At::cwd(new));
        route::handle(&[from, to], |view| view.link(from, to, 0), || real(old, new))
    }
    [linkat] (
        here: c_int, old: *const c_char, there: c_int, new: *const c_char, flags: c_int
    ) -> c_int, real {
        let (from, to) = (At { folder: here, path: old }, At { folder: there, path: new });
        route::handle(
            &[from, to],
            |view| view.link(from, to, flags),
            || real(here, old, there, new, flags),
        )
    }
}
