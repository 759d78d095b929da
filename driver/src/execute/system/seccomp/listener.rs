//! The keeper's end of a seccomp filter: it receives stopped calls, and answers them.

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use anyhow::{Result, ensure};
use httpmut_protocol::kernel::Errno;

/// Asks the kernel to run the keeper on the caller's processor, which shortens a round trip.
const SYNC_WAKE_UP: usize = 1;

#[derive(Clone, Copy)]
pub(super) enum Answer {
    /// The kernel carries out the call.
    GoAhead,
    Returns(Result<i64, Errno>),
    /// The caller has had its answer, or will get it from a helper process.
    Given,
}

impl From<Result<i64, Errno>> for Answer {
    fn from(result: Result<i64, Errno>) -> Self {
        Self::Returns(result)
    }
}

pub(in super::super) struct Listener(OwnedFd);

impl Listener {
    pub(in super::super) fn new(descriptor: OwnedFd) -> Result<Self> {
        let listener = Self(descriptor);
        // Standard input stands in for a descriptor to add. No call has the number 0 to add it to.
        ensure!(listener.add(0, 0, None, 0) != Err(libc::EINVAL), "Linux 5.9 or later is needed");
        // SAFETY: this request takes its argument as a number. Older kernels don't know it.
        let _ = unsafe {
            listener.control(libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP as *mut ())
        };
        Ok(listener)
    }

    /// `None` if the caller has died or been interrupted meanwhile.
    pub(super) fn receive(&self) -> Option<libc::seccomp_notif> {
        // SAFETY: it holds only numbers, and the kernel wants them zero.
        let mut stopped: libc::seccomp_notif = unsafe { std::mem::zeroed() };
        // SAFETY: the structure is the one that the request fills.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_RECV, &mut stopped) }.ok()?;
        Some(stopped)
    }

    /// Returns false if the caller has died or been interrupted meanwhile.
    pub(super) fn reply(&self, id: u64, answer: Answer) -> bool {
        let (val, error, flags) = match answer {
            Answer::GoAhead => (0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
            Answer::Returns(Ok(value)) => (value, 0, 0),
            Answer::Returns(Err(errno)) => (0, -errno, 0),
            Answer::Given => return true,
        };
        let mut reply = libc::seccomp_notif_resp { id, val, error, flags };
        // SAFETY: the structure is the one that the request reads.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_SEND, &mut reply) }.is_ok()
    }

    /// Gives the caller a copy of a descriptor, and returns its number there. The copy takes the
    /// place of the caller's descriptor `replaced`, if that is given. Of the `flags` of an `open`,
    /// only `O_CLOEXEC` counts.
    pub(super) fn add(
        &self,
        id: u64,
        descriptor: i32,
        replaced: Option<i32>,
        flags: i32,
    ) -> Result<i64, Errno> {
        let mut request = libc::seccomp_notif_addfd {
            id,
            flags: replaced.map_or(0, |_| libc::SECCOMP_ADDFD_FLAG_SETFD as u32),
            srcfd: descriptor as u32,
            newfd: replaced.unwrap_or(0) as u32,
            newfd_flags: (flags & libc::O_CLOEXEC) as u32,
        };
        // SAFETY: the structure is the one that the request reads.
        unsafe { self.control(libc::SECCOMP_IOCTL_NOTIF_ADDFD, &mut request) }
    }

    /// # Safety
    /// `argument` must be what the kernel defines `request` with, and live if it is a pointer.
    unsafe fn control<T>(&self, request: libc::Ioctl, argument: *mut T) -> Result<i64, Errno> {
        // SAFETY: the caller has promised that the argument suits the request.
        let result = unsafe { libc::ioctl(self.0.as_raw_fd(), request, argument) };
        if result < 0 { Err(nix::errno::Errno::last_raw()) } else { Ok(result.into()) }
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
