//! Which socket addresses would take a test off this machine.

use std::net::{IpAddr, SocketAddr};

use crate::kernel::Errno;

/// What a refused call fails with. Clients retry this less eagerly than a refused connection.
pub const REFUSAL: Errno = libc::ENETUNREACH;

/// The address family in the bytes of a `sockaddr`.
pub fn family(bytes: &[u8]) -> Option<i32> {
    Some(u16::from_ne_bytes(*bytes.first_chunk()?).into())
}

/// The Internet address in the bytes of a `sockaddr`.
pub fn address(bytes: &[u8]) -> Option<SocketAddr> {
    let port = u16::from_be_bytes(*bytes.get(2..)?.first_chunk()?);
    let host = match family(bytes)? {
        libc::AF_INET => IpAddr::from(*bytes.get(4..)?.first_chunk::<4>()?),
        libc::AF_INET6 => IpAddr::from(*bytes.get(8..)?.first_chunk::<16>()?),
        _ => return None,
    };
    Some(SocketAddr::new(host.to_canonical(), port))
}

/// Linux treats the unspecified address as loopback.
fn is_local(host: IpAddr) -> bool {
    host.is_loopback() || host.is_unspecified()
}

/// Whether the bytes of a `sockaddr` name a service on this machine: a Unix socket or loopback.
pub fn is_local_service(bytes: &[u8]) -> bool {
    family(bytes) == Some(libc::AF_UNIX) || address(bytes).is_some_and(|address| !leaves(&address))
}

/// A name server on loopback passes questions on, so it counts as outside.
pub fn leaves(address: &SocketAddr) -> bool {
    !is_local(address.ip()) || address.port() == 53
}
