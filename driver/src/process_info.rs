//! What `/proc` tells of another process. Each answer is `None` once the process has gone.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};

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

fn status_field(process: i32, name: &str) -> Option<i32> {
    let status = fs::read(format!("/proc/{process}/status")).ok()?;
    let status = String::from_utf8_lossy(&status);
    status.lines().find_map(|line| line.strip_prefix(name))?.trim().parse().ok()
}

/// The value of a variable in the environment with which the process started.
pub(crate) fn variable(process: i32, name: &str) -> Option<String> {
    let environment = fs::read(format!("/proc/{process}/environ")).ok()?;
    let mut entries = environment.split(|byte| *byte == 0);
    let value =
        entries.find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    Some(String::from_utf8_lossy(value).into_owned())
}

/// The inode number of a socket that listens on a TCP port, in the process's network.
pub(crate) fn listener_on(process: i32, port: u16) -> Option<u64> {
    let wanted = format!(":{port:04X}");
    ["tcp", "tcp6"].into_iter().find_map(|table| {
        let file = File::open(format!("/proc/{process}/net/{table}")).ok()?;
        let lines = BufReader::with_capacity(LINE_OF_SOCKETS, file).lines().skip(1);
        for line in lines.map_while(Result::ok) {
            let fields: Vec<_> = line.split_whitespace().collect();
            let [_, local, _, LISTENING, _, _, _, _, _, inode, ..] = fields[..] else { break };
            if local.ends_with(&wanted) {
                return inode.parse().ok();
            }
        }
        None
    })
}
