//! Hooks that refuse name look-ups which would ask a name server. libc's resolver doesn't go
//! through the socket hooks.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::net::IpAddr;
use std::ptr::null_mut;

use httpmut_protocol::kernel::Fd;
use httpmut_protocol::network;
use httpmut_protocol::text::Text;
use httpmut_protocol::view::View;
use libc::{addrinfo, hostent, size_t, socklen_t};

use crate::hooks::hooks;
use crate::session;

const HOST_NOT_FOUND: c_int = 1;

unsafe extern "C" {
    fn __h_errno_location() -> *mut c_int;
    fn inet_aton(text: *const c_char, address: *mut u32) -> c_int;
}

hooks! {
    [getaddrinfo] (
        name: *const c_char, service: *const c_char, hints: *const addrinfo,
        found: *mut *mut addrinfo
    ) -> c_int, real {
        let numeric =
            hints.as_ref().is_some_and(|hints| hints.ai_flags & libc::AI_NUMERICHOST != 0);
        let name = if numeric { Some(name) } else { allowed(name) };
        name.map_or(libc::EAI_NONAME, |name| real(name, service, hints, found))
    }
    [gethostbyname] (name: *const c_char) -> *mut hostent, real {
        allowed(name).map_or_else(|| not_found(), |name| real(name))
    }
    [gethostbyname2] (name: *const c_char, family: c_int) -> *mut hostent, real {
        allowed(name).map_or_else(|| not_found(), |name| real(name, family))
    }
    [gethostbyname_r] (
        name: *const c_char, entry: *mut hostent, buffer: *mut c_char, size: size_t,
        found: *mut *mut hostent, error: *mut c_int
    ) -> c_int, real {
        allowed(name).map_or_else(
            || not_found_in(found, error),
            |name| real(name, entry, buffer, size, found, error),
        )
    }
    [gethostbyname2_r] (
        name: *const c_char, family: c_int, entry: *mut hostent, buffer: *mut c_char, size: size_t,
        found: *mut *mut hostent, error: *mut c_int
    ) -> c_int, real {
        allowed(name).map_or_else(
            || not_found_in(found, error),
            |name| real(name, family, entry, buffer, size, found, error),
        )
    }
    [gethostbyaddr] (host: *const c_void, length: socklen_t, family: c_int) -> *mut hostent, real {
        if is_nameless(host_in(host, length)) { not_found() } else { real(host, length, family) }
    }
    [gethostbyaddr_r] (
        host: *const c_void, length: socklen_t, family: c_int, entry: *mut hostent,
        buffer: *mut c_char, size: size_t, found: *mut *mut hostent, error: *mut c_int
    ) -> c_int, real {
        match is_nameless(host_in(host, length)) {
            true => not_found_in(found, error),
            false => real(host, length, family, entry, buffer, size, found, error),
        }
    }
    [getnameinfo] (
        address: *const u8, length: socklen_t, name: *mut c_char, name_size: socklen_t,
        service: *mut c_char, service_size: socklen_t, flags: c_int
    ) -> c_int, real {
        let bytes =
            (!address.is_null()).then(|| std::slice::from_raw_parts(address, length as usize));
        let nameless = flags & libc::NI_NUMERICHOST == 0
            && is_nameless(bytes.and_then(network::address).map(|address| address.ip()));
        let flags = if nameless { flags | libc::NI_NUMERICHOST } else { flags };
        real(address, length, name, name_size, service, service_size, flags)
    }
}

fn guard() -> Option<&'static View> {
    session::view().filter(|view| !view.table().allows_network())
}

/// The name to look up, if that needs no name server.
unsafe fn allowed(name: *const c_char) -> Option<*const c_char> {
    let Some(view) = guard().filter(|_| !name.is_null()) else { return Some(name) };
    let bytes = CStr::from_ptr(name).to_bytes();
    let is_localhost = |label: &[u8]| label.eq_ignore_ascii_case(b"localhost");
    let numeric = bytes.contains(&b':') || inet_aton(name, &mut 0) != 0;
    if bytes.is_empty() || numeric || in_hosts_file(bytes) {
        return Some(name);
    }
    if bytes.rsplit(|&byte| byte == b'.').find(|label| !label.is_empty()).is_some_and(is_localhost)
    {
        return Some(c"localhost".as_ptr());
    }
    let mut own = [0_u8; 256];
    libc::gethostname(own.as_mut_ptr().cast(), own.len() - 1);
    // Runtimes look up the machine's own name unasked, and it stands for this machine.
    if CStr::from_bytes_until_nul(&own).is_ok_and(|own| own.to_bytes().eq_ignore_ascii_case(bytes))
    {
        return Some(c"localhost".as_ptr());
    }
    view.log_refusal(bytes);
    None
}

/// Whether only a name server could name this host. Many hosts have no name, so callers cope, and
/// it isn't reported.
fn is_nameless(host: Option<IpAddr>) -> bool {
    guard().and(host).is_some_and(|host| !in_hosts_file(Text::new(b"").and(host).bytes()))
}

unsafe fn host_in(bytes: *const c_void, length: socklen_t) -> Option<IpAddr> {
    match length {
        4 => bytes.cast::<[u8; 4]>().as_ref().map(|&host| host.into()),
        16 => bytes.cast::<[u8; 16]>().as_ref().map(|&host| host.into()),
        _ => None,
    }
}

/// The file is read in pieces, since a hook may not allocate and others may change the file.
fn in_hosts_file(wanted: &[u8]) -> bool {
    let Ok(hosts) = Fd::reading(c"/etc/hosts") else { return false };
    let mut buffer = [0; 1024];
    let mut in_comment = false;
    // What the current word still needs in order to match, or `None` if it differs already.
    let mut unmatched = Some(wanted);
    while let Ok(length @ 1..) = hosts.read(&mut buffer) {
        for byte in buffer.iter().take(length) {
            if byte.is_ascii_whitespace() || *byte == b'#' {
                if unmatched.is_some_and(<[u8]>::is_empty) {
                    return true;
                }
                in_comment = *byte == b'#' || in_comment && *byte != b'\n';
                unmatched = (!in_comment).then_some(wanted);
            } else {
                let next = unmatched.and_then(<[u8]>::split_first);
                unmatched =
                    next.and_then(|(first, rest)| first.eq_ignore_ascii_case(byte).then_some(rest));
            }
        }
    }
    unmatched.is_some_and(<[u8]>::is_empty)
}

unsafe fn not_found() -> *mut hostent {
    *__h_errno_location() = HOST_NOT_FOUND;
    null_mut()
}

unsafe fn not_found_in(found: *mut *mut hostent, error: *mut c_int) -> c_int {
    *found = not_found();
    *error = HOST_NOT_FOUND;
    0
}
