//! Limits how many jobs work at once. A job whose tests are asleep lends its turn to another.

use std::sync::{Condvar, Mutex, MutexGuard};

/// The sleeping executions together may hold this much memory of their own.
const MOST_ASLEEP_BYTES: u64 = 512 << 20;

pub(crate) struct Turns {
    count: usize,
    state: Mutex<State>,
    freed: Condvar,
}

#[derive(Default)]
struct State {
    /// This can exceed the count, because an execution wakes up without asking.
    working: usize,
    asleep_bytes: u64,
}

/// Dropping this ends the turn.
pub(crate) struct Turn<'a>(&'a Turns);

/// Dropping this takes the turn back.
pub(crate) struct Loan<'a> {
    turns: &'a Turns,
    bytes: u64,
}

impl Turns {
    pub(crate) fn new(count: usize) -> Self {
        Self { count, state: Mutex::default(), freed: Condvar::new() }
    }

    pub(crate) fn count(&self) -> usize {
        self.count
    }

    /// Waits until fewer than [`Self::count`] jobs are working.
    pub(crate) fn take(&self) -> Turn<'_> {
        let is_full = |state: &mut State| state.working >= self.count;
        self.freed.wait_while(self.state(), is_full).expect("no job panics").working += 1;
        Turn(self)
    }

    /// Lends out the caller's turn, whose execution sleeps and holds `bytes` of memory. None if the
    /// sleeping executions would then hold too much.
    pub(crate) fn lend(&self, bytes: u64) -> Option<Loan<'_>> {
        let mut state = self.state();
        if state.working == 0 || state.asleep_bytes + bytes > MOST_ASLEEP_BYTES {
            return None;
        }
        state.working -= 1;
        state.asleep_bytes += bytes;
        self.freed.notify_one();
        Some(Loan { turns: self, bytes })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no job panics")
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.state().working -= 1;
        self.0.freed.notify_one();
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let mut state = self.turns.state();
        state.working += 1;
        state.asleep_bytes -= self.bytes;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_is_lent_only_within_the_memory_limit_and_comes_back() {
        let turns = Turns::new(1);
        let _first = turns.take();
        assert!(turns.lend(MOST_ASLEEP_BYTES + 1).is_none());
        let loan = turns.lend(MOST_ASLEEP_BYTES).unwrap();
        let _second = turns.take();
        assert!(turns.lend(1).is_none());
        drop(loan);
        assert_eq!(turns.state().working, 2);
        assert!(turns.lend(1).is_some());
    }
}
