//! Runs a factory's command.

use std::io::{self, Read, Seek};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

/// What a program, given with its arguments, prints if it succeeds in time.
pub(super) fn printed(words: &[String], timeout: Duration) -> io::Result<String> {
    // A file, because a pipe would stay open for as long as anything the command left running.
    let mut output = tempfile::tempfile()?;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).stdin(Stdio::null()).stdout(output.try_clone()?).process_group(0);
    let mut child = command.spawn()?;
    let group = Pid::from_raw(child.id().cast_signed());
    let (sender, ended) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait()));
    let Ok(status) = ended.recv_timeout(timeout) else {
        // It fails only if the group has just ended by itself.
        let _ = killpg(group, Signal::SIGKILL);
        return Err(io::Error::other(format!("still running after {timeout:?}")));
    };
    let status = status?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    output.rewind()?;
    let mut text = String::new();
    output.read_to_string(&mut text)?;
    Ok(text)
}
