//! One execution's private folder: the bytes to serve, and the log of what happened.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use httpmut_protocol::{LOG, SERVED, WRITTEN, tap, variable};

use super::execution::{Event, FileIndex};
use super::layers;
use super::options::Intercept;
use super::products::Products;
use super::request::{Namespaces, Request, Traps};
use super::scratch::{self, unwritable};
use super::setting::Setting;
use crate::capture::{self, Tap};
use crate::language::Invocation;

/// A test that hangs while opening a fixture logs a million lines in a few seconds.
const MOST_EVENTS: usize = 4_000_000;

pub(crate) struct ExecutionDir {
    dir: PathBuf,
    name: String,
    /// The environment's, when the execution folder was made.
    pub(super) setting: Arc<Setting>,
    /// What its execution builds, or starts from.
    pub products: Option<Arc<Products>>,
    lasting: bool,
    tap: Option<Tap>,
}

impl ExecutionDir {
    pub(super) fn create(
        dir: PathBuf,
        name: &str,
        setting: Arc<Setting>,
        lasting: bool,
    ) -> Result<Self> {
        if lasting {
            let _ = scratch::remove(&dir);
        }
        let made = fs::create_dir(&dir).and_then(|()| File::create(dir.join(LOG)));
        made.map_err(|error| unwritable(&dir, &error))?;
        if setting.options.tapping.is_some() {
            fs::create_dir(dir.join(tap::FOLDER)).map_err(|error| unwritable(&dir, &error))?;
        }
        Ok(Self { dir, name: name.into(), setting, products: None, lasting, tap: None })
    }

    /// If responses are captured, answers the taps of this execution until the folder is dropped.
    pub(crate) fn start_tap(&mut self) -> Result<()> {
        let options = &self.setting.options;
        if let Some(tapping) = &options.tapping {
            self.tap =
                Some(Tap::start(&tapping.taps, &self.dir, &options.servers, (tapping.owners)())?);
        }
        Ok(())
    }

    pub(super) fn collection(&self) -> Option<capture::Collection> {
        self.tap.as_ref()?.collection.clone()
    }

    /// Whether a process of this execution has started a server that is to be tapped.
    pub(super) fn has_tapped_server(&self) -> bool {
        capture::has_tapped_server(&self.dir)
    }

    /// Whether a process of this execution has connected to a service that the tests didn't start.
    pub(super) fn has_used_foreign_service(&self) -> bool {
        capture::foreign_ports(&self.dir).next().is_some()
    }

    /// Has the taps change the responses of a captured recording as the `plan` says.
    pub(crate) fn serve_captured(&self, recording: usize, plan: &[u8]) -> Result<()> {
        let path = capture::plan_path(&self.dir, recording);
        fs::write(&path, plan).map_err(|error| unwritable(&path, &error))
    }

    /// Gives the tracer the wrong values that it is to hand to single lines.
    pub(crate) fn serve_handed(&self, text: &str) -> Result<()> {
        let path = self.dir.join(format!("{}handed", httpmut_protocol::SERVED));
        fs::write(&path, text).map_err(|error| unwritable(&path, &error))
    }

    /// Hands `bytes` to whoever opens `file`.
    pub(crate) fn serve(&self, file: FileIndex, bytes: &[u8]) -> Result<()> {
        let copies = self.setting.watched.copies.get(&file).into_iter().flatten();
        [&file].into_iter().chain(copies).try_for_each(|&number| {
            let path = self.served(number);
            let written = File::create(&path).and_then(|mut served| {
                served.write_all(bytes)?;
                // Make and Ninja would build for ever from a file of the future.
                if !self.setting.options.builds {
                    served.set_modified(unique_time())?;
                }
                Ok(())
            });
            written.map_err(|error| unwritable(&path, &error))
        })
    }

    /// Serves the changes of `other` from now on, in place of this folder's own.
    pub(super) fn take_changes_from(&self, other: &Self) -> Result<()> {
        let names = |dir: &Path, prefix: &str| {
            let mut names = layers::names_in(dir);
            names.retain(|name| name.as_encoded_bytes().starts_with(prefix.as_bytes()));
            names
        };
        for name in names(&self.dir, SERVED).into_iter().chain(names(&self.dir, WRITTEN)) {
            layers::remove(&self.dir.join(name))?;
        }
        for name in names(&other.dir, SERVED) {
            fs::rename(other.dir.join(&name), self.dir.join(&name))?;
        }
        Ok(())
    }

    pub(super) fn served(&self, number: usize) -> PathBuf {
        self.dir.join(format!("{SERVED}{number}"))
    }

    /// Where a write to a watched file goes.
    pub(super) fn written(&self, number: usize) -> PathBuf {
        self.dir.join(format!("{WRITTEN}{number}"))
    }

    /// The path of each file that has a stand-in here, and the stand-in's.
    pub(super) fn served_files(&self) -> Vec<(&Path, PathBuf)> {
        let files = self.setting.watched.files();
        let pairs = files.map(|file| (file.path.as_path(), self.served(file.number)));
        pairs.filter(|(_, served)| served.exists()).collect()
    }

    /// What a keeper needs to run a command in this execution folder, but for the overlay.
    pub(super) fn request(&self, invocation: &Invocation) -> Request {
        self.request_with(invocation, self.setting.options.intercept)
    }

    pub(super) fn request_with(&self, invocation: &Invocation, intercept: Intercept) -> Request {
        let (setting, mut invocation) = (&self.setting, invocation.clone());
        invocation.env.extend(match intercept {
            Intercept::Auto | Intercept::Shim => self.env(),
            Intercept::Seccomp | Intercept::Overlay => self.env_without_shim(),
        });
        Request {
            invocation,
            memory_limit: setting.options.memory_limit,
            execution_dir: self.dir().into(),
            table: setting.table.clone().into(),
            traps: setting.can_trap.then_some(match intercept {
                Intercept::Seccomp => Traps::All,
                Intercept::Overlay => Traps::Network,
                Intercept::Auto | Intercept::Shim => Traps::Guard,
            }),
            namespaces: (setting.has_private_loopback())
                .then_some(Namespaces { private_loopback: true, overlays: None }),
            announcements: setting.options.tapping.as_ref().map(|on| on.announcements.clone()),
            ..Request::default()
        }
    }

    pub(crate) fn dir(&self) -> &Path {
        &self.dir
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    /// The variables that put a program in this execution folder, by way of the shim.
    pub(crate) fn env(&self) -> Vec<(OsString, OsString)> {
        [self.setting.preload.clone(), self.env_without_shim()].concat()
    }

    fn env_without_shim(&self) -> Vec<(OsString, OsString)> {
        let mut env = vec![(variable::TABLE.into(), self.setting.table.clone().into())];
        env.push((variable::MUTANT.into(), self.name.clone().into()));
        env.extend(location(&self.dir));
        if self.setting.options.tapping.is_some() {
            env.push((variable::TAPS.into(), "1".into()));
        }
        env
    }

    /// Starts to follow the log from its present end.
    pub(super) fn open_log(&self) -> Result<Log> {
        let mut file = File::open(self.dir.join(LOG))?;
        file.seek(SeekFrom::End(0))?;
        Ok(Log(file))
    }
}

impl Drop for ExecutionDir {
    fn drop(&mut self) {
        self.tap = None;
        if !self.lasting {
            let _ = scratch::remove(&self.dir);
        }
    }
}

/// A modification time in a second of its own, later than the present and than any given before.
/// So a cache that goes by a file's size and time never takes one mutant for another.
fn unique_time() -> SystemTime {
    /// The most that a time is ahead, in seconds. That is about a year.
    const LONGEST_LEAD: u128 = 1 << 25;
    static LATEST: AtomicU64 = AtomicU64::new(0);
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    // The lead grows by a second each millisecond, so that a later run repeats none of these times.
    let earliest = now.as_secs() + (now.as_millis() % LONGEST_LEAD) as u64;
    LATEST.fetch_max(earliest, Ordering::Relaxed);
    UNIX_EPOCH + Duration::from_secs(LATEST.fetch_add(1, Ordering::Relaxed) + 1)
}

/// The variables that say where an execution folder is.
pub(super) fn location(dir: &Path) -> [(OsString, OsString); 2] {
    [(variable::SLOT.into(), dir.into()), (variable::LOG.into(), dir.join(LOG).into())]
}

pub(super) struct Log(File);

impl Log {
    pub(super) fn events(self) -> Result<Vec<Event>> {
        let mut events = Vec::new();
        for line in BufReader::new(&self.0).split(b'\n') {
            match (events.last_mut(), Event::parse(&String::from_utf8_lossy(&line?))) {
                // Connections in a row are one event, so that many of them don't reach the limit.
                (Some(Event::Connected { times }), Event::Connected { .. }) => {
                    *times = times.saturating_add(1);
                }
                (_, event) => events.push(event),
            }
            if events.len() == MOST_EVENTS {
                events.push(Event::Error("the tests touched fixtures too often to follow".into()));
                break;
            }
        }
        if self.0.metadata()?.nlink() == 0 {
            let why = "an event couldn't be logged: the scratch folder is full, or the test ran \
                       out of file descriptors";
            events.push(Event::Error(why.into()));
        }
        Ok(events)
    }
}
