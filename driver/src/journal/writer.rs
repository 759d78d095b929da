//! Appends a run's events to its journal.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use anyhow::Result;

use super::folder::{Folder, PAGE_FILE, unwritable};
use super::line::{self, Line};
use super::manifest::{self, Manifest};
use super::reader;
use crate::model::{MutantIndex, RunEvent, Verdicts};

pub(crate) struct Journal<'a> {
    folder: &'a Folder,
    index: &'a MutantIndex,
    file: BufWriter<File>,
}

impl<'a> Journal<'a> {
    /// Replaces whatever run the folder held.
    pub(crate) fn start(
        folder: &'a Folder,
        manifest: &Manifest,
        index: &'a MutantIndex,
    ) -> Result<(Self, Verdicts<'a>)> {
        let path = folder.path();
        let start = || {
            forget_follow_ups(path)?;
            for name in [manifest::FILE, super::snapshot::FILE, super::set_up::FILE, PAGE_FILE] {
                fs::remove_file(path.join(name)).or_else(ignore_absence)?;
            }
            for name in [super::copies::FOLDER, crate::capture::FOLDER] {
                fs::remove_dir_all(path.join(name)).or_else(ignore_absence)?;
            }
            let file = File::create(path.join(line::FILE))?;
            manifest.write(path, folder.take_copies(index)?).map(|()| BufWriter::new(file))
        };
        let file = start().map_err(|error| unwritable(path, &error))?;
        Ok((Self { folder, index, file }, Verdicts::new(index)))
    }

    /// Goes on with the run that the folder holds, or starts one if it holds none.
    pub(crate) fn resume(
        folder: &'a Folder,
        manifest: &Manifest,
        index: &'a MutantIndex,
    ) -> Result<(Self, Verdicts<'a>)> {
        let path = folder.path();
        if !manifest.can_resume(path)? {
            return Self::start(folder, manifest, index);
        }
        let record = reader::read(path, index)?;
        let reopen = || {
            forget_follow_ups(path)?;
            let file = File::options().append(true).open(path.join(line::FILE))?;
            file.set_len(record.length).map(|()| BufWriter::new(file))
        };
        let file = reopen().map_err(|error| unwritable(path, &error))?;
        Ok((Self { folder, index, file }, record.verdicts))
    }

    pub(crate) fn append(&mut self, event: &RunEvent) -> Result<()> {
        let line = Line::of(self.index, event).encode()?;
        self.file.write_all(&line).map_err(|error| unwritable(self.folder.path(), &error))
    }

    /// Takes in what other runs found.
    pub(crate) fn take_over(&mut self, events: &[RunEvent], verdicts: &mut Verdicts) -> Result<()> {
        for event in events {
            self.append(event)?;
            verdicts.apply(event);
        }
        self.flush()
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(|error| unwritable(self.folder.path(), &error))
    }
}

/// Removes what `recheck` and `suggest` have added to a run, which holds only for that run as it was.
fn forget_follow_ups(folder: &Path) -> io::Result<()> {
    let names = [super::rechecks::FILE, super::suggestions::FILE];
    names.iter().try_for_each(|name| fs::remove_file(folder.join(name)).or_else(ignore_absence))
}

fn ignore_absence(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) }
}
