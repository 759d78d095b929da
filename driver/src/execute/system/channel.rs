//! Messages, with descriptors attached, over a Unix socket.

use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::sys::socket::{MsgFlags, recv};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::transport;

pub(super) struct Channel(pub UnixStream);

impl Channel {
    pub(super) fn send(&self, message: &impl Serialize, fds: &[BorrowedFd]) -> io::Result<()> {
        transport::send_all(&self.0, &frame(message)?, fds)
    }

    /// Takes the next message if it is this one, and says whether it did.
    pub(super) fn receive_if(&self, message: &impl Serialize) -> io::Result<bool> {
        let wanted = frame(message)?;
        let mut next = vec![0; wanted.len()];
        let peeked = again(|| recv(self.0.as_raw_fd(), &mut next, MsgFlags::MSG_PEEK));
        if peeked.is_err() || next != wanted {
            return Ok(false);
        }
        (&self.0).read_exact(&mut next).map(|()| true)
    }

    /// Fails with `UnexpectedEof` once the other side has gone.
    pub(super) fn receive<T: DeserializeOwned>(&self) -> io::Result<(T, Vec<OwnedFd>)> {
        let mut length = [0; 4];
        let (got, fds) = transport::receive(&self.0, &mut length)?;
        (&self.0).read_exact(&mut length[got..])?;
        let mut body = vec![0; u32::from_ne_bytes(length) as usize];
        (&self.0).read_exact(&mut body)?;
        Ok((serde_json::from_slice(&body)?, fds))
    }
}

fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = serde_json::to_vec(message)?;
    Ok([&(body.len() as u32).to_ne_bytes(), body.as_slice()].concat())
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

/// Repeats a call that a signal interrupted.
pub(super) fn again<T>(mut call: impl FnMut() -> nix::Result<T>) -> nix::Result<T> {
    loop {
        match call() {
            Err(Errno::EINTR) => {}
            result => return result,
        }
    }
}
