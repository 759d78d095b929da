//! Answers the stopped calls that connect or send to an address.

use std::ffi::CString;
use std::mem::offset_of;
use std::os::unix::ffi::OsStringExt;

use httpmut_protocol::kernel::Errno;
use httpmut_protocol::network::{self, REFUSAL};
use httpmut_protocol::socket::Address;

use super::super::request::Traps;
use super::super::services::Service;
use super::call::{Action, Call};
use super::listener::Answer;
use super::overlay::Place;
use super::supervisor::Supervisor;

/// Daemons that would ask a name server on a test's behalf. libc does without them.
const RESOLVERS: [&[u8]; 2] =
    [b"/var/run/nscd/socket\0", b"/run/systemd/resolve/io.systemd.Resolve\0"];
/// The kernel sends no more messages in one call.
const MOST_MESSAGES: u32 = 1024;

impl Supervisor<'_> {
    pub(super) fn guard_network(&mut self, call: &Call) -> Result<Answer, Errno> {
        let places = address_places(call).into_iter();
        let addresses =
            Vec::from_iter(places.filter_map(|(place, length)| call.caller.address(place, length)));
        if addresses.is_empty() && call.caller.is_unreadable() {
            return self.unreadable(call);
        }
        for address in addresses {
            if self.view.refuses(address.bytes()) {
                self.note_escape(call.caller, None, false);
                return Err(REFUSAL);
            }
            let name = [address.bytes().get(2..).unwrap_or_default(), b"\0"].concat();
            if !self.view.table().allows_network()
                && RESOLVERS.iter().any(|resolver| name.starts_with(resolver))
            {
                return Err(libc::ENOENT);
            }
            if let Action::Connect { address: index } = call.shape.action
                && network::is_local_service(address.bytes())
            {
                return self.reach_local_service(call, index, address);
            }
        }
        Ok(Answer::GoAhead)
    }

    /// Answers a call that has a loopback or Unix `address` in the argument `index`.
    fn reach_local_service(
        &mut self,
        call: &Call,
        index: usize,
        address: Address,
    ) -> Result<Answer, Errno> {
        let overlay = self.overlay.as_mut();
        let place = overlay.and_then(|overlay| overlay.place_of_socket(call, address.bytes()));
        if call.shape.number == libc::SYS_connect {
            let found = place.as_ref().and_then(|place| place.as_ref().ok());
            self.guard_services(call, &address, found)?;
            if self.tap_connection(call, address, found) {
                return Ok(Answer::GoAhead);
            }
        }
        match (place.transpose()?, &mut self.overlay) {
            (Some(place), Some(overlay)) => overlay.reach_socket(call, index, &place),
            _ => Ok(Answer::GoAhead),
        }
    }

    fn guard_services(
        &mut self,
        call: &Call,
        address: &Address,
        place: Option<&Place>,
    ) -> Result<(), Errno> {
        let service = match (network::address(address.bytes()), place, &self.overlay) {
            (Some(internet), ..) => Service::Port(internet.port()),
            (None, Some(place), Some(overlay)) if overlay.is_users_file(place) => {
                Service::Socket(place.path.clone().into())
            }
            _ => return Ok(()),
        };
        let Some(refused) = self.services.refusal(service, call.caller.0.as_raw()) else {
            return Ok(());
        };
        self.view.log_refusal(refused.as_bytes());
        Err(REFUSAL)
    }

    /// Does what the shim does with a connection, and says whether that now goes to the tap.
    fn tap_connection(&mut self, call: &Call, address: Address, place: Option<&Place>) -> bool {
        match self.traps {
            Traps::Guard => {}
            Traps::BehindShim => self.note_escaped_socket(call.caller),
            Traps::All | Traps::Network => {
                self.view.log_connection(address.bytes());
                let stored = self.overlay.as_ref().zip(place).and_then(|(overlay, place)| {
                    CString::new(overlay.stored(place).ok()?.into_os_string().into_vec()).ok()
                });
                let [socket, pointer, ..] = call.arguments;
                let tap = self.tap.as_mut();
                return tap.is_some_and(|tap| {
                    tap.divert(call.caller, (socket as i32, pointer), address, stored)
                });
            }
        }
        false
    }
}

/// Where each address of a call is in the caller's memory, and its length.
fn address_places(call: &Call) -> Vec<(usize, usize)> {
    let arguments = call.arguments;
    let in_message = |index: usize| {
        let header = call.caller.read(arguments[1] + index * size_of::<libc::mmsghdr>(), 16)?;
        let length = header[offset_of!(libc::msghdr, msg_namelen)..].first_chunk()?;
        Some((usize::from_ne_bytes(*header.first_chunk()?), u32::from_ne_bytes(*length) as usize))
    };
    match call.shape.action {
        Action::Connect { address } => vec![(arguments[address], arguments[address + 1])],
        Action::Send { many: true } => {
            (0..(arguments[2] as u32).min(MOST_MESSAGES) as usize).map_while(in_message).collect()
        }
        _ => Vec::from_iter(in_message(0)),
    }
}
