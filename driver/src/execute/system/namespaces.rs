//! Moves a keeper's fork into a private overlay and loopback.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixDatagram;
use std::path::Path;

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::{getegid, geteuid};

use super::request::{Mount, Namespaces, Xattrs};

const NONE: Option<&str> = None;

pub(super) fn enter(wanted: &Namespaces) -> Result<()> {
    let here = std::env::current_dir()?;
    let mut spaces = CloneFlags::CLONE_NEWNS;
    spaces.set(CloneFlags::CLONE_NEWNET, wanted.private_loopback);
    // Root does without a user namespace, in which other users' files would be closed to it.
    if unshare(spaces).is_err() {
        unshare_as_user(spaces).context("user namespaces are refused")?;
    }
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_SLAVE, NONE)
        .context("mounts are refused")?;
    if wanted.private_loopback {
        raise_loopback().context("can't bring up a private loopback")?;
    }
    for overlay in &wanted.mounts {
        mount_overlay(overlay, wanted.xattrs)
            .with_context(|| format!("can't mount an overlay on {}", overlay.folder.display()))?;
    }
    // The old working folder is under the overlay.
    Ok(std::env::set_current_dir(here)?)
}

fn unshare_as_user(spaces: CloneFlags) -> Result<()> {
    let (user, group) = (geteuid(), getegid());
    unshare(spaces | CloneFlags::CLONE_NEWUSER)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    Ok(fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?)
}

fn raise_loopback() -> Result<()> {
    let socket = UnixDatagram::unbound()?;
    // SAFETY: all zeros is a valid request, and it outlives the call.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&b"lo".map(|letter| letter as libc::c_char));
        request.ifr_ifru.ifru_flags = libc::IFF_UP as i16;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &request)
    };
    Ok(Errno::result(result).map(drop)?)
}

fn mount_overlay(overlay: &Mount, xattrs: Xattrs) -> Result<()> {
    // The layers are named by descriptors and relative paths, so that no comma or colon of a user's
    // path gets into the options.
    let lower = overlay.lower.iter().chain([&overlay.folder]).map(File::open);
    let lower = lower.collect::<Result<Vec<_>, _>>()?;
    let names: Vec<_> =
        lower.iter().map(|layer| format!("/proc/self/fd/{}", layer.as_raw_fd())).collect();
    std::env::set_current_dir(&overlay.parent)?;
    let Mount { upper, work, .. } = overlay;
    let layers = format!("lowerdir={},upperdir={upper},workdir={work}", names.join(":"));
    let with = |more: &str| {
        let (folder, options) = (Path::new(&overlay.folder), format!("{layers},{more}"));
        mount(Some("httpmut"), folder, Some("overlay"), MsFlags::empty(), Some(options.as_str()))
    };
    // Without `xino`, files keep their inode numbers. Without `metacopy`, the upper layer has whole
    // files. With `volatile`, which came with Linux 5.10, nothing waits for the disk.
    let trusted = "xino=off,metacopy=off,index=off,redirect_dir=on";
    Ok(match xattrs {
        Xattrs::Trusted => with(&format!("{trusted},volatile")).or_else(|_| with(trusted)),
        Xattrs::User => with("xino=off,userxattr,volatile"),
    }?)
}

pub(super) fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
