//! Binds and reaches the Unix sockets that are in a layer.
//!
//! A socket's address is too short for its path in a layer, so the caller names the socket, or its
//! folder, by a descriptor.

use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use httpmut_protocol::kernel::{Errno, passing};
use httpmut_protocol::network;
use httpmut_protocol::socket::Address;
use httpmut_protocol::tap::Process;

use super::super::call::Call;
use super::super::listener::Answer;
use super::answer::EmulatedOverlay;
use super::remote::Remote;
use super::resolve::Place;
use super::tree::c_path;

impl EmulatedOverlay<'_> {
    /// The place that a `sockaddr` names. `None` if it is no path.
    pub(in super::super) fn place_of_socket(
        &mut self,
        call: &Call,
        address: &[u8],
    ) -> Option<Result<Place, Errno>> {
        let name = address.get(2..).filter(|_| network::family(address) == Some(libc::AF_UNIX))?;
        let path = name.split(|&byte| byte == 0).next().filter(|path| !path.is_empty())?;
        Some(self.place(call, 0, &(libc::AT_FDCWD, path.into())))
    }

    pub(super) fn bind(&mut self, call: &Call) -> Result<Answer, Errno> {
        let Some(address) = call.caller.address(call.arguments[1], call.arguments[2]) else {
            return Ok(Answer::GoAhead);
        };
        let place = match self.place_of_socket(call, address.bytes()).transpose()? {
            Some(place) if !(place.is_plain && self.tree.is_shared(&place.path)) => place,
            _ => return Ok(Answer::GoAhead),
        };
        if place.entry.exists() {
            return Err(libc::EADDRINUSE);
        }
        let mut remote = self.hold(call)?;
        let bound = self.tree.create(&place, |mut stored| {
            let name = [b"/", stored.file_name().unwrap_or_default().as_bytes()].concat();
            stored.pop();
            repeat_through_descriptor(&mut remote, call, 1, stored, &name)
        });
        if bound.is_ok() {
            self.socket_names.extend(socket_inode(call).zip(Some(address)));
        }
        Ok(remote.finish(bound))
    }

    /// Answers a call that has the address of the socket at `place` in the argument `index`.
    pub(in super::super) fn reach_socket(
        &mut self,
        call: &Call,
        index: usize,
        place: &Place,
    ) -> Result<Answer, Errno> {
        if place.is_plain {
            return Ok(Answer::GoAhead);
        }
        let (stored, mut remote) = (self.stored(place)?, self.hold(call)?);
        let result = repeat_through_descriptor(&mut remote, call, index, stored, b"");
        Ok(remote.finish(result))
    }

    /// Answers `getsockname` with the address that the caller gave to `bind`.
    pub(super) fn socket_name(&self, call: &Call) -> Answer {
        let inode = (!self.socket_names.is_empty()).then(|| socket_inode(call)).flatten();
        let name = inode.and_then(|inode| self.socket_names.get(&inode));
        match name
            .and_then(|name| call.caller.give_address(call.arguments[1], call.arguments[2], name))
        {
            Some(()) => Ok(0).into(),
            None => Answer::GoAhead,
        }
    }
}

fn socket_inode(call: &Call) -> Option<u64> {
    Process::Other(call.caller.0.as_raw()).socket_inode(call.arguments[0] as i32)
}

/// Has the caller make its call with the address of `stored`, followed by `rest`.
fn repeat_through_descriptor(
    remote: &mut Remote,
    call: &Call,
    index: usize,
    stored: PathBuf,
    rest: &[u8],
) -> Result<i64, Errno> {
    remote.with_descriptor(&c_path(stored), |remote, descriptor| {
        let name = [format!("/proc/self/fd/{descriptor}").as_bytes(), rest].concat();
        let address = Address::unix(&name).ok_or(libc::ENAMETOOLONG)?;
        let mut arguments = call.arguments;
        arguments[index] = remote.put(address.bytes())?;
        arguments[index + 1] = address.bytes().len();
        arguments[0] = passing(arguments[0] as i32);
        remote.make(call.shape.number, arguments)
    })
}
