//! Waits for an execution while keeping the start and end of its output.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Instant;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::cancel::Cancel;
use super::channel::again;
use super::execution::Ending;

const HEAD: usize = 32 << 10;
const TAIL: usize = 96 << 10;

pub(super) struct Output {
    reader: File,
    /// Held open, so that the reader never reports an end and needs no care for one.
    writer: OwnedFd,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    left_out: usize,
}

impl Output {
    pub(super) fn new(reader: OwnedFd, writer: OwnedFd) -> io::Result<Self> {
        fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
        Ok(Self { reader: reader.into(), writer, head: vec![], tail: VecDeque::new(), left_out: 0 })
    }

    pub(super) fn piped() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        Self::new(reader.into(), writer.into())
    }

    pub(super) fn writer(&self) -> BorrowedFd<'_> {
        self.writer.as_fd()
    }

    /// The index of the first of `sources` that is readable, or why the wait was given up.
    pub(super) fn wait(
        &mut self,
        sources: &[BorrowedFd],
        deadline: Option<Instant>,
        cancel: &Cancel,
    ) -> io::Result<Result<usize, Ending>> {
        loop {
            let all = sources.iter().copied().chain([cancel.wake_reader(), self.reader.as_fd()]);
            let mut fds: Vec<_> = all.map(|fd| PollFd::new(fd, PollFlags::POLLIN)).collect();
            again(|| poll(&mut fds, time_until(deadline)))?;
            match fds.iter().position(|fd| fd.any() == Some(true)) {
                // A test that the same signal reached must not pass for one that failed.
                _ if cancel.is_cancelled() => return Ok(Err(Ending::Cancelled)),
                Some(source) if source < sources.len() => return Ok(Ok(source)),
                _ if deadline.is_some_and(|deadline| deadline <= Instant::now()) => {
                    return Ok(Err(Ending::TimedOut));
                }
                _ => drop(self.read()),
            }
        }
    }

    /// How many bytes have come since the last [`take`](Self::take).
    pub(super) fn length(&self) -> usize {
        self.head.len() + self.left_out + self.tail.len()
    }

    /// The output since the last call. The processes that wrote it must have ended.
    pub(super) fn take(&mut self) -> Vec<u8> {
        // The reads are limited in case a process that couldn't be killed goes on writing. A pipe
        // holds at most 1 MiB.
        let _ = (0..32).find(|_| self.read().is_err());
        let mut all = std::mem::take(&mut self.head);
        if self.left_out > 0 {
            let left_out = std::mem::take(&mut self.left_out);
            all.extend(format!("\n[{left_out} bytes left out]\n").bytes());
        }
        all.extend(self.tail.drain(..));
        all
    }

    fn read(&mut self) -> io::Result<()> {
        let mut buffer = [0; 64 << 10];
        let length = self.reader.read(&mut buffer)?;
        let (head, tail) = buffer[..length].split_at(length.min(HEAD - self.head.len()));
        self.head.extend(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(TAIL);
        self.tail.drain(..excess);
        self.left_out += excess;
        Ok(())
    }
}

pub(super) fn time_until(deadline: Option<Instant>) -> PollTimeout {
    deadline.map_or(PollTimeout::NONE, |deadline| {
        let left = deadline.saturating_duration_since(Instant::now());
        PollTimeout::try_from(left.as_micros().div_ceil(1000)).unwrap_or(PollTimeout::MAX)
    })
}
