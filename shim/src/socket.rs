//! Hooks that refuse to connect or send to anything outside this machine.

use std::ffi::{c_int, c_uint, c_void};

use httpmut_protocol::network::REFUSAL;
use libc::{mmsghdr, msghdr, size_t, socklen_t};

use crate::hooks::hooks;
use crate::route::fail;
use crate::session;

hooks! {
    [connect] (socket: c_int, address: *const c_void, length: socklen_t) -> c_int, real {
        if let (Some(view), false) = (session::view(), address.is_null()) {
            view.log_connection(std::slice::from_raw_parts(address.cast(), length as usize));
        }
        if refused(address, length) { fail(REFUSAL) } else { real(socket, address, length) }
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
