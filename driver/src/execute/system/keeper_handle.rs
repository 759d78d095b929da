//! The driver's end of a keeper.

use std::fs::File;
use std::io;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail};

use super::channel::Channel;
use super::keeper::ROLE;
use super::output::Output;
use super::request::{Ended, Instruction, KeeperReport, Request};
use crate::exit::Exit;

const LOST: &str = "the process that watches the tests has gone; did a test kill its parent?";

/// Dropping this ends the keeper and the command that it runs.
pub(super) struct KeeperHandle {
    channel: Channel,
    process: Child,
}

impl KeeperHandle {
    /// The keeper removes the `scratch` folders if the driver dies.
    pub(super) fn spawn(scratch: &[&Path]) -> io::Result<Self> {
        let (ours, theirs) = UnixStream::pair()?;
        let process = Command::new("/proc/self/exe")
            .arg0("httpmut-keeper")
            .args(scratch)
            .env(ROLE, "1")
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // So that it outlives a SIGKILL of the driver's whole group.
            .process_group(0)
            .spawn()?;
        Ok(Self { channel: Channel(ours), process })
    }

    /// Returns the command's process number.
    pub(super) fn start(&self, request: Request, streams: [BorrowedFd; 3]) -> Result<i32> {
        let program = request.invocation.program.clone();
        self.try_start(request, streams)?.map_err(|why| {
            Exit::Usage.because(format_args!(
                "can't start {}: {why}. Check that the command runs by itself from this folder",
                program.display()
            ))
        })
    }

    pub(super) fn start_captured(&self, request: Request, output: &Output) -> Result<i32> {
        self.start(request, [File::open("/dev/null")?.as_fd(), output.writer(), output.writer()])
    }

    /// Why this machine can't confine a command like this one, which has no program.
    pub(super) fn obstacle(&self, request: Request) -> Result<Option<String>> {
        let nothing = File::open("/dev/null")?;
        match self.try_start(request, [nothing.as_fd(); 3])? {
            Ok(_) => self.ended().map(|_| None),
            Err(why) => Ok(Some(why)),
        }
    }

    /// Call after changing the upper layer of the command's overlay.
    pub(super) fn reread_layers(&self) -> Result<()> {
        self.channel.send(&Instruction::RereadLayers, &[]).context(LOST)
    }

    pub(super) fn stop(&self) {
        // If the keeper has gone, waiting for its report says so.
        let _ = self.channel.send(&Instruction::Stop, &[]);
    }

    pub(super) fn ended(&self) -> Result<Ended> {
        match self.channel.receive().context(LOST)?.0 {
            KeeperReport::Ended(ended) => Ok(ended),
            _ => bail!("a command started twice"),
        }
    }

    fn try_start(&self, request: Request, streams: [BorrowedFd; 3]) -> Result<Result<i32, String>> {
        self.channel.send(&Instruction::Start(request.into()), &streams).context(LOST)?;
        match self.channel.receive().context(LOST)?.0 {
            KeeperReport::Started { pid } => Ok(Ok(pid)),
            KeeperReport::NotStarted { why } => Ok(Err(why)),
            KeeperReport::Ended(_) => bail!("a command ended before it started"),
        }
    }
}

impl AsFd for KeeperHandle {
    /// Readable once the command has ended.
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.channel.as_fd()
    }
}

impl Drop for KeeperHandle {
    fn drop(&mut self) {
        let _ = self.channel.send(&Instruction::Exit, &[]);
        // Otherwise the keeper could block for ever while it sends a long last report.
        let _ = self.channel.0.shutdown(Shutdown::Read);
        let _ = self.process.wait();
    }
}
