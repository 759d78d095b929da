//! Hooks that refuse to connect or send to anything outside this machine, and that send connections
//! to the tests' own servers through the socket tap.

use std::ffi::{c_int, c_uint, c_void};

use httpmut_protocol::kernel::At;
use httpmut_protocol::network::REFUSAL;
use httpmut_protocol::socket::local_address;
use httpmut_protocol::tap::Process;
use httpmut_protocol::text::Text;
use libc::{mmsghdr, msghdr, size_t, socklen_t};

use crate::hooks::hooks;
use crate::restart::until_done;
use crate::route::fail;
use crate::session;

hooks! {
    [connect] (socket: c_int, address: *const c_void, length: socklen_t) -> c_int, real {
        if let (Some(view), false) = (session::view(), address.is_null()) {
            let asked = std::slice::from_raw_parts(address.cast(), length as usize);
            view.log_connection(asked);
            let open = |path: &Text| At::cwd(path.as_ptr()).open(libc::O_PATH, 0).ok();
            if let Some(diverted) = view.divert(Process::This, socket, asked, open) {
                return until_done(|| real(socket, diverted.bytes().as_ptr().cast(), length));
            }
        }
        match refused(address, length) {
            true => fail(REFUSAL),
            false => until_done(|| real(socket, address, length)),
        }
    }
    [listen] (socket: c_int, backlog: c_int) -> c_int, real {
        // A client may connect as soon as the call is made, but an unbound socket has no port before.
        note_server(socket);
        let result = real(socket, backlog);
        note_server(socket);
        result
    }
    [getpeername] (socket: c_int, address: *mut u8, length: *mut socklen_t) -> c_int, real {
        let room = length.as_ref().map_or(0, |length| *length as usize);
        let result = real(socket, address, length);
        if let Some(view) = session::view().filter(|view| result == 0 && view.is_tapping())
            && let Some(asked) = view.asked_peer(Process::This, socket)
        {
            address.copy_from(asked.bytes().as_ptr(), room.min(asked.bytes().len()));
            *length = asked.bytes().len() as socklen_t;
        }
        result
    }
    [sendto] (
        socket: c_int, data: *const c_void, size: size_t, flags: c_int, address: *const c_void,
        length: socklen_t
    ) -> i64, real {
        match refused(address, length) {
            true => fail(REFUSAL),
            false => real(socket, data, size, flags, address, length),
        }
    }
    [sendmsg] (socket: c_int, message: *const msghdr, flags: c_int) -> i64, real {
        match message.as_ref().is_some_and(refuses_message) {
            true => fail(REFUSAL),
            false => real(socket, message, flags),
        }
    }
    [sendmmsg] (socket: c_int, messages: *mut mmsghdr, count: c_uint, flags: c_int) -> c_int, real {
        let any = !messages.is_null()
            && (0..count as usize).any(|index| refuses_message(&(*messages.add(index)).msg_hdr));
        if any { fail(REFUSAL) } else { real(socket, messages, count, flags) }
    }
}

fn note_server(socket: c_int) {
    if let Some(view) = session::view().filter(|view| view.is_tapping())
        && let Ok(address) = local_address(socket)
    {
        view.note_server(Process::This, address.bytes());
    }
}

fn refuses_message(message: &msghdr) -> bool {
    // SAFETY: the caller of `sendmsg` promises that many bytes at that address.
    unsafe { refused(message.msg_name, message.msg_namelen) }
}

unsafe fn refused(address: *const c_void, length: socklen_t) -> bool {
    !address.is_null()
        && session::view().is_some_and(|view| {
            view.refuses(std::slice::from_raw_parts(address.cast(), length as usize))
        })
}
