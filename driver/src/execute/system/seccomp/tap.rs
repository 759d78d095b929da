//! Does for stopped calls what the shim's hooks do for the socket tap, and logs the lines by which a
//! test program says which test it starts.

use std::collections::{HashMap, HashSet};
use std::ffi::{CString, OsString};
use std::path::Path;

use httpmut_protocol::event::Line;
use httpmut_protocol::kernel::At;
use httpmut_protocol::socket::Address;
use httpmut_protocol::tap::Process;
use httpmut_protocol::text::Text;
use httpmut_protocol::view::View;
use httpmut_protocol::{network, variable};

use super::super::program::explain_unentered;
use super::caller::Caller;
use crate::process_info;

/// The calls that are stopped only while responses are captured. `write` is stopped only for
/// standard output.
pub(super) const TAP_CALLS: [libc::c_long; 4] =
    [libc::SYS_bind, libc::SYS_listen, libc::SYS_getpeername, libc::SYS_write];

/// Of a longer write, only the end is searched for the name of a test.
const LONGEST_WRITE: usize = 8 << 10;

pub(super) struct SocketTap<'a> {
    view: &'a View,
    /// The starts of the printed lines that are logged.
    announcements: Vec<String>,
    /// The inode numbers of the tests' listeners whose ports are not known yet. A port that the
    /// kernel chooses can be looked up only after the call.
    new_listeners: HashSet<u64>,
    /// For each address that was written into a caller's memory, the one that it replaced.
    replaced: HashMap<Address, Address>,
    process_of_thread: HashMap<i32, i32>,
    /// Whether the shim misses each program that was seen.
    unentered: HashMap<OsString, bool>,
}

impl<'a> SocketTap<'a> {
    pub(super) fn new(view: &'a View, announcements: Vec<String>) -> Self {
        Self {
            view,
            announcements,
            new_listeners: HashSet::new(),
            replaced: HashMap::new(),
            process_of_thread: HashMap::new(),
            unentered: HashMap::new(),
        }
    }

    /// Whether the caller's sockets get past the shim, and so past the tap.
    pub(super) fn escapes_shim(&mut self, caller: Caller) -> bool {
        let is_unentered = |program: &OsString| explain_unentered(Path::new(program)).is_some();
        *self.unentered.entry(caller.program()).or_insert_with_key(is_unentered)
            || process_info::variable(caller.0.as_raw(), variable::SLOT).is_none()
    }

    /// Looks at one of the [`TAP_CALLS`], and says whether the call has been answered in full.
    pub(super) fn answer(&mut self, caller: Caller, call: &libc::seccomp_data) -> bool {
        let process = Process::Other(caller.0.as_raw());
        let [descriptor, place, size, ..] = call.args.map(|argument| argument as usize);
        match libc::c_long::from(call.nr) {
            libc::SYS_bind => {
                let address = caller.address(place, size);
                if let Some(unix) = address.filter(|it| network::address(it.bytes()).is_none()) {
                    self.view.note_server(process, unix.bytes());
                }
            }
            libc::SYS_listen => self.new_listeners.extend(process.socket_inode(descriptor as i32)),
            libc::SYS_getpeername => {
                let asked = self.view.asked_peer(process, descriptor as i32);
                return asked.and_then(|asked| caller.give_address(place, size, &asked)).is_some();
            }
            _ => self.log_announcements(caller, place, size),
        }
        false
    }

    /// Points the `sockaddr` of a `connect`, which is at `place`, at the tap if it is to be tapped,
    /// and says whether it did. `socket_file` is where the file of a Unix socket is on disk.
    pub(super) fn divert(
        &mut self,
        caller: Caller,
        (socket, place): (i32, usize),
        given: Address,
        socket_file: Option<CString>,
    ) -> bool {
        let thread = caller.0.as_raw();
        if let Some(internet) = network::address(given.bytes())
            && !self.new_listeners.is_empty()
            && let Some(inode) = process_info::listener_on(thread, internet.port())
            && self.new_listeners.remove(&inode)
        {
            self.view.note_server(Process::Other(thread), given.bytes());
            self.replaced.remove(&given);
        }
        // A program may use one `sockaddr` again, which then still has the last connection's listener.
        let asked = self.replaced.get(&given).copied().unwrap_or(given);
        // An address in read-only memory can't be changed, so its connection is left alone.
        if !caller.write(place, asked.bytes()) {
            return false;
        }
        let process = Process::Other(self.process_of(caller));
        let open = |path: &Text| {
            At::cwd(socket_file.as_deref().unwrap_or(path.c_str()).as_ptr())
                .open(libc::O_PATH, 0)
                .ok()
        };
        let Some(diverted) = self.view.divert(process, socket, asked.bytes(), open) else {
            return false;
        };
        self.replaced.insert(diverted, asked);
        caller.write(place, diverted.bytes())
    }

    fn log_announcements(&mut self, caller: Caller, place: usize, size: usize) {
        let length = size.min(LONGEST_WRITE);
        let Some(written) = caller.read(place.wrapping_add(size - length), length) else { return };
        for line in String::from_utf8_lossy(&written).lines() {
            // `go test -json` has each of the runner's own lines start with a control character.
            let text = line.trim_start_matches(char::is_control);
            if self.announcements.iter().any(|start| text.starts_with(start)) {
                let process = self.process_of(caller);
                self.view.log(Line::Printed { process, text });
            }
        }
    }

    fn process_of(&mut self, caller: Caller) -> i32 {
        let look_up = |thread: &i32| process_info::process_of(*thread).unwrap_or(*thread);
        *self.process_of_thread.entry(caller.0.as_raw()).or_insert_with_key(look_up)
    }
}
