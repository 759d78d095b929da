//! Sends each stopped call past the socket tap, the network guard, the fixtures and the overlay.

use std::os::fd::{AsFd, BorrowedFd};

use httpmut_protocol::event::Line;
use httpmut_protocol::kernel::Errno;
use httpmut_protocol::view::View;
use nix::poll::PollFlags;
use nix::unistd::Pid;
use rustc_hash::FxHashMap;

use super::super::request::{EscapedCall, Request, Traps};
use super::super::services::ServiceGuard;
use super::call::{Action, Call, Operand};
use super::caller::Caller;
use super::filter::ARCHITECTURE;
use super::listener::{Answer, Listener};
use super::overlay::EmulatedOverlay;
use super::tap::{SocketTap, TAP_CALLS};

pub(in super::super) struct Supervisor<'a> {
    pub(super) listener: &'a Listener,
    /// Whether any process still has the filter.
    in_use: bool,
    pub(super) view: &'a View,
    pub(super) traps: Traps,
    /// Absent if the kernel's overlay keeps the tests' writes private.
    pub(super) overlay: Option<EmulatedOverlay<'a>>,
    /// Filled only behind the shim.
    escaped_calls: Vec<EscapedCall>,
    pub(super) tap: Option<SocketTap<'a>>,
    pub(super) services: ServiceGuard,
    /// For each thread that a signal took away before its answer came: the call, and its result.
    /// Before Linux 5.19 that can happen after the keeper has carried the call out.
    interrupted: FxHashMap<u32, (libc::seccomp_data, Result<i64, Errno>)>,
}

impl<'a> Supervisor<'a> {
    pub(in super::super) fn new(
        listener: &'a Listener,
        traps: Traps,
        request: &Request,
        view: &'a View,
    ) -> std::io::Result<Self> {
        let announcements = request.announcements.clone().filter(|_| traps != Traps::Guard);
        let emulate = |emulation| EmulatedOverlay::new(emulation, listener, view);
        Ok(Self {
            listener,
            in_use: true,
            view,
            traps,
            overlay: request.emulation.as_ref().map(emulate).transpose()?,
            escaped_calls: Vec::new(),
            tap: announcements.map(|starts| SocketTap::new(view, starts)),
            services: request.services.clone(),
            interrupted: FxHashMap::default(),
        })
    }

    pub(in super::super) fn listener(&self) -> Option<BorrowedFd<'_>> {
        self.in_use.then(|| self.listener.as_fd())
    }

    /// The calls that got past the shim, and the machine's services that the tests used.
    pub(in super::super) fn finish(self) -> (Vec<EscapedCall>, ServiceGuard) {
        (self.escaped_calls, self.services)
    }

    /// Call after the driver has changed the upper layer.
    pub(in super::super) fn reread_layers(&mut self) {
        self.overlay.iter_mut().for_each(EmulatedOverlay::reread);
    }

    /// Deals with what `poll` said of the listener.
    pub(in super::super) fn handle_poll_events(&mut self, events: PollFlags) {
        self.in_use &= !events.contains(PollFlags::POLLHUP);
        if !self.in_use || !events.contains(PollFlags::POLLIN) {
            return;
        }
        let Some(mut stopped) = self.listener.receive() else { return };
        let given = stopped.data;
        let answer = match self.result_before_interruption(&mut stopped) {
            Some(result) => Ok(result).into(),
            None => self.decide(&stopped).unwrap_or_else(|errno| Err(errno).into()),
        };
        if let Answer::Returns(Err(libc::ENOSPC | libc::EDQUOT)) = answer {
            self.view.log(Line::Fault("the scratch folder has no room for what the tests write"));
        }
        if let (false, Answer::Returns(result)) = (self.listener.reply(stopped.id, answer), answer)
        {
            self.interrupted.insert(stopped.pid, (given, result));
        }
    }

    /// The result of a write that a thread makes again after a signal, if the keeper has done it already.
    /// An `open` may have made its file without getting a descriptor, so it loses its `O_EXCL`.
    fn result_before_interruption(&mut self, stopped: &mut libc::seccomp_notif) -> Option<i64> {
        let (earlier, result) = self.interrupted.remove(&stopped.pid)?;
        let call = Call::of(Caller(Pid::from_raw(stopped.pid as i32)), stopped)?;
        if (earlier.nr, earlier.args) != (stopped.data.nr, stopped.data.args) || !call.writes() {
            return None;
        }
        if let (Action::Open, Some(flags), Err(libc::ENOENT | libc::ESRCH)) =
            (call.shape.action, call.shape.flags, result)
        {
            stopped.data.args[flags] &= !(libc::O_EXCL as u64);
        }
        result.ok()
    }

    fn decide(&mut self, stopped: &libc::seccomp_notif) -> Result<Answer, Errno> {
        let caller = Caller(Pid::from_raw(stopped.pid as i32));
        if stopped.data.arch != ARCHITECTURE {
            let why = "the tests start a 32-bit program, whose writes can't be kept private here";
            self.view.log(Line::Fault(why));
            let _ = nix::sys::signal::kill(caller.0, nix::sys::signal::SIGKILL);
            return Err(libc::ENOSYS);
        }
        if libc::c_long::from(stopped.data.nr) == libc::SYS_bind
            && let [_, pointer, length, ..] = stopped.data.args
            && let Some(address) = caller.address(pointer as usize, length as usize)
        {
            self.services.note_bind(address.bytes());
        }
        if TAP_CALLS.contains(&stopped.data.nr.into()) {
            if self.traps == Traps::BehindShim {
                if libc::c_long::from(stopped.data.nr) == libc::SYS_listen {
                    self.note_escaped_socket(caller);
                }
            } else if self.tap.as_mut().is_some_and(|tap| tap.answer(caller, &stopped.data)) {
                return Ok(Ok(0).into());
            }
        }
        let Some(call) = Call::of(caller, stopped) else { return Ok(Answer::GoAhead) };
        match (call.shape.action, call.shape.operand, &mut self.overlay) {
            (Action::Connect { .. } | Action::Send { .. }, ..) => self.guard_network(&call),
            (Action::Bind, _, Some(_)) if caller.is_unreadable() => self.unreadable(&call),
            (_, Operand::None, Some(overlay)) => overlay.answer_without_path(&call),
            (_, Operand::None, None) => Ok(Answer::GoAhead),
            _ => self.answer_on_paths(&call),
        }
    }

    fn answer_on_paths(&mut self, call: &Call) -> Result<Answer, Errno> {
        let count = if matches!(call.shape.action, Action::Rename | Action::Link) { 2 } else { 1 };
        let Some(paths) = (0..count).map(|which| call.path(which)).collect::<Option<Vec<_>>>()
        else {
            return if call.caller.is_unreadable() {
                self.unreadable(call)
            } else {
                Err(libc::EFAULT)
            };
        };
        let is_on_descriptor = paths[0].1.is_empty();
        if is_on_descriptor && !call.may_be_on_descriptor()
            || paths[1..].iter().any(|path| path.1.is_empty())
        {
            return Err(libc::ENOENT);
        }
        let concerns_fixtures = !is_on_descriptor && self.traps.concern_fixtures(call.shape.action);
        let Some(overlay) = &mut self.overlay else {
            let paths = paths.iter().map(|path| call.caller.path(path)).collect::<Option<Vec<_>>>();
            let paths = paths.filter(|_| concerns_fixtures);
            let answer = paths.and_then(|paths| self.serve_fixture(call, &paths, &[]));
            return Ok(answer.unwrap_or(Answer::GoAhead));
        };
        if is_on_descriptor && !call.writes() {
            return Ok(Answer::GoAhead);
        }
        let places = paths.iter().enumerate().map(|(which, path)| overlay.place(call, which, path));
        let places = match places.collect::<Result<Vec<_>, _>>() {
            Err(libc::EBADF | libc::EACCES) if call.caller.is_unreadable() => {
                return self.unreadable(call);
            }
            places => places?,
        };
        if concerns_fixtures {
            let paths = Vec::from_iter(places.iter().map(|place| overlay.original(place)));
            if let Some(answer) = self.serve_fixture(call, &paths, &places) {
                return Ok(answer);
            }
        }
        let overlay = self.overlay.as_mut().expect("it has found the places");
        overlay.answer(call, &places, is_on_descriptor)
    }

    /// Answers a call whose arguments the keeper may not read. The tests would not have been refused
    /// without httpmut, so their result is then no verdict.
    pub(super) fn unreadable(&self, call: &Call) -> Result<Answer, Errno> {
        let is_for_shim = matches!(self.traps, Traps::BehindShim | Traps::Guard);
        if is_for_shim && !(call.writes() && self.overlay.is_some()) {
            return Ok(Answer::GoAhead);
        }
        let why = "a test process forbids reading its memory, so its calls can't be checked";
        self.view.log(Line::Fault(why));
        Err(libc::EPERM)
    }

    /// A server or a client that the shim misses can't be tapped through the shim.
    pub(super) fn note_escaped_socket(&mut self, caller: Caller) {
        if self.tap.as_mut().is_some_and(|tap| tap.escapes_shim(caller)) {
            self.note_escape(caller, None, false);
        }
    }

    pub(super) fn note_escape(&mut self, caller: Caller, file: Option<u32>, is_read: bool) {
        if self.traps == Traps::BehindShim {
            let file = file.map(|file| file as usize);
            self.escaped_calls.push(EscapedCall { program: caller.program(), file, is_read });
        }
    }
}
