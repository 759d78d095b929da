//! Answers the taps of one execution, on a Unix socket in the execution's folder.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use anyhow::{Context, Result};
use httpmut_protocol::event::Line;
use httpmut_protocol::tap;
use nix::sys::socket::{Shutdown, getsockopt, shutdown, sockopt};

use super::collected::Collection;
use super::library::LibraryTaps;
use super::running::Owners;
use super::session::{Session, Taps};
use super::socket::Relay;
use crate::{process_info, transport};

/// Dropping this ends every tapped connection. The tests must have ended by then.
pub(crate) struct Tap {
    /// This is set if the responses are being recorded.
    pub collection: Option<Collection>,
    listener: Arc<UnixListener>,
    thread: Option<JoinHandle<()>>,
}

impl Tap {
    /// `servers` are the ports that are tapped although the tests don't listen on them.
    pub(crate) fn start(
        taps: &Arc<Taps>,
        folder: &Path,
        servers: &[u16],
        owners: Box<dyn Owners>,
    ) -> Result<Self> {
        for port in servers {
            File::create(folder.join(format!("{}{port}", tap::TAPPED)))?;
        }
        let path = folder.join(tap::SOCKET);
        let listener = UnixListener::bind(&path).with_context(|| {
            format!("cannot listen on {}; set TMPDIR to a folder with a short path", path.display())
        })?;
        let (listener, session) = (Arc::new(listener), Session::new(taps, folder, owners)?);
        let (shared, collection) = (Arc::clone(&listener), session.collection.clone());
        let thread = thread::Builder::new().spawn(move || serve(&shared, &Arc::new(session)))?;
        Ok(Self { collection, listener, thread: Some(thread) })
    }
}

impl Drop for Tap {
    fn drop(&mut self) {
        // This makes `accept` fail.
        let _ = shutdown(self.listener.as_raw_fd(), Shutdown::Read);
        if let Some(thread) = self.thread.take() {
            let _ = thread.join();
        }
    }
}

/// Whether the execution with this `folder` has a server that is to be tapped.
pub(crate) fn has_tapped_server(folder: &Path) -> bool {
    marked(folder, tap::TAPPED).next().is_some()
}

/// The ports of the services that the execution with this `folder` has used and didn't start.
pub(crate) fn foreign_ports(folder: &Path) -> impl Iterator<Item = u16> + use<> {
    let ports = marked(folder, tap::UNTAPPED).filter_map(|port| port.parse().ok());
    ports.filter(|port| process_info::listener_on(std::process::id() as i32, *port).is_some())
}

/// What follows `prefix` in the name of each mark that an execution's `folder` has.
fn marked(folder: &Path, prefix: &'static str) -> impl Iterator<Item = String> + use<> {
    let marks = fs::read_dir(folder.join(tap::FOLDER)).into_iter().flatten().flatten();
    marks.filter_map(move |mark| {
        let name = format!("{}/{}", tap::FOLDER, mark.file_name().to_string_lossy());
        Some(name.strip_prefix(prefix)?.to_owned())
    })
}

fn serve(listener: &UnixListener, session: &Arc<Session>) {
    let (mut libraries, mut relays) = (LibraryTaps::new(session), Vec::<Relay>::new());
    loop {
        let answered = match listener.accept() {
            Ok((peer, _)) => answer(&peer, session, &mut libraries),
            Err(error) if error.kind() == io::ErrorKind::InvalidInput => break,
            Err(error) => Err(error),
        };
        relays.retain(|relay| !relay.has_ended());
        match answered {
            Ok(relay) => relays.extend(relay),
            // A test may be ended in the middle of a message.
            Err(error) if transport::is_hang_up(&error) => {}
            Err(error) => {
                session.log(Line::Fault(&format!("a tap failed: {error}")));
                // The taps then leave all later responses alone, and no test waits for an answer.
                let _ = shutdown(listener.as_raw_fd(), Shutdown::Read);
                break;
            }
        }
    }
    relays.into_iter().for_each(Relay::end);
    session.note_foreign_ports(foreign_ports(session.folder()).collect());
}

/// Takes one message: a connection to relay, or a library tap's question.
fn answer(
    mut peer: &UnixStream,
    session: &Arc<Session>,
    libraries: &mut LibraryTaps,
) -> io::Result<Option<Relay>> {
    let sender = getsockopt(peer, sockopt::PeerCredentials)?.pid();
    let mut first = [0];
    let (length, attached) = transport::receive(peer, &mut first)?;
    if length == 0 {
        return Ok(None);
    }
    if first != [tap::CONNECTION] {
        return libraries.answer(sender, first.chain(peer), peer).map(|()| None);
    }
    let mut process = [0; 4];
    peer.read_exact(&mut process)?;
    let process = Some(i32::from_ne_bytes(process)).filter(|id| *id != 0).unwrap_or(sender);
    let [listener, upstream] = <[OwnedFd; 2]>::try_from(attached)
        .map_err(|_| io::Error::other("too many connections are open; raise `ulimit -n`"))?;
    Relay::start(session, process, listener, upstream).map(Some)
}
