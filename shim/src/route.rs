//! Sends a call on a path to the file that the slot has for it.

use std::ffi::{CStr, c_char, c_int, c_long};

use httpmut_protocol::fork::TriggerOn;
use httpmut_protocol::kernel::{At, Errno};
use httpmut_protocol::table::Row;
use httpmut_protocol::view::{Handled, Route, View};

use crate::restart::{is_interrupted, until_done};
use crate::{fork, session};

/// What a C function returns when it fails.
pub trait Failure: PartialEq {
    const FAILED: Self;
}

impl Failure for c_int {
    const FAILED: Self = -1;
}

impl Failure for c_long {
    const FAILED: Self = -1;
}

impl<T> Failure for *mut T {
    const FAILED: Self = std::ptr::null_mut();
}

pub fn fail<R: Failure>(errno: Errno) -> R {
    // SAFETY: libc gives every thread this location.
    unsafe { *libc::__errno_location() = errno };
    R::FAILED
}

pub fn follows(at_flags: c_int) -> bool {
    at_flags & libc::AT_SYMLINK_NOFOLLOW == 0
}

/// `real` gets the path and the flags to use. A changed path is absolute.
pub fn open<R: Failure>(at: At, flags: c_int, real: impl Fn(*const c_char, c_int) -> R) -> R {
    let route = decide(at, flags & libc::O_NOFOLLOW == 0, TriggerOn::Open, |view, row| {
        view.open(row, flags)
    });
    let flags = if matches!(route, Ok(Some(_))) { flags & !libc::O_EXCL } else { flags };
    let is_pipe = |status: libc::stat| status.st_mode & libc::S_IFMT == libc::S_IFIFO;
    loop {
        let result = take_once(&route, at, |path| real(path, flags));
        // Opening a named pipe waits for its other end, and a signal may be meant to stop that.
        if !is_interrupted(&result) || at.stat(true).is_ok_and(is_pipe) {
            return result;
        }
    }
}

pub unsafe fn stat<R: Failure>(at: At, follow: bool, real: impl Fn(*const c_char) -> R) -> R {
    if let Some(session) = session::current()
        && let Some(point) = &session.fork_point
        && !at.path.is_null()
        && CStr::from_ptr(at.path) == point.c_str()
    {
        fork::serve(&session.view);
    }
    take(&decide(at, follow, TriggerOn::Touch, View::stat), at, real)
}

pub fn change<R: Failure>(at: At, follow: bool, real: impl Fn(*const c_char) -> R) -> R {
    take(&decide(at, follow, TriggerOn::Open, View::change), at, real)
}

pub fn change_contents<R: Failure>(at: At, real: impl Fn(*const c_char) -> R) -> R {
    take(&decide(at, true, TriggerOn::Open, View::change_contents), at, real)
}

/// For a call that the view may carry out by itself, on these paths.
pub fn handle<R: Failure + Default>(
    paths: &[At],
    instead: impl FnOnce(&View) -> Handled,
    real: impl Fn() -> R,
) -> R {
    for &at in paths {
        let _ = decide(at, false, TriggerOn::Open, |_, _| Ok(None));
    }
    match session::view().and_then(instead) {
        None => until_done(real),
        Some(Ok(())) => R::default(),
        Some(Err(errno)) => fail(errno),
    }
}

fn decide(at: At, follow: bool, call: TriggerOn, rule: impl FnOnce(&View, Row) -> Route) -> Route {
    let Some(session) = session::current() else { return Ok(None) };
    let Some(row) = session.view.file(at, follow) else { return Ok(None) };
    if session.fork_point.is_some() && fork::is_trigger(&session.view, row.file, call) {
        fork::serve(&session.view);
    }
    rule(&session.view, row)
}

fn take<R: Failure>(route: &Route, at: At, real: impl Fn(*const c_char) -> R) -> R {
    until_done(|| take_once(route, at, &real))
}

fn take_once<R: Failure>(route: &Route, at: At, real: impl Fn(*const c_char) -> R) -> R {
    match route {
        Ok(None) => real(at.path),
        Ok(Some(path)) => real(path.as_ptr()),
        Err(errno) => fail(*errno),
    }
}
