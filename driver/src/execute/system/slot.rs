//! One execution's private folder: the bytes to serve, and the log of what happened.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use httpmut_protocol::{LOG, SERVED, variable};

use super::execution::{Event, FileIndex};
use super::products::Products;
use super::scratch::{self, unwritable};
use super::setting::Setting;

/// A test that hangs while opening a fixture logs a million lines in a few seconds.
const MOST_EVENTS: usize = 4_000_000;

pub(crate) struct Slot {
    dir: PathBuf,
    name: String,
    /// The stage's, when the slot was made.
    pub(super) setting: Arc<Setting>,
    /// What its execution builds, or starts from.
    pub products: Option<Arc<Products>>,
    lasting: bool,
}

impl Slot {
    pub(super) fn create(
        dir: PathBuf,
        name: &str,
        setting: Arc<Setting>,
        lasting: bool,
    ) -> Result<Self> {
        if lasting {
            scratch::remove(&dir);
        }
        let made = fs::create_dir(&dir).and_then(|()| File::create(dir.join(LOG)));
        made.map_err(|error| unwritable(&dir, &error))?;
        Ok(Self { dir, name: name.into(), setting, products: None, lasting })
    }

    /// Hands `bytes` to whoever opens `file`.
    pub(crate) fn serve(&self, file: FileIndex, bytes: &[u8]) -> Result<()> {
        let copies = self.setting.watched.copies.get(&file).into_iter().flatten();
        [&file].into_iter().chain(copies).try_for_each(|&number| {
            let path = self.served(number);
            fs::write(&path, bytes).map_err(|error| unwritable(&path, &error))
        })
    }

    pub(super) fn served(&self, number: usize) -> PathBuf {
        self.dir.join(format!("{SERVED}{number}"))
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// The variables that put a program in this slot, by way of the shim.
    pub(crate) fn env(&self) -> Vec<(OsString, OsString)> {
        [self.setting.preload.clone(), self.env_without_shim()].concat()
    }

    pub(super) fn env_without_shim(&self) -> Vec<(OsString, OsString)> {
        let mut env = vec![(variable::TABLE.into(), self.setting.table.clone().into())];
        env.push((variable::MUTANT.into(), self.name.clone().into()));
        env.extend(location(&self.dir));
        env
    }

    /// Starts to follow the log from its present end.
    pub(super) fn open_log(&self) -> Result<Log> {
        let mut file = File::open(self.dir.join(LOG))?;
        file.seek(SeekFrom::End(0))?;
        Ok(Log(file))
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if !self.lasting {
            scratch::remove(&self.dir);
        }
    }
}

/// The variables that say where a slot is.
pub(super) fn location(dir: &Path) -> [(OsString, OsString); 2] {
    [(variable::SLOT.into(), dir.into()), (variable::LOG.into(), dir.join(LOG).into())]
}

pub(super) struct Log(File);

impl Log {
    pub(super) fn events(self) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for line in BufReader::new(&self.0).split(b'\n').take(MOST_EVENTS) {
            events.push(Event::parse(&String::from_utf8_lossy(&line?)));
        }
        if events.len() == MOST_EVENTS {
            events.push(Event::Fault("the tests touched fixtures too often to follow".into()));
        }
        if self.0.metadata()?.nlink() == 0 {
            let why = "an event couldn't be logged: the scratch folder is full, or the test ran \
                       out of file descriptors";
            events.push(Event::Fault(why.into()));
        }
        Ok(events)
    }
}
