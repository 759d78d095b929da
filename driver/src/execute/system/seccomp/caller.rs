//! The memory and paths of a thread whose call is stopped.

use std::ffi::{CString, OsString};
use std::io::{IoSlice, IoSliceMut};

use nix::sys::uio::{RemoteIoVec, process_vm_readv, process_vm_writev};
use nix::unistd::Pid;

/// The smallest page. A read that crosses into an unmapped one may fail as a whole.
const PAGE: usize = 4096;

#[derive(Clone, Copy)]
pub(super) struct Caller(pub Pid);

impl Caller {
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
