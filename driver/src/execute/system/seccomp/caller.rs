//! The memory and paths of a thread whose call is stopped.

use std::ffi::{CString, OsString};
use std::io::{IoSlice, IoSliceMut};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use nix::errno::Errno;
use nix::sys::signal::{Signal, kill};
use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::sys::wait::waitpid;
use nix::unistd::{ForkResult, Pid, fork, pause};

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

    /// The path of one of its open files, or of its working folder.
    pub(super) fn descriptor_path(self, descriptor: i32) -> Option<PathBuf> {
        let link = match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.0),
            _ => format!("/proc/{}/fd/{descriptor}", self.0),
        };
        std::fs::read_link(link).ok()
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

    /// A path that leads the keeper where the one at `address` leads the caller.
    pub(super) fn path(self, (folder, address): (i32, usize)) -> Option<CString> {
        let given = self.string(address).filter(|given| !given.is_empty())?;
        let own = |prefix: &str, inside| Some((given.strip_prefix(prefix.as_bytes())?, inside));
        let (rest, inside) = match own("/proc/self/", "").or_else(|| own("/dev/fd/", "fd/")) {
            Some((rest, inside)) => (rest, inside.to_owned()),
            None if given.starts_with(b"/") => return CString::new(given).ok(),
            None if folder == libc::AT_FDCWD => (&given[..], "cwd/".to_owned()),
            None => (&given[..], format!("fd/{folder}/")),
        };
        CString::new([format!("/proc/{}/{inside}", self.0).as_bytes(), rest].concat()).ok()
    }

    pub(super) fn program(self) -> OsString {
        std::fs::read_link(format!("/proc/{}/exe", self.0)).unwrap_or_default().into()
    }

    fn string(self, address: usize) -> Option<Vec<u8>> {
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
