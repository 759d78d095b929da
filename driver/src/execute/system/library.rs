//! Puts the embedded shim where the loader can take it from.

use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;

use anyhow::Result;
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::statvfs::{FsFlags, statvfs};

use super::scratch::Scratch;
use crate::exit::Exit;
use crate::language::Invocation;

const SHIM: &[u8] = include_bytes!(env!("HTTPMUT_SHIM"));
const NAME: &str = "libhttpmut_shim.so";

pub(super) struct Library {
    /// What makes a program load the shim.
    pub env: Vec<(OsString, OsString)>,
    _in_memory: Option<File>,
}

impl Library {
    pub(super) fn install(scratch: &Scratch) -> Result<Self> {
        let folder = scratch.path();
        let has =
            |any: &[u8]| folder.as_os_str().as_encoded_bytes().iter().any(|b| any.contains(b));
        let loadable = !statvfs(folder)?.flags().contains(FsFlags::ST_NOEXEC) && !has(b":;$");
        let mut command = Invocation::default();
        // AddressSanitizer otherwise insists on being the first library.
        command.prepend("ASAN_OPTIONS", "verify_asan_link_order=0", ":");
        let mut in_memory = None;
        if loadable && !has(b" ") {
            command.prepend("LD_PRELOAD", scratch.write(NAME, SHIM)?, ":");
        } else if scratch.temporary().is_some() {
            let mut file = File::from(memfd_create(NAME, MFdFlags::MFD_CLOEXEC)?);
            file.write_all(SHIM)?;
            let path = format!("/proc/{}/fd/{}", std::process::id(), file.as_raw_fd());
            command.prepend("LD_PRELOAD", path, ":");
            in_memory = Some(file);
        } else if loadable {
            // A space parts the entries of LD_PRELOAD, but not those of the search path.
            scratch.write(NAME, SHIM)?;
            command.prepend("LD_PRELOAD", NAME, ":");
            command.prepend("LD_LIBRARY_PATH", folder, ":");
        } else {
            return Err(Exit::Usage.because(format_args!(
                "no library can be loaded from {}: it is mounted noexec, or its path has one of \
                 `:;$`. Choose another folder with --output",
                folder.display()
            )));
        }
        Ok(Self { env: command.env, _in_memory: in_memory })
    }

    /// Whether a loader, such as musl's, complained of the shim in this output.
    pub(super) fn is_blamed_in(&self, output: &[u8]) -> bool {
        let preload = self.env.iter().find(|(name, _)| name == "LD_PRELOAD");
        let list = preload.map(|(_, list)| list.to_string_lossy()).unwrap_or_default();
        let shim = list.split(':').next().unwrap_or(NAME);
        let failures = ["Error relocating", "Error loading", "cannot be preloaded", "required by"];
        (String::from_utf8_lossy(output).lines())
            .any(|line| line.contains(shim) && failures.iter().any(|words| line.contains(words)))
    }
}
