//! Reads a file straight from the disk if it is no fixture, and the emulated overlay has no say in it.
//!
//! Most calls of a test are like that, and a round trip to the keeper costs several times the call.

use std::ffi::{CStr, c_char, c_int, c_long};

use httpmut_protocol::LOG;
use httpmut_protocol::kernel::{self, At, passing};
use httpmut_protocol::marks::Marks;
use httpmut_protocol::text::{CAPACITY, Text};

use crate::hooks::hooks;
use crate::restart::until_done;
use crate::route::fail;
use crate::session;

/// Makes the system call `number`, which takes a folder, a path and the `rest`, past the keeper. `None`
/// if the call must go the usual way. It must only read, and `follow` says whether it follows a link.
pub unsafe fn call(
    number: c_long,
    path: *const c_char,
    follow: bool,
    rest: [usize; 3],
) -> Option<c_long> {
    if !exists_as_on_disk(path, follow)? {
        return Some(fail(libc::ENOENT));
    }
    let [c, d, e] = rest;
    Some(match kernel::raw(number, [passing(libc::AT_FDCWD), path as usize, c, d, e, 0]) {
        result @ -4095..0 => fail(-result as c_int),
        result => result as c_long,
    })
}

pub unsafe fn open(path: *const c_char, flags: c_int) -> Option<c_int> {
    if flags & (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) != libc::O_RDONLY {
        return open_log(path, flags);
    }
    call(libc::SYS_openat, path, flags & libc::O_NOFOLLOW == 0, [flags as usize, 0, 0])
        .map(|it| it as c_int)
}

/// A runner's plugin opens its slot's log for each line. Writes there are never private.
unsafe fn open_log(path: *const c_char, flags: c_int) -> Option<c_int> {
    let session = session::current().filter(|session| session.marks.is_some())?;
    let identity = |path| At::direct(path).stat(false).ok().map(|it| (it.st_dev, it.st_ino));
    let is_log = flags & libc::O_APPEND != 0
        && identity(path)? == identity(session.view.path(LOG).as_ptr())?;
    let arguments = [passing(libc::AT_FDCWD), path as usize, flags as usize, 0o600, 0, 0];
    is_log.then(|| kernel::raw(libc::SYS_openat, arguments) as c_int).filter(|file| *file >= 0)
}

/// Whether there is a file at `path`. `None` if the tests may not find what the disk has there.
unsafe fn exists_as_on_disk(path: *const c_char, follow: bool) -> Option<bool> {
    let session = session::current()?;
    let marks = session.marks.as_ref()?;
    let found = At::direct(path).stat(follow);
    if !matches!(found, Ok(_) | Err(libc::ENOENT)) {
        return None;
    }
    // The kernel has read a whole path from the pointer. Any other than these may start in a layer.
    let path = CStr::from_ptr(path);
    let bytes = path.to_bytes();
    let may_lead_to_descriptor =
        [&b"/proc/"[..], b"/dev/fd/", b"/dev/std"].iter().any(|it| bytes.starts_with(it));
    let is_plain = bytes.starts_with(b"/") && !may_lead_to_descriptor;
    let is_fork_point = session.fork_point.as_ref().is_some_and(|point| point.c_str() == path);
    match found {
        _ if !is_plain || is_fork_point || session.view.may_watch(path, found.as_ref().ok()) => {
            None
        }
        Ok(status) => (!marks.has(status.st_ino)).then_some(true),
        Err(_) => is_missing_in_layers(bytes, follow, marks).then_some(false),
    }
}

/// For a path at which the disk has nothing: whether no layer has added a name to the last folder on
/// the way there. A link that leads nowhere on disk may well lead into a layer.
fn is_missing_in_layers(mut path: &[u8], mut may_be_link: bool, marks: &Marks) -> bool {
    let status = |path: &[u8], follow| At::direct(Text::new(path).as_ptr()).stat(follow);
    while let Some(slash) =
        path.iter().rposition(|&byte| byte == b'/').filter(|_| path.len() < CAPACITY)
    {
        if may_be_link && status(path, false).is_ok() {
            return false;
        }
        match status(path.get(..=slash).unwrap_or_default(), true) {
            Ok(folder) => return !marks.may_have_names_in(&folder),
            Err(libc::ENOENT) => {
                (path, may_be_link) = (path.get(..slash).unwrap_or_default(), true)
            }
            Err(_) => return false,
        }
    }
    false
}

hooks! {
    // libc's own asks the keeper about every folder on the way.
    [realpath] (path: *const c_char, resolved: *mut c_char) -> *mut c_char, real {
        let mut own = [0; libc::PATH_MAX as usize];
        // `dlsym` may give the oldest version of the function, which needs a buffer.
        let buffer = if resolved.is_null() { own.as_mut_ptr() } else { resolved };
        match real_path_on_disk(path) {
            Some(found) => buffer.copy_from(found.as_ptr(), found.bytes().len() + 1),
            None if until_done(|| real(path, buffer)).is_null() => return std::ptr::null_mut(),
            None => {}
        }
        if resolved.is_null() { libc::strdup(buffer) } else { resolved }
    }
}

unsafe fn real_path_on_disk(path: *const c_char) -> Option<Text> {
    exists_as_on_disk(path, true).filter(|exists| *exists)?;
    let file = At::direct(path).open(libc::O_PATH, 0).ok()?;
    let link = Text::new(b"/proc/thread-self/fd/").and(file.number());
    let found = At::direct(link.as_ptr()).read_link().ok()?;
    (found.bytes().starts_with(b"/") && found.bytes().len() < CAPACITY).then_some(found)
}
