//! The memory and paths of a thread whose call is stopped.

use std::ffi::{CString, OsString};
use std::io::{IoSlice, IoSliceMut};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use httpmut_protocol::socket::Address;
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::sys::wait::waitpid;
use nix::unistd::{ForkResult, Pid, fork, pause};

use crate::process_info;

/// The smallest page. A read that crosses into an unmapped one may fail as a whole.
const PAGE: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Caller(pub Pid);

/// Fails where a process may not read its children's memory, as with Yama's `ptrace_scope` at 2.
/// The keeper can't try it on itself, which is always allowed.
pub(in super::super) fn check_children_are_readable() -> Result<()> {
    // SAFETY: the child only waits to be killed.
    let ForkResult::Parent { child } = (unsafe { fork() })? else {
        loop {
            pause();
        }
    };
    let is_readable = !Caller(child).is_unreadable();
    kill(child, Signal::SIGKILL)?;
    waitpid(child, None)?;
    ensure!(is_readable, "reading a test's memory is forbidden, as by Yama's ptrace_scope");
    Ok(())
}

impl Caller {
    /// Whether the keeper is denied this thread's memory. The kernel checks that before the address.
    pub(super) fn is_unreadable(self) -> bool {
        let nowhere = [RemoteIoVec { base: 0, len: 1 }];
        let read = process_vm_readv(self.0, &mut [IoSliceMut::new(&mut [0])], &nowhere);
        !matches!(read, Ok(_) | Err(Errno::EFAULT | Errno::ESRCH))
    }

    pub(super) fn has_ended(self) -> bool {
        process_info::has_ended(self.0.as_raw())
    }

    /// The link in `/proc` to one of its open files, or to its working folder.
    pub(super) fn descriptor_link(self, descriptor: i32) -> PathBuf {
        PathBuf::from(match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.0),
            _ => format!("/proc/{}/fd/{descriptor}", self.0),
        })
    }

    /// The offset of one of its descriptors, and the flags with which that was opened.
    pub(super) fn offset_and_flags(self, descriptor: i32) -> Option<(u64, i32)> {
        let info = std::fs::read_to_string(format!("/proc/{}/fdinfo/{descriptor}", self.0)).ok()?;
        let field = |name| process_info::field(&info, name);
        Some((field("pos:")?.parse().ok()?, i32::from_str_radix(field("flags:")?, 8).ok()?))
    }

    /// The `sockaddr` at `place`.
    pub(super) fn address(self, place: usize, length: usize) -> Option<Address> {
        Address::new(&self.read(place, (length as u32 as usize).min(Address::CAPACITY))?)
    }

    /// Writes the results of a `getsockname` or `getpeername`.
    pub(super) fn give_address(
        self,
        place: usize,
        length_place: usize,
        address: &Address,
    ) -> Option<()> {
        let room = u32::from_ne_bytes(*self.read(length_place, 4)?.first_chunk()?) as usize;
        let bytes = address.bytes();
        let length = (bytes.len() as u32).to_ne_bytes();
        (self.write(place, &bytes[..room.min(bytes.len())]) && self.write(length_place, &length))
            .then_some(())
    }

    pub(super) fn read(self, address: usize, length: usize) -> Option<Vec<u8>> {
        let (mut bytes, remote) = (vec![0; length], [RemoteIoVec { base: address, len: length }]);
        let read = process_vm_readv(self.0, &mut [IoSliceMut::new(&mut bytes)], &remote);
        (read == Ok(length)).then_some(bytes)
    }

    pub(super) fn write(self, address: usize, bytes: &[u8]) -> bool {
        let remote = [RemoteIoVec { base: address, len: bytes.len() }];
        process_vm_writev(self.0, &[IoSlice::new(bytes)], &remote) == Ok(bytes.len())
    }

    /// A path that leads the keeper where `given` leads the caller, if both see the same files.
    pub(super) fn path(self, &(folder, ref given): &(i32, Vec<u8>)) -> Option<CString> {
        let own = |prefix: &str, inside| Some((given.strip_prefix(prefix.as_bytes())?, inside));
        let (rest, inside) = match own("/proc/self/", "").or_else(|| own("/dev/fd/", "fd/")) {
            Some((rest, inside)) => (rest, inside.to_owned()),
            None if given.is_empty() => return None,
            None if given.starts_with(b"/") => return CString::new(given.clone()).ok(),
            None if folder == libc::AT_FDCWD => (&given[..], "cwd/".to_owned()),
            None => (&given[..], format!("fd/{folder}/")),
        };
        CString::new([format!("/proc/{}/{inside}", self.0).as_bytes(), rest].concat()).ok()
    }

    pub(super) fn program(self) -> OsString {
        std::fs::read_link(format!("/proc/{}/exe", self.0)).unwrap_or_default().into()
    }

    pub(super) fn string(self, address: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        while bytes.len() < libc::PATH_MAX as usize {
            let next = address.checked_add(bytes.len())?;
            bytes.extend(self.read(next, (PAGE - next % PAGE).min(256))?);
            if let Some(end) = memchr::memchr(0, &bytes) {
                bytes.truncate(end);
                return Some(bytes);
            }
        }
        None
    }
}
