//! Reads and writes a TCP or Unix socket, with any descriptors that travel on it.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};

use rustix::io::retry_on_intr;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

/// The room for the most descriptors that Linux lets one message carry.
const RIGHTS_SPACE: usize = rustix::cmsg_space!(ScmRights(253));

/// How many bytes came, which is zero at the end of the stream, and the descriptors with them.
pub(crate) fn receive(socket: impl AsFd, buffer: &mut [u8]) -> io::Result<(usize, Vec<OwnedFd>)> {
    let mut space = [MaybeUninit::uninit(); RIGHTS_SPACE];
    let mut control = RecvAncillaryBuffer::new(&mut space);
    let received = retry_on_intr(|| {
        recvmsg(&socket, &mut [IoSliceMut::new(buffer)], &mut control, RecvFlags::CMSG_CLOEXEC)
    })?;
    let mut attached = Vec::new();
    for message in control.drain() {
        if let RecvAncillaryMessage::ScmRights(rights) = message {
            attached.extend(rights);
        }
    }
    Ok((received.bytes, attached))
}

pub(crate) fn send_all(
    socket: impl AsFd,
    mut bytes: &[u8],
    attached: &[impl AsFd],
) -> io::Result<()> {
    let rights: Vec<_> = attached.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); RIGHTS_SPACE];
    let mut control = SendAncillaryBuffer::new(&mut space);
    if !rights.is_empty() {
        control.push(SendAncillaryMessage::ScmRights(&rights));
    }
    while !bytes.is_empty() {
        let parts = [IoSlice::new(bytes)];
        let sent = retry_on_intr(|| sendmsg(&socket, &parts, &mut control, SendFlags::NOSIGNAL))?;
        control.clear();
        bytes = &bytes[sent..];
    }
    Ok(())
}

/// Whether the other side has gone.
pub(crate) fn is_hang_up(error: &io::Error) -> bool {
    use io::ErrorKind::{BrokenPipe, ConnectionReset, UnexpectedEof};
    matches!(error.kind(), BrokenPipe | ConnectionReset | UnexpectedEof)
}
