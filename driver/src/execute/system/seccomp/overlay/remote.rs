//! Has a stopped thread make other system calls in place of its own, by way of `ptrace`.
//!
//! Seccomp can't change a call's arguments, and the keeper can't enter a folder, start a program or
//! bind a socket on another process's behalf.

use std::time::{Duration, Instant};

use httpmut_protocol::kernel::{Errno, passing};
use libc::{c_long, user_regs_struct as Registers};
use nix::sys::ptrace;
use nix::sys::signal::{SigSet, Signal, raise};
use nix::sys::wait::{Id, WaitPidFlag, WaitStatus, waitid};

use super::super::call::Call;
use super::super::caller::Caller;
use super::super::listener::{Answer, Listener};
use super::tree::errno;

/// The keeper answers no other call while it waits, so a call that blocks for longer is interrupted,
/// and the thread then makes its own call again.
const LONGEST_WAIT: Duration = Duration::from_millis(200);
/// The kernel's own error numbers for a call that is to be made again.
const RESTARTS: std::ops::RangeInclusive<Errno> = 512..=516;
/// Room for a path, for a script's arguments, or for a socket's address.
const PAGE: usize = 4096;

/// A thread that is held. It goes on when this is dropped.
pub(super) struct Remote {
    call: Call,
    /// The registers with which the thread goes on.
    registers: Registers,
    signal_mask: u64,
    /// The address and size of each piece of memory that was added to the thread's process.
    mappings: Vec<(usize, usize)>,
}

impl Remote {
    /// Takes hold of the caller. That fails if a debugger has it already.
    pub(super) fn hold(listener: &Listener, call: &Call) -> Result<Self, Errno> {
        let thread = call.caller.0;
        ptrace::seize(thread, ptrace::Options::PTRACE_O_TRACESYSGOOD).map_err(errno)?;
        ptrace::interrupt(thread).map_err(errno)?;
        // The thread stops on its way out of the call, before it can see this result.
        listener.reply(call.id, Answer::Returns(Err(libc::EINTR)));
        wait(call.caller)?;
        let registers = ptrace::getregs(thread).map_err(errno)?;
        // Before Linux 5.19, a signal may have taken the thread elsewhere. It will make its call again.
        if !machine::is_at_call(&registers, call.return_address) {
            return ptrace::detach(thread, None).map_err(errno).and(Err(libc::EINTR));
        }
        let mut remote = Self { call: *call, registers, signal_mask: 0, mappings: Vec::new() };
        remote.signal_mask = remote.swap_signal_mask(!0);
        Ok(remote)
    }

    /// Copies bytes into the thread's memory, and returns their address. A thread's own stack won't
    /// do, since Go's stacks are small and have others just below them.
    pub(super) fn put(&mut self, bytes: &[u8]) -> Result<usize, Errno> {
        let size = bytes.len().next_multiple_of(PAGE);
        let rights = (libc::PROT_READ | libc::PROT_WRITE) as usize;
        let kind = (libc::MAP_PRIVATE | libc::MAP_ANONYMOUS) as usize;
        let address = self.make(libc::SYS_mmap, [0, size, rights, kind, usize::MAX, 0])? as usize;
        self.mappings.push((address, size));
        if self.call.caller.write(address, bytes) { Ok(address) } else { Err(libc::EFAULT) }
    }

    /// Has the thread open a file by its path on disk.
    pub(super) fn open(&mut self, path: &std::ffi::CStr, flags: i32) -> Result<i64, Errno> {
        let path = self.put(path.to_bytes_with_nul())?;
        self.make(libc::SYS_openat, [passing(libc::AT_FDCWD), path, flags as usize, 0, 0, 0])
    }

    /// Lets `work` use a descriptor that the thread has for the file at `path` on disk.
    pub(super) fn with_descriptor(
        &mut self,
        path: &std::ffi::CStr,
        work: impl FnOnce(&mut Self, usize) -> Result<i64, Errno>,
    ) -> Result<i64, Errno> {
        let descriptor = self.open(path, libc::O_PATH | libc::O_CLOEXEC)? as usize;
        let result = work(self, descriptor);
        self.make(libc::SYS_close, [descriptor, 0, 0, 0, 0, 0])?;
        result
    }

    /// Has the thread make a call, which must be one that the filter passes.
    pub(super) fn make(&mut self, number: c_long, arguments: [usize; 6]) -> Result<i64, Errno> {
        let thread = self.call.caller.0;
        ptrace::setregs(thread, self.before_call(number, arguments)).map_err(errno)?;
        // The thread stops on entering the call, and again on leaving it.
        let mut stops = 0;
        while stops < 2 {
            ptrace::syscall(thread, None).map_err(errno)?;
            stops += u32::from(matches!(wait(self.call.caller)?, WaitStatus::PtraceSyscall(_)));
        }
        match machine::result(&ptrace::getregs(thread).map_err(errno)?) {
            failure @ -4095..0 => Err(-failure as Errno),
            value => Ok(value),
        }
    }

    /// Lets the thread go on as if its own call had given this result.
    pub(super) fn finish(mut self, result: Result<i64, Errno>) -> Answer {
        for (address, size) in std::mem::take(&mut self.mappings) {
            let _ = self.make(libc::SYS_munmap, [address, size, 0, 0, 0, 0]);
        }
        match result {
            Err(errno) if RESTARTS.contains(&errno) => {
                self.registers = self.before_call(self.call.shape.number, self.call.arguments);
            }
            result => {
                let value = result.unwrap_or_else(|errno| -i64::from(errno));
                machine::set_result(&mut self.registers, self.call.return_address, value);
            }
        }
        Answer::Given
    }

    /// Lets the thread go on with this call in place of its own. This is for a call that starts a
    /// program, after which no register and no memory is left to restore.
    pub(super) fn finish_with_call(mut self, number: c_long, arguments: [usize; 6]) -> Answer {
        self.registers = self.before_call(number, arguments);
        Answer::Given
    }

    fn before_call(&self, number: c_long, arguments: [usize; 6]) -> Registers {
        let mut registers = self.registers;
        let arguments = arguments.map(|argument| argument as u64);
        machine::set_call(&mut registers, self.call.return_address, number as u64, arguments);
        registers
    }

    /// Sets the signals that the thread blocks, and returns those that it blocked before.
    fn swap_signal_mask(&self, new: u64) -> u64 {
        let (thread, mut old) = (self.call.caller.0.as_raw(), 0_u64);
        // SAFETY: each request is given the size of the mask, and a live mask.
        unsafe {
            libc::ptrace(libc::PTRACE_GETSIGMASK, thread, size_of::<u64>(), &raw mut old);
            libc::ptrace(libc::PTRACE_SETSIGMASK, thread, size_of::<u64>(), &raw const new);
        }
        old
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        // These fail only if the thread has been killed.
        let _ = ptrace::setregs(self.call.caller.0, self.registers);
        self.swap_signal_mask(self.signal_mask);
        let _ = ptrace::detach(self.call.caller.0, None);
    }
}

/// Waits until the thread stops. The end of a thread is left for the keeper's main loop to see.
fn wait(Caller(thread): Caller) -> Result<WaitStatus, Errno> {
    let (started, children) = (Instant::now(), SigSet::from(Signal::SIGCHLD));
    let flags = WaitPidFlag::WSTOPPED | WaitPidFlag::__WALL | WaitPidFlag::WNOHANG;
    let stop = loop {
        match waitid(Id::Pid(thread), flags) {
            Ok(WaitStatus::StillAlive) => {}
            stop => break stop.map_err(errno),
        }
        // A killed thread that leads others stays until they have been waited for.
        if started.elapsed() > LONGEST_WAIT
            && (ptrace::interrupt(thread).is_err() || Caller(thread).has_ended())
        {
            break Err(libc::ESRCH);
        }
        let pause = libc::timespec { tv_sec: 0, tv_nsec: 20_000_000 };
        // SAFETY: the set and the time are live locals, and no details are asked for.
        unsafe { libc::sigtimedwait(children.as_ref(), std::ptr::null_mut(), &pause) };
    };
    // The signal that was taken here may have been for a child that has ended.
    let _ = raise(Signal::SIGCHLD);
    stop
}

#[cfg(target_arch = "x86_64")]
mod machine {
    use super::Registers;

    /// The length of the instruction that makes a system call.
    const INSTRUCTION: u64 = 2;

    pub(super) fn set_call(to: &mut Registers, next: u64, number: u64, arguments: [u64; 6]) {
        [to.rdi, to.rsi, to.rdx, to.r10, to.r8, to.r9] = arguments;
        set_result(to, next - INSTRUCTION, number as i64);
    }

    pub(super) fn set_result(to: &mut Registers, next: u64, value: i64) {
        // Without a call's number in `orig_rax`, the kernel restarts nothing by itself.
        (to.rip, to.rax, to.orig_rax) = (next, value as u64, u64::MAX);
    }

    pub(super) fn is_at_call(registers: &Registers, next: u64) -> bool {
        [next, next - INSTRUCTION].contains(&registers.rip)
    }

    pub(super) fn result(registers: &Registers) -> i64 {
        registers.rax as i64
    }
}

#[cfg(target_arch = "aarch64")]
mod machine {
    use super::Registers;

    /// The length of the instruction that makes a system call.
    const INSTRUCTION: u64 = 4;

    pub(super) fn set_call(to: &mut Registers, next: u64, number: u64, arguments: [u64; 6]) {
        to.regs[..6].copy_from_slice(&arguments);
        (to.pc, to.regs[8]) = (next - INSTRUCTION, number);
    }

    pub(super) fn set_result(to: &mut Registers, next: u64, value: i64) {
        (to.pc, to.regs[0]) = (next, value as u64);
    }

    pub(super) fn is_at_call(registers: &Registers, next: u64) -> bool {
        [next, next - INSTRUCTION].contains(&registers.pc)
    }

    pub(super) fn result(registers: &Registers) -> i64 {
        registers.regs[0] as i64
    }
}
