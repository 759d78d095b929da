//! Sends a connection to one of the tests' own servers through the driver's socket tap.
//!
//! Whoever sees the `connect` call makes two sockets: one that is connected to the real server, and
//! a listener for this one connection. Both go to the driver, and the client connects to the
//! listener. So a refused connection is still refused, and it all works in a private network.
//!
//! The taps are on if the slot has the folder [`FOLDER`].

use std::ffi::c_int;
use std::net::{IpAddr, Ipv4Addr};

use crate::kernel::{At, Fd};
use crate::socket::{self, Address};
use crate::text::Text;
use crate::view::View;
use crate::{network, table};

pub const FOLDER: &str = "tap";
/// The Unix socket on which the driver listens.
pub const SOCKET: &str = "tap/socket";
/// Followed by a port or the hash of a Unix socket's name, this marks a server that is to be tapped.
pub const TAPPED: &str = "tap/tapped-";
/// Followed by a port, this marks a loopback port that the tests connected to and don't listen on.
pub const UNTAPPED: &str = "tap/untapped-";
/// Followed by a socket's inode number, this file has the address that the socket asked for.
const PEER: &str = "tap/peer-";

/// The first byte of the message that hands a connection to the driver. The client's process id
/// follows, or zero if that is the sender.
pub const CONNECTION: u8 = b'S';

/// How often a random name for a listener is drawn before the connection is left alone.
const NAME_TRIES: usize = 8;

/// The process that makes a call.
#[derive(Clone, Copy)]
pub enum Process {
    This,
    Other(i32),
}

impl Process {
    fn path(self, name: &str) -> Text {
        let folder = match self {
            Self::This => Text::new(b"/proc/self/"),
            Self::Other(id) => Text::new(b"/proc/").and(id).and('/'),
        };
        folder.and(name)
    }

    pub fn socket_inode(self, socket: c_int) -> Option<u64> {
        At::direct(self.path("fd/").and(socket).as_ptr())
            .stat(true)
            .ok()
            .map(|status| status.st_ino)
    }

    /// The name of a Unix socket, with a relative path made absolute. None for any other address.
    fn unix_name(self, address: &[u8]) -> Option<Text> {
        let name = address.get(2..).filter(|_| network::family(address) == Some(libc::AF_UNIX))?;
        if *name.first()? == 0 {
            return Some(Text::new(name));
        }
        let path = name.split(|byte| *byte == 0).next()?;
        if path.starts_with(b"/") {
            return Some(Text::new(path));
        }
        let mut absolute = At::direct(self.path("cwd").as_ptr()).read_link().ok()?.and('/');
        absolute.push(path.strip_prefix(b"./").unwrap_or(path));
        Some(absolute)
    }
}

impl View {
    pub fn is_tapping(&self) -> bool {
        exists(&self.path(FOLDER))
    }

    /// Notes that `process` listens at the `sockaddr` in these bytes.
    pub fn note_server(&self, process: Process, address: &[u8]) {
        if let Some(mark) = self.mark_of(process, address) {
            let _ = create(&mark);
        }
    }

    fn mark_of(&self, process: Process, address: &[u8]) -> Option<Text> {
        Some(match network::address(address) {
            Some(internet) => self.path(TAPPED).and(internet.port()),
            None => {
                self.path(TAPPED).and('u').and(table::hash(process.unix_name(address)?.bytes()))
            }
        })
    }

    /// The address to which `socket` should connect in place of `address`, if it is to be tapped.
    /// The new address has the same length. `open_socket_file` opens the file of a Unix socket as
    /// `process` sees it, given its path.
    pub fn divert(
        &self,
        process: Process,
        socket: c_int,
        address: &[u8],
        open_socket_file: impl FnOnce(&Text) -> Option<Fd>,
    ) -> Option<Address> {
        if !network::is_local_service(address) || !self.is_tapping() {
            return None;
        }
        let link = matches!(process, Process::Other(_)).then(|| process.path("fd/").and(socket));
        if socket::is_udp(socket, link) {
            return None;
        }
        if !exists(&self.mark_of(process, address)?) {
            let _ = create(&self.path(UNTAPPED).and(network::address(address)?.port()));
            return None;
        }
        // Some clients call `connect` again to learn whether the first call has finished.
        let peer = self.path(PEER).and(process.socket_inode(socket)?);
        if exists(&peer) {
            return None;
        }
        let socket_file = match process.unix_name(address) {
            Some(name) if name.bytes().starts_with(b"/") => Some(open_socket_file(&name)?),
            _ => None,
        };
        let server = match &socket_file {
            Some(file) => Address::unix(Process::This.path("fd/").and(file.number()).bytes())?,
            None => Address::new(address)?,
        };
        let upstream = socket::connect(&server, false).ok()?;
        let (listener, diverted) = (0..NAME_TRIES).find_map(|_| listen_like(address))?;
        if let Some(internet) = network::address(diverted.bytes()) {
            // A server of the tests may have had this port before.
            let _ = At::direct(self.path(TAPPED).and(internet.port()).as_ptr()).unlink();
        }

        let driver = socket::connect(&Address::unix(self.path(SOCKET).bytes())?, true).ok()?;
        let [a, b, c, d] = match process {
            Process::This => 0,
            Process::Other(id) => id,
        }
        .to_ne_bytes();
        socket::send(&driver, &[CONNECTION, a, b, c, d], [&listener, &upstream]).ok()?;
        let _ = create(&peer).and_then(|file| file.write(address));
        Some(diverted)
    }

    /// The address that `socket` asked for, if it was diverted. `getpeername` answers with that.
    pub fn asked_peer(&self, process: Process, socket: c_int) -> Option<Address> {
        let file = Fd::reading_directly(self.path(PEER).and(process.socket_inode(socket)?).c_str())
            .ok()?;
        let mut bytes = [0; Address::CAPACITY];
        let length = file.read(&mut bytes).ok()?;
        Address::new(bytes.get(..length)?)
    }
}

/// A new listener, and an address for it that has the family and the length of `address`.
fn listen_like(address: &[u8]) -> Option<(Fd, Address)> {
    let mut diverted = Address::new(address)?;
    let Some(internet) = network::address(address) else {
        // An abstract name is a zero byte and any others, and needs no file.
        let (first, rest) = diverted.bytes_mut().get_mut(2..)?.split_first_mut()?;
        *first = 0;
        socket::fill_randomly(rest);
        return Some((socket::listen(&diverted).ok()?.0, diverted));
    };
    let host = match internet.ip() {
        // A closed connection holds its port for a minute. On an address of its own, the listener
        // takes none from the tests' servers.
        IpAddr::V4(_) => {
            let mut last = [0; 2];
            socket::fill_randomly(&mut last);
            IpAddr::V4(Ipv4Addr::new(127, 201, last[0], last[1]))
        }
        host => host,
    };
    let (listener, bound) = socket::listen(&Address::internet(host)).ok()?;
    diverted.point_at(network::address(bound.bytes())?)?;
    Some((listener, diverted))
}

fn exists(path: &Text) -> bool {
    At::direct(path.as_ptr()).stat(true).is_ok()
}

fn create(path: &Text) -> Result<Fd, crate::kernel::Errno> {
    At::direct(path.as_ptr()).open(libc::O_WRONLY | libc::O_CREAT, 0o600)
}
