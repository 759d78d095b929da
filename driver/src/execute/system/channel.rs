//! Messages, with descriptors attached, over a Unix socket.

use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recv, recvmsg, sendmsg};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(super) struct Channel(pub UnixStream);

impl Channel {
    pub(super) fn send(&self, message: &impl Serialize, fds: &[BorrowedFd]) -> io::Result<()> {
        let frame = frame(message)?;
        let fds: Vec<RawFd> = fds.iter().map(AsRawFd::as_raw_fd).collect();
        let rights = [ControlMessage::ScmRights(&fds)];
        let rights = if fds.is_empty() { &[][..] } else { &rights };
        let parts = [IoSlice::new(&frame)];
        let socket = self.0.as_raw_fd();
        let sent = again(|| sendmsg::<()>(socket, &parts, rights, MsgFlags::MSG_NOSIGNAL, None))?;
        (&self.0).write_all(&frame[sent..])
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
        let (mut length, mut fds) = ([0; 4], Vec::new());
        let mut space = nix::cmsg_space!([RawFd; 3]);
        let got = again(|| {
            let (socket, flags) = (self.0.as_raw_fd(), MsgFlags::MSG_CMSG_CLOEXEC);
            let mut parts = [IoSliceMut::new(&mut length)];
            let received = recvmsg::<()>(socket, &mut parts, Some(&mut space), flags)?;
            for attached in received.cmsgs()? {
                if let ControlMessageOwned::ScmRights(rights) = attached {
                    // SAFETY: the kernel has just made these descriptors for this process.
                    fds.extend(rights.into_iter().map(|fd| unsafe { OwnedFd::from_raw_fd(fd) }));
                }
            }
            Ok(received.bytes)
        })?;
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
