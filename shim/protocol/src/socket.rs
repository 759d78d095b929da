//! The socket calls that the socket tap needs. Like those in [`crate::kernel`], they bypass libc.

use std::ffi::c_int;
use std::net::{IpAddr, SocketAddr};

use crate::kernel::{Errno, Fd, call, passing, raw};
use crate::network;
use crate::text::Text;

/// A loopback connection is made at once, unless the server's queue is full.
const CONNECT_LIMIT: libc::timespec = libc::timespec { tv_sec: 0, tv_nsec: 200_000_000 };

/// The bytes of a `sockaddr`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Address {
    bytes: [u8; Self::CAPACITY],
    length: usize,
}

impl Address {
    pub const CAPACITY: usize = size_of::<libc::sockaddr_storage>();

    /// None if there are too many bytes.
    pub fn new(bytes: &[u8]) -> Option<Self> {
        let mut address = Self { bytes: [0; Self::CAPACITY], length: bytes.len() };
        address.bytes.get_mut(..bytes.len())?.copy_from_slice(bytes);
        Some(address)
    }

    fn of_family(family: c_int, length: usize) -> Self {
        let mut bytes = [0; Self::CAPACITY];
        [bytes[0], bytes[1]] = (family as u16).to_ne_bytes();
        Self { bytes, length }
    }

    /// None if the name is too long.
    pub fn unix(name: &[u8]) -> Option<Self> {
        let mut address = Self::of_family(libc::AF_UNIX, 2 + name.len());
        address.bytes.get_mut(2..address.length)?.copy_from_slice(name);
        Some(address)
    }

    /// The address of any free port on `host`.
    pub(crate) fn internet(host: IpAddr) -> Self {
        let mut address = match host {
            IpAddr::V4(_) => Self::of_family(libc::AF_INET, size_of::<libc::sockaddr_in>()),
            IpAddr::V6(_) => Self::of_family(libc::AF_INET6, size_of::<libc::sockaddr_in6>()),
        };
        address.point_at(SocketAddr::new(host, 0));
        address
    }

    /// Changes the host and the port, and keeps the family. None if the family can't name the host.
    pub(crate) fn point_at(&mut self, target: SocketAddr) -> Option<()> {
        match (network::family(self.bytes())?, target.ip()) {
            (libc::AF_INET, IpAddr::V4(host)) => self.bytes[4..8].copy_from_slice(&host.octets()),
            (libc::AF_INET6, IpAddr::V4(host)) => {
                self.bytes[8..24].copy_from_slice(&host.to_ipv6_mapped().octets());
            }
            (libc::AF_INET6, IpAddr::V6(host)) => self.bytes[8..24].copy_from_slice(&host.octets()),
            _ => return None,
        }
        [self.bytes[2], self.bytes[3]] = target.port().to_be_bytes();
        Some(())
    }

    pub fn bytes(&self) -> &[u8] {
        self.bytes.get(..self.length).unwrap_or_default()
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes.get_mut(..self.length).unwrap_or_default()
    }

    fn new_socket(&self, flags: c_int) -> Result<Fd, Errno> {
        let family = network::family(self.bytes()).ok_or(libc::EINVAL)?;
        let kind = libc::SOCK_STREAM | libc::SOCK_CLOEXEC | flags;
        call!(SYS_socket, family, kind, 0).map(|number| Fd(number as c_int))
    }
}

/// The address to which a socket is bound.
pub fn local_address(socket: c_int) -> Result<Address, Errno> {
    let mut bytes = [0; Address::CAPACITY];
    let mut length = bytes.len() as libc::socklen_t;
    call!(SYS_getsockname, socket, bytes.as_mut_ptr(), &raw mut length)?;
    Ok(Address { bytes, length: length as usize })
}

/// Unless the call `waits`, a server whose queue is full gives an error, and the socket doesn't block.
pub(crate) fn connect(address: &Address, waits: bool) -> Result<Fd, Errno> {
    let socket = address.new_socket(if waits { 0 } else { libc::SOCK_NONBLOCK })?;
    let attempt = || call!(SYS_connect, passing(socket.0), address.bytes.as_ptr(), address.length);
    if attempt().map(drop) == Err(libc::EINPROGRESS) {
        let mut writable = libc::pollfd { fd: socket.0, events: libc::POLLOUT, revents: 0 };
        let mut limit = CONNECT_LIMIT;
        call!(SYS_ppoll, &raw mut writable, 1, &raw mut limit, 0, 0)?;
    }
    match attempt() {
        Ok(_) | Err(libc::EISCONN) => Ok(socket),
        Err(errno) => Err(errno),
    }
}

/// A listener, with the address that it got.
pub(crate) fn listen(address: &Address) -> Result<(Fd, Address), Errno> {
    let socket = address.new_socket(0)?;
    call!(SYS_bind, passing(socket.0), address.bytes.as_ptr(), address.length)?;
    call!(SYS_listen, passing(socket.0), 1)?;
    let bound = local_address(socket.0)?;
    Ok((socket, bound))
}

/// Sends a message with two descriptors attached.
pub(crate) fn send(socket: &Fd, bytes: &[u8], attached: [&Fd; 2]) -> Result<(), Errno> {
    #[repr(C)]
    struct Rights(libc::cmsghdr, [c_int; 2]);
    // SAFETY: all zeros is valid for both structures.
    let (header, mut message): (libc::cmsghdr, libc::msghdr) = unsafe { std::mem::zeroed() };
    let mut rights = Rights(header, attached.map(Fd::number));
    rights.0.cmsg_len = size_of::<Rights>() as _;
    (rights.0.cmsg_level, rights.0.cmsg_type) = (libc::SOL_SOCKET, libc::SCM_RIGHTS);
    let mut part = libc::iovec { iov_base: bytes.as_ptr().cast_mut().cast(), iov_len: bytes.len() };
    (message.msg_iov, message.msg_iovlen) = (&raw mut part, 1);
    message.msg_control = (&raw mut rights).cast();
    message.msg_controllen = size_of::<Rights>() as _;
    call!(SYS_sendmsg, passing(socket.0), &raw const message, libc::MSG_NOSIGNAL).map(drop)
}

/// Whether a socket is for UDP. That of another process is known by its `link` in `/proc`.
pub(crate) fn is_udp(socket: c_int, link: Option<Text>) -> bool {
    let (attribute, mut name) = (c"system.sockprotoname", [0_u8; 32]);
    let (buffer, room) = (name.as_mut_ptr(), name.len());
    let read = match link {
        Some(link) => call!(SYS_getxattr, link.as_ptr(), attribute.as_ptr(), buffer, room),
        None => call!(SYS_fgetxattr, socket, attribute.as_ptr(), buffer, room),
    };
    read.is_ok() && name.starts_with(b"UDP")
}

pub(crate) fn fill_randomly(bytes: &mut [u8]) {
    let _ = call!(SYS_getrandom, bytes.as_mut_ptr(), bytes.len(), 0);
}
