//! A switch that ends every running execution at once.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

#[derive(Clone)]
pub(crate) struct Cancel(Arc<Switch>);

struct Switch {
    cancelled: Arc<AtomicBool>,
    interrupted: Arc<AtomicBool>,
    out_of_time: AtomicBool,
    /// The reading end of a self-pipe. No waiter reads it, so one byte wakes them all.
    wake_reader: UnixStream,
    wake_writer: UnixStream,
}

impl Cancel {
    /// A switch that only [`Cancel::cancel`] sets.
    pub(crate) fn new() -> io::Result<Self> {
        let (wake_reader, wake_writer) = UnixStream::pair()?;
        wake_reader.set_nonblocking(true)?;
        wake_writer.set_nonblocking(true)?;
        Ok(Self(Arc::new(Switch {
            cancelled: Arc::default(),
            interrupted: Arc::default(),
            out_of_time: false.into(),
            wake_reader,
            wake_writer,
        })))
    }

    /// A switch that SIGINT, SIGTERM and SIGHUP set too.
    pub(crate) fn on_interrupt() -> io::Result<Self> {
        let cancel = Self::new()?;
        let interrupted = &cancel.0.interrupted;
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            // `nohup` asks for a run to outlive its terminal.
            if signal == SIGHUP && is_ignored(signal) {
                continue;
            }
            signal_hook::flag::register(signal, interrupted.clone())?;
            signal_hook::flag::register(signal, cancel.0.cancelled.clone())?;
            signal_hook::low_level::pipe::register(signal, cancel.0.wake_writer.try_clone()?)?;
        }
        Ok(cancel)
    }

    /// Makes the switch set itself at `deadline`, if there is one.
    pub(crate) fn with_deadline(self, deadline: Option<Instant>) -> Self {
        if let Some(deadline) = deadline {
            let switch = Arc::downgrade(&self.0);
            std::thread::spawn(move || {
                std::thread::sleep(deadline.saturating_duration_since(Instant::now()));
                if let Some(switch) = switch.upgrade() {
                    switch.out_of_time.store(true, Ordering::SeqCst);
                    Self(switch).cancel();
                }
            });
        }
        self
    }

    /// Whether the deadline has passed, and no signal has come.
    pub(crate) fn is_out_of_time(&self) -> bool {
        self.0.out_of_time.load(Ordering::SeqCst) && !self.was_interrupted()
    }

    pub(crate) fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::SeqCst);
        // The write fails only if the pipe is full, and then the waiters have been woken already.
        let _ = (&self.0.wake_writer).write(&[0]);
    }

    /// Lets executions start again, until the next signal or the deadline.
    pub(crate) fn reset(&self) {
        self.0.cancelled.store(false, Ordering::SeqCst);
        // The copy ends with an error once the pipe is empty.
        let _ = io::copy(&mut &self.0.wake_reader, &mut io::sink());
    }

    pub(crate) fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::SeqCst)
    }

    pub(crate) fn was_interrupted(&self) -> bool {
        self.0.interrupted.load(Ordering::SeqCst)
    }

    /// Readable once cancelled.
    pub(super) fn wake_reader(&self) -> BorrowedFd<'_> {
        self.0.wake_reader.as_fd()
    }
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeros is a valid action, and with no new one this only reads.
    unsafe {
        let mut action = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
