//! Moves a keeper's fork into a private loopback, and into the kernel's overlays.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixDatagram;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::{getegid, geteuid};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use super::request::{KernelOverlays, Mount, Namespaces, Xattrs};
use super::seccomp::is_kernels_own;

const NONE: Option<&str> = None;

pub(super) fn enter(wanted: &Namespaces) -> Result<()> {
    let mut spaces = CloneFlags::empty();
    spaces.set(CloneFlags::CLONE_NEWNS, wanted.overlays.is_some());
    spaces.set(CloneFlags::CLONE_NEWNET, wanted.private_loopback);
    // Root does without a user namespace, in which other users' files would be closed to it.
    if unshare(spaces).is_err() {
        unshare_as_user(spaces).context("user namespaces are refused")?;
    }
    if wanted.private_loopback {
        raise_loopback().context("can't bring up a private loopback")?;
    }
    if let Some(overlays) = &wanted.overlays {
        cover(overlays)?;
    }
    if !geteuid().is_root() {
        // The keeper opens files for the tests, and must be refused whatever they would be.
        let none = CapabilitySet::empty();
        set_capabilities(
            None,
            CapabilitySets { effective: none, permitted: none, inheritable: none },
        )?;
    }
    Ok(())
}

fn cover(overlays: &KernelOverlays) -> Result<()> {
    let here = std::env::current_dir()?;
    mount(NONE, "/", NONE, MsFlags::MS_REC | MsFlags::MS_SLAVE, NONE)
        .context("mounts are refused")?;
    let points = mount_points();
    // A mount of its own stays writable when the one around it doesn't.
    let keep_writable =
        |path: &OsStr| bind(path.as_ref(), path.as_ref()).and_then(|()| handle(path));
    keep_writable(&overlays.parent)?;
    let shared =
        overlays.shared.iter().map(|path| Some((Path::new(path), keep_writable(path).ok()?)));
    let mut on_top: Vec<_> = shared.flatten().collect();
    let is_shared = |point: &Path| on_top.iter().any(|(path, _)| point.starts_with(path));
    for point in points.iter().filter(|point| !is_kernels_own(point) && !is_shared(point)) {
        make_read_only(point)
            .with_context(|| format!("can't make {} read-only", point.display()))?;
    }
    // The layers are opened first, since one overlay may hide those of the next.
    let layers = overlays.mounts.iter().map(Layers::open).collect::<Result<Vec<_>>>()?;
    for (overlay, layers) in overlays.mounts.iter().zip(layers) {
        let folder = Path::new(&overlay.folder);
        match layers.mount(folder, overlays.xattrs) {
            Err(_) if overlay.is_optional => continue,
            mounted => mounted
                .with_context(|| format!("can't mount an overlay on {}", folder.display()))?,
        }
        for (path, opened) in on_top.iter().filter(|(path, _)| path.starts_with(folder)) {
            let bound = bind(name_of(opened).as_ref(), path);
            // A service may have removed its socket meanwhile.
            if path.exists() {
                bound?;
            }
        }
        on_top.push((folder, handle(folder.as_ref())?));
    }
    // The old working folder is under an overlay.
    Ok(std::env::set_current_dir(here)?)
}

pub(super) fn mount_points() -> Vec<PathBuf> {
    let mounts = fs::read("/proc/self/mountinfo").unwrap_or_default();
    let mounts = String::from_utf8_lossy(&mounts);
    let points = mounts.lines().filter_map(|line| line.split(' ').nth(4));
    points.map(|point| PathBuf::from(point.replace("\\040", " "))).collect()
}

fn bind(from: &Path, to: &Path) -> Result<()> {
    Ok(mount(Some(from), to, NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE)?)
}

fn make_read_only(point: &Path) -> Result<()> {
    // The tests can't reach such a mount either.
    let Ok(status) = statvfs(point) else { return Ok(()) };
    let mut flags = MsFlags::MS_REMOUNT | MsFlags::MS_BIND | MsFlags::MS_RDONLY;
    // In a user namespace these can't be dropped.
    flags.set(MsFlags::MS_NOSUID, status.flags().contains(FsFlags::ST_NOSUID));
    flags.set(MsFlags::MS_NODEV, status.flags().contains(FsFlags::ST_NODEV));
    flags.set(MsFlags::MS_NOEXEC, status.flags().contains(FsFlags::ST_NOEXEC));
    match mount(NONE, point, NONE, flags, NONE) {
        // Another mount hides this one.
        Err(Errno::EINVAL) => Ok(()),
        result => Ok(result?),
    }
}

fn handle(path: &OsStr) -> Result<File> {
    Ok(File::options().read(true).custom_flags(libc::O_PATH).open(path)?)
}

fn name_of(opened: &File) -> String {
    format!("/proc/self/fd/{}", opened.as_raw_fd())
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

/// The folders of one overlay. They are named by descriptors, so that no comma or colon of a user's
/// path gets into the options.
struct Layers {
    lower: Vec<File>,
    upper: File,
    work: File,
}

impl Layers {
    fn open(overlay: &Mount) -> Result<Self> {
        let lower = overlay.lower.iter().chain([&overlay.folder]).map(|layer| handle(layer));
        let (upper, work) = (handle(&overlay.upper)?, handle(&overlay.work)?);
        Ok(Self { lower: lower.collect::<Result<_>>()?, upper, work })
    }

    fn mount(&self, folder: &Path, xattrs: Xattrs) -> nix::Result<()> {
        let lower = Vec::from_iter(self.lower.iter().map(name_of)).join(":");
        let (upper, work) = (name_of(&self.upper), name_of(&self.work));
        let with = |more: &str| {
            let options = format!("lowerdir={lower},upperdir={upper},workdir={work},{more}");
            mount(
                Some("httpmut"),
                folder,
                Some("overlay"),
                MsFlags::empty(),
                Some(options.as_str()),
            )
        };
        // Without `xino`, files keep their inode numbers. Without `metacopy`, the upper layer has whole
        // files. With `volatile`, which came with Linux 5.10, nothing waits for the disk.
        let trusted = "xino=off,metacopy=off,index=off,redirect_dir=on";
        match xattrs {
            Xattrs::Trusted => with(&format!("{trusted},volatile")).or_else(|_| with(trusted)),
            Xattrs::User => with("xino=off,userxattr,volatile"),
        }
    }
}

pub(super) fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
