//! Carries one connection between the client and the server, with a thread for each direction.

use std::io;
use std::os::fd::OwnedFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use httpmut_protocol::event::Line;
use rustix::io::{ioctl_fionbio, retry_on_intr};
use rustix::net::{Shutdown, SocketFlags, accept_with, shutdown, sockopt};

use super::requests::{Conversation, Requests};
use super::responses::Responses;
use crate::capture::cutter::pieces;
use crate::capture::session::Session;
use crate::transport::{receive, send_all};

const BUFFER: usize = 64 << 10;
/// A client reads what it has got in this time, and so sees a body that is cut in pieces.
const PAUSE_AT_CUT: Duration = Duration::from_millis(25);

pub(in crate::capture) struct Relay {
    /// The sockets close when the thread ends.
    sockets: Weak<Sockets>,
    thread: JoinHandle<()>,
}

struct Sockets {
    /// The client connects to this, and nobody else does.
    listener: OwnedFd,
    client: OnceLock<OwnedFd>,
    server: OwnedFd,
    /// Whether the connection is being torn down, so that an end of input is no news to pass on.
    is_reset: AtomicBool,
    has_server_closed: AtomicBool,
}

impl Relay {
    /// `process` is about to connect to the `listener`, and `server` leads to where it wanted to go.
    pub(in crate::capture) fn start(
        session: &Arc<Session>,
        process: i32,
        listener: OwnedFd,
        server: OwnedFd,
    ) -> io::Result<Self> {
        ioctl_fionbio(&server, false)?;
        let sockets = Arc::new(Sockets {
            listener,
            client: OnceLock::new(),
            server,
            is_reset: AtomicBool::new(false),
            has_server_closed: AtomicBool::new(false),
        });
        let (weak, session) = (Arc::downgrade(&sockets), Arc::clone(session));
        let thread = thread::Builder::new().spawn(move || {
            if let Err(error) = sockets.relay(&session, process)
                && !sockets.is_reset()
            {
                session.log(Line::Fault(&format!("a connection could not be tapped: {error}")));
            }
        })?;
        Ok(Self { sockets: weak, thread })
    }

    pub(in crate::capture) fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }

    pub(in crate::capture) fn end(self) {
        if let Some(sockets) = self.sockets.upgrade() {
            sockets.reset();
            // A thread may be waiting to write to a server that has stopped reading.
            let _ = shutdown(&sockets.server, Shutdown::Write);
        }
        let _ = self.thread.join();
    }
}

/// A sender that writes a head and a body apart may hold the body until the head is acknowledged, which
/// takes 40 ms unless the receiver asks otherwise. The kernel forgets that wish, so it is repeated.
fn receive_promptly(socket: &OwnedFd, buffer: &mut [u8]) -> io::Result<(usize, Vec<OwnedFd>)> {
    let _ = sockopt::set_tcp_quickack(socket, true);
    receive(socket, buffer)
}

impl Sockets {
    fn relay(&self, session: &Arc<Session>, process: i32) -> io::Result<()> {
        let client = retry_on_intr(|| accept_with(&self.listener, SocketFlags::CLOEXEC))?;
        let client = self.client.get_or_init(|| client);
        let _ = shutdown(&self.listener, Shutdown::Read);
        if self.is_reset() {
            return Ok(());
        }
        for socket in [client, &self.server] {
            // The ends have delayed their own writes as much as they want to. A Unix socket refuses.
            let _ = sockopt::set_tcp_nodelay(socket, true);
        }
        let conversation = Conversation::new(session, process);
        thread::scope(|scope| {
            let responses = || self.carry_responses(client, Responses::new(&conversation));
            thread::Builder::new().spawn_scoped(scope, responses)?;
            self.carry_requests(client, Requests::new(&conversation));
            Ok(())
        })
    }

    fn carry_requests(&self, client: &OwnedFd, mut requests: Requests) {
        let mut buffer = vec![0; BUFFER];
        loop {
            let Ok((length, attached)) = receive_promptly(client, &mut buffer) else {
                return self.reset();
            };
            if length == 0 {
                break;
            }
            // The request must be known before the server can answer it.
            requests.read(&buffer[..length]);
            if let Err(error) = send_all(&self.server, &buffer[..length], &attached) {
                // The server may have answered before it hung up, so the other thread ends the connection.
                if error.kind() == io::ErrorKind::ConnectionReset {
                    let _ = sockopt::set_socket_linger(client, Some(Duration::ZERO));
                    self.is_reset.store(true, Ordering::SeqCst);
                }
                return;
            }
        }
        if self.has_server_closed.load(Ordering::SeqCst) && requests.are_http() {
            // A reset frees the server's port at once. After a plain close it would stay taken for a
            // minute, and thousands of probes would leave the tests none to listen on.
            let _ = sockopt::set_socket_linger(&self.server, Some(Duration::ZERO));
        } else if !self.is_reset() {
            let _ = shutdown(&self.server, Shutdown::Write);
        }
    }

    fn carry_responses(&self, client: &OwnedFd, mut responses: Responses) {
        let mut buffer = vec![0; BUFFER];
        let was_reset = loop {
            match receive_promptly(&self.server, &mut buffer) {
                Err(_) => break true,
                Ok((0, _)) => break false,
                Ok((length, attached)) => {
                    let (output, cuts) = responses.pass(&buffer[..length]);
                    for (number, piece) in pieces(&output, &cuts).enumerate() {
                        let is_first = number == 0;
                        thread::sleep(if is_first { Duration::ZERO } else { PAUSE_AT_CUT });
                        if send_all(client, piece, if is_first { &attached } else { &[] }).is_err()
                        {
                            return self.reset();
                        }
                    }
                }
            }
        };
        let _ = send_all(client, &responses.end(), &Vec::<OwnedFd>::new());
        if was_reset || self.is_reset() {
            self.reset();
        } else {
            self.has_server_closed.store(true, Ordering::SeqCst);
            let _ = shutdown(client, Shutdown::Write);
        }
    }

    fn is_reset(&self) -> bool {
        self.is_reset.load(Ordering::SeqCst)
    }

    /// Wakes both threads, and makes closing the sockets reset them, as one end has reset its own.
    fn reset(&self) {
        self.is_reset.store(true, Ordering::SeqCst);
        for socket in [&self.listener, &self.server].into_iter().chain(self.client.get()) {
            let _ = sockopt::set_socket_linger(socket, Some(Duration::ZERO));
            let _ = shutdown(socket, Shutdown::Read);
        }
    }
}
