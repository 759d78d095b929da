//! A copy of the working folder: a job's sandbox where namespaces are refused, or one to inspect.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::WalkDir;

use super::job::Job;
use super::scratch::{Scratch, unwritable};
use super::setting::Setting;
use super::slot::Slot;
use crate::exit::Exit;

pub(super) struct Workspace {
    original: PathBuf,
    folder: PathBuf,
    /// Watches the fixtures in the copy as well as the originals.
    table: PathBuf,
    _scratch: Option<Scratch>,
}

impl Workspace {
    pub(super) fn temporary(setting: &Setting, stage: &Scratch) -> Result<Self> {
        Self::filled_from(&setting.working_folder, setting, stage)
    }

    /// Another copy, which starts as this one is now.
    pub(super) fn twin(&self, setting: &Setting, stage: &Scratch) -> Result<Self> {
        Self::filled_from(&self.folder, setting, stage)
    }

    fn filled_from(folder: &Path, setting: &Setting, stage: &Scratch) -> Result<Self> {
        let scratch = Scratch::on_disk()?;
        let from = Setting { working_folder: folder.to_owned(), ..setting.clone() };
        let mut copy = Self::copy(&from, scratch.path(), stage)?;
        copy.original.clone_from(&setting.working_folder);
        let table = scratch.write("table", &copy.watch(setting)?)?;
        Ok(Self { table, _scratch: Some(scratch), ..copy })
    }

    /// Outside the working folder, where a test runner would find the tests in it.
    pub(super) fn kept(slot: &Slot, stage: &Scratch) -> Result<Self> {
        let parent = tempfile::Builder::new().prefix("httpmut-kept-").tempdir();
        let parent = parent.map_err(|error| unwritable(&std::env::temp_dir(), &error))?;
        let copy = Self::copy(&slot.setting, &parent.path().canonicalize()?, stage)?;
        for file in slot.setting.watched.files().filter(|file| slot.served(file.number).exists()) {
            if let Some(path) = copy.counterpart(&file.path) {
                let written =
                    fs::remove_file(&path).and_then(|()| fs::copy(slot.served(file.number), &path));
                written.map_err(|error| unwritable(&path, &error))?;
            }
        }
        let _ = parent.keep();
        Ok(copy)
    }

    pub(super) fn into_folder(self) -> PathBuf {
        self.folder
    }

    /// The same job, in the copy.
    pub(super) fn place(&self, mut job: Job) -> Job {
        let invocation = &mut job.invocation;
        for word in invocation.args.iter_mut().chain([&mut invocation.program]) {
            if let Some(path) = self.counterpart(Path::new(word)) {
                *word = path.into();
            }
        }
        invocation.env.push((httpmut_protocol::variable::TABLE.into(), self.table.clone().into()));
        Job { folder: Some(self.folder.clone().into()), table: OsString::from(&self.table), ..job }
    }

    fn copy(setting: &Setting, parent: &Path, stage: &Scratch) -> Result<Self> {
        let original = setting.working_folder.clone();
        // Below a folder of its own, since its name could be any.
        let folder = parent.join("work").join(original.file_name().unwrap_or_default());
        let copy = Self { original, folder, table: setting.table.clone(), _scratch: None };
        let is_ours = |path: &Path| path == parent || path == stage.path();
        let entries =
            WalkDir::new(&copy.original).into_iter().filter_entry(|it| !is_ours(it.path()));
        // What can't be read here can't be read by the tests either.
        for entry in entries.flatten() {
            let Some(to) = copy.counterpart(entry.path()) else { continue };
            match copy.copy_one(entry.path(), &to) {
                Err(error)
                    if !matches!(
                        error.kind(),
                        ErrorKind::NotFound | ErrorKind::PermissionDenied
                    ) =>
                {
                    return Err(Exit::Usage.because(format_args!(
                        "can't copy {} to {}: {error}. Set TMPDIR to a folder with more room",
                        entry.path().display(),
                        to.display()
                    )));
                }
                _ => {}
            }
        }
        Ok(copy)
    }

    fn copy_one(&self, from: &Path, to: &Path) -> io::Result<()> {
        let status = from.symlink_metadata()?;
        if status.is_dir() {
            fs::create_dir_all(to)?;
            fs::set_permissions(to, fs::Permissions::from_mode(status.mode() | 0o700))
        } else if status.is_symlink() {
            let target = from.read_link()?;
            // A relative link that leads out of the folder would dangle in the copy.
            let outside = from.canonicalize().ok().filter(|real| !real.starts_with(&self.original));
            let leaves = outside.filter(|_| target.starts_with(".."));
            symlink(leaves.or_else(|| self.counterpart(&target)).unwrap_or(target), to)
        } else if status.is_file() {
            fs::copy(from, to)?;
            // Or build tools would build everything again.
            File::open(to)?.set_modified(status.modified()?)
        } else {
            Ok(())
        }
    }

    fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        path.strip_prefix(&self.original).ok().map(|inside| self.folder.join(inside))
    }

    fn watch(&self, setting: &Setting) -> io::Result<Vec<u8>> {
        let mut watched = setting.watched.clone();
        for file in setting.watched.files() {
            if let Some(path) = self.counterpart(&file.path) {
                watched.add(&path, file.file, file.number)?;
            }
        }
        watched.encode(setting.options.allow_network)
    }
}
