//! What the taps of one execution share: who is running, and which exchanges they have had.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

use httpmut_protocol::event::Line;
use httpmut_protocol::{LOG, tap};
use rustc_hash::{FxHashMap, FxHashSet};

use super::askers::Askers;
use super::catalog::{Catalog, Known};
use super::collected::{Collected, Collection};
use super::running::{Owners, Running};
use super::traffic::Traffic;
use crate::model::Subject;
use crate::mutation::Target;
use crate::recording::Request;
use crate::recording::url::{parts, segments};
use crate::{mask, process_info};

/// The mark without which the taps on parsers leave all text alone.
const WANTS_TEXT: &str = "wants-text";
/// The mark without which the agents don't tell who makes a request, or which route serves it.
const WANTS_ASKERS: &str = "wants-askers";

/// What the taps of all executions share.
#[derive(Default)]
pub(crate) struct Taps {
    catalog: Catalog,
    /// Whether any of the exchanges was taken where it was parsed.
    has_text: bool,
    /// Whether to record which responses the tests ask a server for themselves.
    wants_askers: bool,
    /// This is set while the responses are being recorded. There are no recordings yet, so the log
    /// names a response by the number that its owner has here.
    owner_numbers: Option<Mutex<FxHashMap<String, u32>>>,
    pub traffic: Arc<Traffic>,
}

impl Taps {
    /// Taps that record every response, and change none.
    pub(crate) fn collecting(subject: Subject) -> Self {
        let wants_askers = subject != Subject::Client;
        Self { owner_numbers: Some(Mutex::default()), wants_askers, ..Self::default() }
    }

    pub(crate) fn is_collecting(&self) -> bool {
        self.owner_numbers.is_some()
    }

    /// Taps that deliver the captured ones among a run's `targets`, if there are any.
    pub(crate) fn delivering<'a>(targets: impl IntoIterator<Item = &'a Target>) -> Option<Self> {
        let catalog = Catalog::of(targets);
        let has_text = catalog.has_text();
        (!catalog.is_empty()).then_some(Self { catalog, has_text, ..Self::default() })
    }

    /// The recording of these taps for each number that the `collecting` taps have logged.
    pub(crate) fn recordings_by_number(&self, collecting: &Self) -> FxHashMap<usize, usize> {
        let numbers = collecting.owner_numbers.as_ref().map(|all| lock(all).clone());
        let with_recording = |(name, number): (String, u32)| {
            Some((number as usize, self.catalog.of_owner(&name)?.first()?.recording))
        };
        numbers.into_iter().flatten().filter_map(with_recording).collect()
    }
}

pub(super) struct Session {
    taps: Arc<Taps>,
    folder: PathBuf,
    log: File,
    /// This is set if the responses are being recorded.
    pub collection: Option<Collection>,
    state: Mutex<State>,
}

struct State {
    owners: Box<dyn Owners>,
    /// The log from where it has been read, and the start of a line that is not complete yet.
    unread: File,
    partial_line: Vec<u8>,
    /// The instance, recording and exchange of each response so far.
    played: FxHashSet<(u64, usize, u32)>,
    /// The instance and the path of each response that the socket tap has had and no library tap.
    seen_on_socket: Vec<(u64, Vec<String>)>,
    responses: u64,
    /// The processes that have made a request since secrets were last looked for.
    askers: FxHashSet<i32>,
}

impl Session {
    pub(super) fn new(
        taps: &Arc<Taps>,
        folder: &Path,
        owners: Box<dyn Owners>,
    ) -> io::Result<Self> {
        let state = State {
            owners,
            unread: File::open(folder.join(LOG))?,
            partial_line: Vec::new(),
            played: FxHashSet::default(),
            seen_on_socket: Vec::new(),
            responses: 0,
            askers: FxHashSet::default(),
        };
        if taps.is_collecting() || taps.has_text {
            File::create(folder.join(tap::FOLDER).join(WANTS_TEXT))?;
        }
        if taps.wants_askers {
            File::create(folder.join(tap::FOLDER).join(WANTS_ASKERS))?;
        }
        let collected = Collected {
            began: Some(SystemTime::now()),
            askers: taps.wants_askers.then(Askers::default),
            ..Collected::default()
        };
        Ok(Self {
            collection: taps.owner_numbers.as_ref().map(|_| Collection(Arc::new(collected.into()))),
            taps: Arc::clone(taps),
            folder: folder.to_owned(),
            log: File::options().append(true).open(folder.join(LOG))?,
            state: Mutex::new(state),
        })
    }

    pub(super) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn log(&self, line: Line) {
        if (&self.log).write_all(format!("{line}\n").as_bytes()).is_err() {
            // The execution's reader takes a missing log for a lost line, and gives no verdict.
            let _ = std::fs::remove_file(self.folder.join(LOG));
        }
    }

    pub(super) fn is_collecting(&self) -> bool {
        self.collection.is_some()
    }

    /// Logs that a response which is being recorded has reached the owner with this `name`.
    pub(super) fn log_recorded(&self, name: &str) {
        let Some(mut numbers) = self.taps.owner_numbers.as_ref().map(lock) else { return };
        let next = numbers.len() as u32;
        let recording = *numbers.entry(name.to_owned()).or_insert(next);
        self.log(Line::Delivered { recording, exchange: 0, changed: None });
    }

    /// Lets `add` record something, if responses are being recorded.
    pub(super) fn collect(&self, add: impl FnOnce(&mut Collected)) {
        if let Some(Collection(collected)) = &self.collection {
            add(&mut lock(collected));
        }
    }

    pub(super) fn tell_askers(&self, add: impl FnOnce(&mut Askers)) {
        self.collect(|collected| _ = collected.askers.as_mut().map(add));
    }

    /// What `process` is running as it makes a request. A runner logs a test's start before it runs
    /// the test, so the log is up to date.
    pub(super) fn running_in(&self, process: i32) -> Option<Running> {
        let State { owners, unread, partial_line, askers, .. } = &mut *lock(&self.state);
        askers.insert(process);
        let _ = unread.read_to_end(partial_line);
        let complete = memchr::memrchr(b'\n', partial_line).map_or(0, |last| last + 1);
        let text = String::from_utf8_lossy(&partial_line[..complete]);
        text.lines().filter_map(Line::parse).for_each(|line| owners.take_line(line));
        partial_line.drain(..complete);
        owners.running_in(process)
    }

    /// Gives a response its position, and the captured exchange that it repeats.
    pub(super) fn play(&self, running: &Running, request: &Request) -> (u64, Option<Arc<Known>>) {
        self.taps.traffic.note_request(request);
        let mut state = lock(&self.state);
        let key = |known: &Known| (running.instance, known.recording, known.exchange);
        let is_played = |known: &Known| state.played.contains(&key(known));
        let known = self.taps.catalog.find(&running.owner, request, is_played);
        state.played.extend(known.as_deref().map(key));
        state.responses += 1;
        // The first run of an exchange is unmutated. Later ones would add made-up values without end.
        if self.is_collecting() || known.as_deref().is_some_and(Known::is_met_first) {
            state.askers.drain().for_each(mask::learn_from_process);
            mask::learn_from_request(request);
        }
        (state.responses, known)
    }

    /// Takes the `ports` of the services that the execution has used and didn't start.
    pub(super) fn note_foreign_ports(&self, ports: Vec<u16>) {
        self.taps.traffic.note_foreign_ports(&ports);
        self.collect(|collected| collected.foreign_ports.extend(ports));
    }

    pub(super) fn note_on_socket(&self, running: &Running, request: &Request) {
        lock(&self.state).seen_on_socket.push((running.instance, segments(&request.url)));
    }

    /// Whether the response that a library tap has for `url` came through the socket tap. Each
    /// response of that tap answers this only once.
    pub(super) fn came_through_socket(&self, running: &Running, url: &str) -> bool {
        let (seen, wanted) = (&mut lock(&self.state).seen_on_socket, segments(url));
        let is_same =
            |(instance, path): &(u64, _)| *instance == running.instance && *path == wanted;
        let found = seen.iter().rposition(is_same).filter(|_| !url.is_empty());
        found.map(|position| seen.remove(position)).is_some()
    }

    /// Whether `url` leads to a local service that the tests have connected to and didn't start.
    /// A mock may have a loopback URL too, but then nothing connects to it.
    pub(super) fn is_foreign(&self, process: i32, url: &str) -> bool {
        let Some(port) = url::Url::parse(url).ok().and_then(|url| url.port_or_known_default())
        else {
            return false;
        };
        let is_marked = |mark: &str| self.folder.join(format!("{mark}{port}")).exists();
        let is_foreign = is_marked(tap::UNTAPPED)
            && !is_marked(tap::TAPPED)
            && process_info::listener_on(process, port).is_some();
        self.collect(|collected| collected.http_ports.extend(is_foreign.then_some(port)));
        is_foreign
    }
}

/// `url` without its port, which a local server picks anew in each run, and without a fragment.
pub(super) fn without_port(url: &str) -> String {
    let url = url.split('#').next().unwrap_or_default();
    let authority = parts(url).authority;
    match authority.rsplit_once(':') {
        Some((host, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => {
            url.replacen(authority, host, 1)
        }
        _ => url.to_owned(),
    }
}

/// A user's operator may panic in a tap's thread, which must not stop the other connections.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
