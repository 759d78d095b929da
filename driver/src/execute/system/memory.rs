//! Ends a test process that takes far more memory than the unmutated tests did.
//!
//! The keeper looks at resident memory. A resource limit would count reserved memory too, of which
//! AddressSanitizer, Go, Node and the JVM take much more than they use.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, Instant};

use httpmut_protocol::processes::family_of;
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, SysconfVar, sysconf};

/// In this time a process can touch one or two hundred megabytes.
const INTERVAL: Duration = Duration::from_millis(50);
/// A probe's process may take this many times the baseline's peak, and the allowance on top.
const PEAK_FACTOR: u64 = 4;
const ALLOWANCE: u64 = 512 << 20;

/// The most bytes that a probe's process may hold. With no baseline, it is half of the machine's.
pub(super) fn default_limit(baseline_peak: Option<u64>) -> Option<u64> {
    match baseline_peak {
        Some(peak) => Some(peak * PEAK_FACTOR + ALLOWANCE),
        None => Some(sysconf(SysconfVar::_PHYS_PAGES).ok()?? as u64 * page_size() / 2),
    }
}

/// Watches the descendants of this process.
pub(super) struct MemoryWatch {
    limit: Option<u64>,
    /// The command's standard error, where the reason for ending a process goes.
    errors: File,
    pub next_check: Instant,
    /// The most bytes that one process was seen to hold.
    pub peak: u64,
}

impl MemoryWatch {
    pub(super) fn new(limit: Option<u64>, errors: File) -> Self {
        Self { limit, errors, next_check: Instant::now() + INTERVAL, peak: 0 }
    }

    pub(super) fn check_if_due(&mut self) {
        if Instant::now() < self.next_check {
            return;
        }
        // The first of the family is the keeper itself.
        for process in family_of(Pid::this().as_raw()).into_iter().skip(1) {
            let held = resident_bytes(process).unwrap_or(0);
            self.peak = self.peak.max(held);
            if let Some(limit) = self.limit.filter(|&limit| held > limit) {
                self.end(process, limit);
            }
        }
        self.next_check = Instant::now() + INTERVAL;
    }

    fn end(&mut self, process: i32, limit: u64) {
        // The process stops first, so that the message is out before anyone sees it end.
        let _ = kill(Pid::from_raw(process), Signal::SIGSTOP);
        let message = format!(
            "\nhttpmut: a test process ran out of memory at {} MiB. --memory-limit sets another \
             limit\n",
            limit >> 20
        );
        let _ = self.errors.write_all(message.as_bytes());
        let _ = kill(Pid::from_raw(process), Signal::SIGKILL);
    }
}

fn resident_bytes(process: i32) -> Option<u64> {
    resident_and_shared(process).map(|(resident, _)| resident)
}

/// The resident bytes of a process, without those of files, which other processes share.
pub(super) fn own_bytes(process: i32) -> Option<u64> {
    resident_and_shared(process).map(|(resident, shared)| resident.saturating_sub(shared))
}

fn resident_and_shared(process: i32) -> Option<(u64, u64)> {
    let sizes = fs::read_to_string(format!("/proc/{process}/statm")).ok()?;
    let mut bytes =
        sizes.split(' ').skip(1).map(|pages| Some(pages.parse::<u64>().ok()? * page_size()));
    Some((bytes.next()??, bytes.next()??))
}

fn page_size() -> u64 {
    sysconf(SysconfVar::PAGE_SIZE).ok().flatten().unwrap_or(4096) as u64
}
