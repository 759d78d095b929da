//! What `/proc` tells of another process. Each answer is `None` once the process has gone.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use nix::unistd::User;

/// The kernel lists listeners first, and then searches a large table for the other sockets. A buffer
/// that holds about one line keeps it from doing so before that is needed.
const LINE_OF_SOCKETS: usize = 150;
const LISTENING: &str = "0A";

pub(crate) fn parent_of(process: i32) -> Option<i32> {
    status_field(process, "PPid:").filter(|parent| *parent > 0)
}

pub(crate) fn process_of(thread: i32) -> Option<i32> {
    status_field(thread, "Tgid:")
}

/// Whether a thread has gone, or waits only to be reaped.
pub(crate) fn has_ended(thread: i32) -> bool {
    status(thread)
        .is_none_or(|status| field(&status, "State:").is_some_and(|it| it.starts_with('Z')))
}

pub(crate) fn name_of(process: i32) -> Option<String> {
    field(&status(process)?, "Name:").map(String::from)
}

/// What decides the mode and the owner of the files that a thread makes.
pub(crate) struct FileMaker {
    pub umask: u32,
    pub user: u32,
    pub group: u32,
}

pub(crate) fn file_maker(thread: i32) -> Option<FileMaker> {
    let status = status(thread)?;
    // The last of the four numbers is the one for files.
    let id = |name| field(&status, name)?.split_whitespace().last()?.parse().ok();
    let umask = u32::from_str_radix(field(&status, "Umask:")?, 8).ok()?;
    Some(FileMaker { umask, user: id("Uid:")?, group: id("Gid:")? })
}

fn status(process: i32) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("/proc/{process}/status")).ok()?).into_owned())
}

fn status_field(process: i32, name: &str) -> Option<i32> {
    field(&status(process)?, name)?.parse().ok()
}

/// The value in the line of a file in `/proc` that starts with `name`.
pub(crate) fn field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.strip_prefix(name)).map(str::trim)
}

/// The `NAME=value` entries of the environment with which the process started.
pub(crate) fn environment(process: i32) -> impl Iterator<Item = String> {
    let bytes = fs::read(format!("/proc/{process}/environ")).unwrap_or_default();
    Vec::from_iter(String::from_utf8_lossy(&bytes).split('\0').map(String::from)).into_iter()
}

pub(crate) fn variable(process: i32, name: &str) -> Option<String> {
    environment(process).find_map(|entry| Some(entry.strip_prefix(name)?.strip_prefix('=')?.into()))
}

/// The words of the command with which the process started.
pub(crate) fn arguments(process: i32) -> Vec<String> {
    let bytes = fs::read(format!("/proc/{process}/cmdline")).unwrap_or_default();
    String::from_utf8_lossy(&bytes).split('\0').map(String::from).collect()
}

/// All the processes that can be seen.
pub(crate) fn processes() -> impl Iterator<Item = i32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// The name of the program that listens on a TCP port of this network or, since only root sees the
/// sockets of other users' programs, that of its user.
pub(crate) fn owner_of_port(port: u16) -> Option<String> {
    let listener = listening_sockets(std::process::id() as i32).find(|it| it.port == port)?;
    let socket = PathBuf::from(format!("socket:[{}]", listener.inode));
    let holds_socket = |process: &i32| {
        let mut files = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
        files.any(|file| fs::read_link(file.path()).is_ok_and(|target| target == socket))
    };
    let user = || Some(User::from_uid(listener.user.into()).ok()??.name);
    processes().find(holds_socket).and_then(name_of).or_else(user)
}

/// The port and the inode number of each TCP socket that listens in the process's network.
pub(crate) fn listeners(process: i32) -> impl Iterator<Item = (u16, u64)> {
    listening_sockets(process).map(|listener| (listener.port, listener.inode))
}

struct Listener {
    port: u16,
    inode: u64,
    user: u32,
}

fn listening_sockets(process: i32) -> impl Iterator<Item = Listener> {
    let tables = ["tcp", "tcp6"].into_iter();
    let files = tables.flat_map(move |table| File::open(format!("/proc/{process}/net/{table}")));
    files.flat_map(|file| {
        let lines = BufReader::with_capacity(LINE_OF_SOCKETS, file).lines().skip(1);
        lines.map_while(Result::ok).map_while(|line| {
            let fields: Vec<_> = line.split_whitespace().collect();
            let [_, local, _, LISTENING, _, _, _, user, _, inode, ..] = fields[..] else {
                return None;
            };
            let port = u16::from_str_radix(local.rsplit_once(':')?.1, 16).ok()?;
            Some(Listener { port, inode: inode.parse().ok()?, user: user.parse().ok()? })
        })
    })
}

/// The inode number of a socket that listens on a TCP port, in the process's network.
pub(crate) fn listener_on(process: i32, port: u16) -> Option<u64> {
    listeners(process).find(|(found, _)| *found == port).map(|(_, inode)| inode)
}
