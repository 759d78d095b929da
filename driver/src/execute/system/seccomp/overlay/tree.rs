//! What the tests find at a path that has no links in it, and which layer holds it.

use std::ffi::{CString, OsStr, OsString};
use std::fs::{self, Metadata};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::{DirEntryExt, FileExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};

use httpmut_protocol::kernel::Errno;
use httpmut_protocol::marks::EVERYTHING;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::execute::system::layers::{KERNEL_FOLDERS, is_whiteout};
use crate::execute::system::marks::mark_of;
use crate::execute::system::request::Emulation;

/// The position of a layer. The upper layer is the first, and the machine's own files are the last.
pub(super) type Layer = usize;
pub(super) const UPPER: Layer = 0;

/// Unlike the rest of `/dev`, this holds ordinary files.
const SHARED_MEMORY: &str = "/dev/shm";

/// A set of layers, with one bit for each.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct LayerSet(u32);

impl LayerSet {
    pub(super) fn has(self, layer: Layer) -> bool {
        self.0 & 1 << layer != 0
    }

    pub(super) fn top(self) -> Layer {
        self.0.trailing_zeros() as Layer
    }

    pub(super) fn bottom(self) -> Layer {
        self.0.ilog2() as Layer
    }

    pub(super) fn is_merged(self) -> bool {
        self.0.count_ones() > 1
    }

    pub(super) fn without_upper(self) -> Self {
        Self(self.0 & !(1 << UPPER))
    }

    fn iter(self) -> impl DoubleEndedIterator<Item = Layer> {
        (0..(u32::BITS - self.0.leading_zeros()) as Layer).filter(move |&layer| self.has(layer))
    }
}

#[derive(Clone)]
pub(super) enum Entry {
    /// If it `is_deleted`, a whiteout hides what a lower layer has.
    Missing { is_deleted: bool },
    /// The folder keeps the inode of its bottom layer, so that a write in it doesn't seem to replace
    /// it. It `is_own` if the tests' user may change its mode.
    Folder { layers: LayerSet, is_own: bool },
    /// A symbolic link.
    Link { layer: Layer, target: PathBuf },
    /// Anything else. `kind` is its `S_IFMT` bits.
    File { layer: Layer, kind: u32 },
}

impl Entry {
    /// The layer that has the entry's inode.
    pub(super) fn layer(&self) -> Option<Layer> {
        match *self {
            Self::Missing { .. } => None,
            Self::Folder { layers, .. } => Some(layers.bottom()),
            Self::Link { layer, .. } | Self::File { layer, .. } => Some(layer),
        }
    }

    pub(super) fn exists(&self) -> bool {
        self.layer().is_some()
    }

    pub(super) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }
}

/// One name in a folder.
pub(super) struct Name {
    pub name: OsString,
    pub inode: u64,
    pub kind: Option<fs::FileType>,
}

pub(super) struct Tree {
    /// The folder of each layer. That of the machine's own files is the empty path.
    roots: Vec<PathBuf>,
    shared: Vec<PathBuf>,
    unlisted: Vec<PathBuf>,
    user: u32,
    marks: Option<fs::File>,
    /// The folders and links that were looked up before.
    known: FxHashMap<OsString, Entry>,
}

impl Tree {
    pub(super) fn new(emulation: &Emulation) -> io::Result<Self> {
        let paths = |texts: &[OsString]| Vec::from_iter(texts.iter().map(PathBuf::from));
        let open = |path| fs::File::options().write(true).open(path);
        Ok(Self {
            marks: emulation.marks.as_ref().map(open).transpose()?,
            roots: [paths(&emulation.layers), vec![PathBuf::new()]].concat(),
            shared: paths(&emulation.shared),
            unlisted: paths(&emulation.unlisted),
            user: nix::unistd::geteuid().as_raw(),
            known: FxHashMap::default(),
        })
    }

    /// Call before a layer hides the machine's own entry at `path`, or changes the names in it.
    pub(super) fn mark(&self, path: &Path) -> Result<(), Errno> {
        self.set_mark(|| mark_of(path))
    }

    /// Call before a change that may affect any path.
    pub(super) fn mark_everything(&self) -> Result<(), Errno> {
        self.set_mark(|| Some(EVERYTHING))
    }

    fn set_mark(&self, mark: impl FnOnce() -> Option<usize>) -> Result<(), Errno> {
        match self.marks.as_ref().and_then(|file| Some((file, mark()?))) {
            Some((file, mark)) => file.write_all_at(&[1], mark as u64).map_err(errno),
            None => Ok(()),
        }
    }

    /// The layer of the machine's own files.
    pub(super) fn real(&self) -> Layer {
        self.roots.len() - 1
    }

    /// Where a layer has, or would have, the entry at `path`.
    pub(super) fn stored(&self, layer: Layer, path: &Path) -> PathBuf {
        let bytes = [self.roots[layer].as_os_str().as_bytes(), path.as_os_str().as_bytes()];
        OsString::from_vec(bytes.concat()).into()
    }

    /// The path by which the tests know a file that the kernel has at `stored`, and its layer.
    pub(super) fn unstored<'a>(&self, stored: &'a Path) -> (&'a Path, Layer) {
        let inside = |(layer, root): (Layer, &PathBuf)| Some((below(root, stored)?, layer));
        match self.roots.iter().enumerate().find_map(inside) {
            Some((path, layer)) if path.as_os_str().is_empty() => (Path::new("/"), layer),
            found => found.unwrap_or((stored, self.real())),
        }
    }

    /// Whether the tests really change what is at `path`.
    pub(super) fn is_shared(&self, path: &Path) -> bool {
        self.shared.iter().any(|folder| below(folder, path).is_some()) || is_kernels_own(path)
    }

    pub(super) fn holds_shared(&self, folder: &Path) -> bool {
        self.shared.iter().chain(&self.unlisted).any(|inner| inner.starts_with(folder))
    }

    /// Whether the kernel's listing of a folder would have a name that the tests are not to see.
    pub(super) fn has_unlisted(&self, folder: &Path) -> bool {
        self.unlisted.iter().any(|unlisted| unlisted.parent() == Some(folder))
    }

    pub(super) fn is_own(&self, status: &Metadata) -> bool {
        self.user == 0 || status.uid() == self.user
    }

    /// Call after a change of the folder or link at `path`.
    pub(super) fn forget(&mut self, path: &Path) {
        self.known.remove(path.as_os_str());
    }

    pub(super) fn forget_all(&mut self) {
        self.known.clear();
    }

    pub(super) fn entry(&mut self, path: &Path) -> Result<Entry, Errno> {
        if let Some(known) = self.known.get(path.as_os_str()) {
            return Ok(known.clone());
        }
        // The keeper doesn't see what changes in a shared folder, so it remembers nothing of one.
        if self.is_shared(path) {
            return self.entry_in(LayerSet(1 << self.real()), path);
        }
        let layers = match path.parent() {
            Some(parent) => self.layers_of(parent)?,
            None => LayerSet((1 << self.roots.len()) - 1),
        };
        let entry = self.entry_in(layers, path)?;
        if matches!(entry, Entry::Folder { .. } | Entry::Link { .. }) {
            self.known.insert(path.into(), entry.clone());
        }
        Ok(entry)
    }

    /// The layers that make up a folder.
    pub(super) fn layers_of(&mut self, folder: &Path) -> Result<LayerSet, Errno> {
        match self.entry(folder)? {
            Entry::Folder { layers, .. } => Ok(layers),
            Entry::Missing { .. } => Err(libc::ENOENT),
            _ => Err(libc::ENOTDIR),
        }
    }

    /// What only these `layers` have at `path`.
    pub(super) fn entry_in(&self, layers: LayerSet, path: &Path) -> Result<Entry, Errno> {
        let (mut folders, mut is_own) = (0, false);
        for layer in layers.iter() {
            let stored = self.stored(layer, path);
            let status = match stored.symlink_metadata() {
                Err(error) if error.kind() == ErrorKind::NotFound => continue,
                status => status.map_err(errno)?,
            };
            if status.is_dir() {
                (folders, is_own) = (folders | 1 << layer, self.is_own(&status));
            } else if folders != 0 {
                break;
            } else if layer != self.real() && is_whiteout(&status) {
                return Ok(Entry::Missing { is_deleted: true });
            } else if status.is_symlink() {
                return Ok(Entry::Link { layer, target: stored.read_link().map_err(errno)? });
            } else {
                return Ok(Entry::File { layer, kind: status.mode() & libc::S_IFMT });
            }
        }
        Ok(match folders {
            0 => Entry::Missing { is_deleted: false },
            _ => Entry::Folder { layers: LayerSet(folders), is_own },
        })
    }

    /// The names that `layers` have in a folder. The user's own come in their usual order.
    pub(super) fn names(&self, layers: LayerSet, folder: &Path) -> Result<Vec<Name>, Errno> {
        let unlisted = self.unlisted.iter().filter(|path| path.parent() == Some(folder));
        let mut hidden: FxHashSet<_> =
            unlisted.flat_map(|path| path.file_name()).map(OsStr::to_owned).collect();
        let (mut names, mut positions) = (Vec::new(), FxHashMap::default());
        for layer in layers.iter().rev() {
            for found in fs::read_dir(self.stored(layer, folder)).map_err(errno)?.flatten() {
                let (name, kind) = (found.file_name(), found.file_type().ok());
                let may_be_whiteout = layer != self.real()
                    && kind.is_some_and(|it| it.is_fifo() || it.is_char_device());
                if may_be_whiteout && found.metadata().is_ok_and(|status| is_whiteout(&status)) {
                    hidden.insert(name);
                    continue;
                }
                if layer != self.real() && !self.unlisted.contains(&folder.join(&name)) {
                    hidden.remove(&name);
                }
                let position = *positions.entry(name.clone()).or_insert(names.len());
                let new = Name { name, inode: found.ino(), kind };
                match names.get_mut(position) {
                    None => names.push(new),
                    Some(Name { kind: old, .. })
                        if *old == kind && kind.is_some_and(|it| it.is_dir()) => {}
                    Some(old) => *old = new,
                }
            }
        }
        names.retain(|found| !hidden.contains(&found.name));
        Ok(names)
    }
}

pub(in crate::execute::system) fn is_kernels_own(path: &Path) -> bool {
    let is_below = |folder: &str| below(folder.as_ref(), path).is_some();
    KERNEL_FOLDERS.into_iter().any(is_below) && !is_below(SHARED_MEMORY)
}

/// What follows `folder` in `path`, with its leading slash. Neither may have `.` or `..` in it.
fn below<'a>(folder: &Path, path: &'a Path) -> Option<&'a Path> {
    let rest = path.as_os_str().as_bytes().strip_prefix(folder.as_os_str().as_bytes())?;
    (rest.is_empty() || rest[0] == b'/').then(|| Path::new(OsStr::from_bytes(rest)))
}

pub(super) fn errno(error: impl Into<io::Error>) -> Errno {
    error.into().raw_os_error().unwrap_or(libc::EIO)
}

pub(super) fn c_path(path: PathBuf) -> CString {
    CString::new(path.into_os_string().into_vec()).expect("a path from the kernel has no zero byte")
}
