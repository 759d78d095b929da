//! Ends all that a test left running. For a process that has one thread and is a subreaper.

use std::ffi::CStr;

use crate::kernel::Fd;
use crate::text::Text;

/// Kills and reaps this process's children, and theirs as it inherits them, until none is left.
pub fn sweep() {
    loop {
        // SAFETY: a null status is allowed.
        match unsafe { libc::waitpid(-1, std::ptr::null_mut(), libc::WNOHANG | libc::__WALL) } {
            -1 => return,
            0 => {}
            _ => continue,
        }
        // SAFETY: no pointers, and a child's number can't be reused until it is reaped here.
        let kill = |&child: &i32| unsafe { libc::kill(child, libc::SIGKILL) } == 0;
        // A child that changed user can't be killed, and waiting for it would never end.
        let children = children_of(std::process::id() as i32);
        let Some(&last) = children.into_iter().filter(kill).collect::<Vec<_>>().last() else {
            return;
        };
        // SAFETY: a null status is allowed.
        unsafe { libc::waitpid(last, std::ptr::null_mut(), libc::__WALL) };
    }
}

/// A process and all its descendants.
pub fn family_of(root: i32) -> Vec<i32> {
    let (mut family, mut next) = (vec![root], 0);
    while let Some(&process) = family.get(next) {
        family.extend(children_of(process));
        next += 1;
    }
    family
}

/// The children of all threads of a process.
pub fn children_of(parent: i32) -> Vec<i32> {
    if Fd::reading(c"/proc/thread-self/children").is_ok() {
        let threads = Text::new(b"/proc/").and(parent).and("/task/");
        let list_of = |thread: i32| read(threads.clone().and(thread).and("/children").c_str());
        let listed: String = numbers_in(threads.c_str()).into_iter().filter_map(list_of).collect();
        return listed.split_whitespace().filter_map(|pid| pid.parse().ok()).collect();
    }
    // Not every kernel is built with those lists.
    let parent = parent.to_string();
    let is_child = |pid: &i32| {
        let status = read(Text::new(b"/proc/").and(pid).and("/stat").c_str()).unwrap_or_default();
        status.rsplit(')').next().and_then(|rest| rest.split_whitespace().nth(1)) == Some(&parent)
    };
    numbers_in(c"/proc").into_iter().filter(is_child).collect()
}

/// The text of a file in `/proc`.
pub fn read(path: &CStr) -> Option<String> {
    let file = Fd::reading(path).ok()?;
    let (mut bytes, mut buffer) = (Vec::new(), [0; 4096]);
    loop {
        match file.read(&mut buffer).ok()? {
            0 => return Some(String::from_utf8_lossy(&bytes).into_owned()),
            length => bytes.extend(buffer.iter().take(length)),
        }
    }
}

/// The names in a folder of `/proc` that are numbers.
pub fn numbers_in(folder: &CStr) -> Vec<i32> {
    let mut numbers = Vec::new();
    // SAFETY: the stream is used only while open, and an entry only until the next is read.
    unsafe {
        let stream = libc::opendir(folder.as_ptr());
        if stream.is_null() {
            return numbers;
        }
        while let Some(entry) = std::ptr::NonNull::new(libc::readdir(stream)) {
            let name = CStr::from_ptr((&raw const (*entry.as_ptr()).d_name).cast());
            numbers.extend(name.to_str().ok().and_then(|name| name.parse::<i32>().ok()));
        }
        libc::closedir(stream);
    }
    numbers
}
