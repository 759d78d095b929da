//! Moves a keeper's fork into a private overlay and loopback.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::net::UnixDatagram;
use std::path::Path;

use anyhow::{Context, Result};
use httpmut_protocol::table::Kind;
use httpmut_protocol::view::View;
use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use nix::unistd::{getegid, geteuid};

use super::job::Namespaces;

const NONE: Option<&str> = None;

pub(super) fn enter(wanted: &Namespaces, slot: &Path, view: &View) -> Result<()> {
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
    for (index, folder) in wanted.overlaid.iter().map(Path::new).enumerate() {
        let layer = slot.join(format!("layer-{}-{index}", std::process::id()));
        let built = wanted.products.as_ref().map(|it| Path::new(it).join(index.to_string()));
        overlay(folder, built.as_deref(), &layer, wanted.serves.then_some(view))
            .with_context(|| format!("can't mount an overlay on {}", folder.display()))?;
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

/// Covers `folder` with what was `built`, and that with `layer`, which starts with the mutants of `view`.
fn overlay(folder: &Path, built: Option<&Path>, layer: &Path, view: Option<&View>) -> Result<()> {
    let upper = layer.join("upper");
    fs::create_dir(layer)?;
    fs::create_dir(layer.join("work"))?;
    mirror(folder, &upper)?;
    if let Some(view) = view {
        for row in view.table().rows().filter(|row| row.kind == Kind::File) {
            let Ok(inside) = path(row.path.to_bytes()).strip_prefix(folder) else { continue };
            let Some(served) = view.served(row) else { continue };
            mirror(
                &folder.join(inside.parent().unwrap_or(inside)),
                &upper.join(inside.parent().unwrap_or(inside)),
            )?;
            fs::hard_link(path(served.bytes()), upper.join(inside))?;
        }
    }
    // Named so that no comma or colon of a user's path gets into the options.
    let lower = built.into_iter().chain([folder]).map(File::open).collect::<Result<Vec<_>, _>>()?;
    let names: Vec<_> =
        lower.iter().map(|it| format!("/proc/self/fd/{}", it.as_raw_fd())).collect();
    std::env::set_current_dir(layer)?;
    let options = format!("lowerdir={},upperdir=upper,workdir=work", names.join(":"));
    let with = |options: &str| {
        mount(Some("httpmut"), folder, Some("overlay"), MsFlags::empty(), Some(options))
    };
    // Kernels before 5.11 don't know these, and mount only for root.
    Ok(with(&format!("{options},userxattr,volatile")).or_else(|_| with(&options))?)
}

/// Makes the folder `upper`, and its parents, with the modes that they will hide.
fn mirror(lower: &Path, upper: &Path) -> Result<()> {
    if upper.exists() {
        return Ok(());
    }
    if let Some((lower, upper)) = lower.parent().zip(upper.parent()) {
        mirror(lower, upper)?;
    }
    fs::create_dir(upper)?;
    Ok(fs::set_permissions(upper, fs::Permissions::from_mode(lower.metadata()?.mode() | 0o700))?)
}

pub(super) fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
