//! The fork server: parks a process that has started up, and forks it once for each probe.
//!
//! The server's slot is a link, which the driver points at each probe's slot in turn. So a fork,
//! and whatever it starts with an old copy of the environment, needs to be told nothing.

use std::ffi::CStr;
use std::mem::zeroed;
use std::ptr::null_mut;

use httpmut_protocol::event::Line;
use httpmut_protocol::fork::{ORDERS, OUTPUT, REPLIES, Reply, TRIGGERS, TriggerOn};
use httpmut_protocol::kernel::{At, Fd};
use httpmut_protocol::text::Text;
use httpmut_protocol::view::View;
use httpmut_protocol::{LOG, processes, variable};

use crate::inheritance::Inheritance;

pub fn is_trigger(view: &View, file: u32, call: TriggerOn) -> bool {
    let mut mark = [0];
    let triggers = Fd::reading_directly(view.path(TRIGGERS).c_str());
    triggers.and_then(|triggers| triggers.read_at(&mut mark, file.into())).is_ok()
        && (1..=call as u8).contains(&mark[0])
}

/// Returns in each fork, or at once if some process has parked already.
#[inline(never)]
pub fn serve(view: &View) {
    if At::direct(view.path(TRIGGERS).as_ptr()).unlink().is_err() {
        return;
    }
    let inheritance = Inheritance::survey(&view.path(OUTPUT));
    let orders = Fd::reading_directly(view.path(ORDERS).c_str());
    let replies = At::direct(view.path(REPLIES).as_ptr()).open(libc::O_WRONLY, 0);
    let (Ok(orders), Ok(replies)) = (orders, replies) else { quit() };
    let reply = |reply: Reply| {
        replies.write(Text::new(b"").and(reply).and('\n').bytes()).unwrap_or_else(|_| quit());
    };
    let inheritance = inheritance.unwrap_or_else(|why| {
        reply(Reply::Unfit(why));
        // The driver ends the whole command. An exit here might set off its teardown.
        let _ = orders.read(&mut [0]);
        quit()
    });
    let signals = Signals::suspend();
    // SAFETY: no pointers.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };
    reply(Reply::Parked(std::process::id() as i32));
    let mut order = [0; libc::PIPE_BUF];
    loop {
        if !matches!(orders.read(&mut order), Ok(1..)) || !inheritance.restore() {
            quit();
        }
        // SAFETY: the process has one thread, and is in a call that holds none of libc's locks.
        match unsafe { libc::fork() } {
            -1 => quit(),
            0 => break,
            child => {
                // SAFETY: no pointers. Both sides do this, as either may run first.
                unsafe { libc::setpgid(child, child) };
                reply(Reply::Forked(child));
                let status = wait_for(child);
                processes::sweep();
                reply(Reply::Ended(status));
            }
        }
    }
    // SAFETY: no pointers.
    unsafe { libc::setpgid(0, 0) };
    adopt(&order);
    view.log(Line::Entered);
    signals.resume();
}

/// Reaps orphans on the way, since a test may wait for a daemon's number to vanish.
fn wait_for(child: i32) -> i32 {
    let mut status = 0;
    loop {
        // SAFETY: the status is a live local. Signals are blocked, so nothing interrupts this.
        match unsafe { libc::waitpid(-1, &mut status, 0) } {
            -1 => quit(),
            ended if ended == child => return status,
            _ => {}
        }
    }
}

/// Shows the probe's own slot and name in the environment.
fn adopt(order: &[u8]) {
    let Ok(slot) = CStr::from_bytes_until_nul(order) else { return };
    let rest = order.get(slot.count_bytes() + 1..).unwrap_or_default();
    let name = CStr::from_bytes_until_nul(rest).unwrap_or_default();
    let log = Text::new(slot.to_bytes()).and('/').and(LOG);
    for (key, value) in
        [(variable::SLOT, slot), (variable::LOG, log.c_str()), (variable::MUTANT, name)]
    {
        // SAFETY: both are C strings, and there is no other thread.
        unsafe { libc::setenv(Text::new(key.as_bytes()).as_ptr(), value.as_ptr(), 1) };
    }
}

fn quit() -> ! {
    // SAFETY: the test's exit handlers belong to its forks, so they must not run here.
    unsafe { libc::_exit(70) }
}

/// The test's own handling of signals, which must not run in the server.
struct Signals {
    mask: libc::sigset_t,
    on_child: libc::sigaction,
}

impl Signals {
    fn suspend() -> Self {
        // SAFETY: all zeros is an empty set and the default action, and all pointers are to locals.
        unsafe {
            let (mut saved, mut all) = (zeroed::<Self>(), zeroed());
            libc::sigfillset(&mut all);
            libc::sigprocmask(libc::SIG_SETMASK, &all, &mut saved.mask);
            libc::sigaction(libc::SIGCHLD, &zeroed(), &mut saved.on_child);
            saved
        }
    }

    fn resume(&self) {
        // SAFETY: these are the values that libc gave.
        unsafe {
            libc::sigaction(libc::SIGCHLD, &self.on_child, null_mut());
            libc::sigprocmask(libc::SIG_SETMASK, &self.mask, null_mut());
        }
    }
}
