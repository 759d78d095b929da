//! Shows how far a run is, on standard error: a bar on a terminal, plain lines elsewhere.

use std::io::IsTerminal;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanCount, HumanDuration, ProgressBar, ProgressStyle};

use crate::model::{Status, Verdicts};
use crate::report::printable;

const STEPS: u64 = 1000;
const LINE_EVERY: Duration = Duration::from_secs(10);
/// Counting millions of verdicts is slow, so after a count the next waits this many times as long.
const WAIT_PER_COUNT: u32 = 200;
/// The pools that confirming usually takes, until they have been drawn.
pub(super) const USUAL_CONFIRMATIONS: usize = 40;

pub(super) struct Progress {
    bar: Option<ProgressBar>,
    state: Mutex<State>,
}

struct State {
    stage: &'static str,
    started: Instant,
    next_line: Instant,
    next_count: Instant,
    probes: u64,
    kills: usize,
    /// The share of the verdicts that were given at the start.
    done_before: Option<f64>,
    /// The share of the verdicts that were given at the last count.
    done: f64,
    counted_at: Instant,
    probes_at_count: u64,
    /// The probes that are to come, if each pending mutant takes one.
    solo_left: Option<u64>,
    confirmations: usize,
    /// What one execution of the exact command adds to the wall time.
    exact: Duration,
    deadline: Option<Instant>,
}

impl Progress {
    pub(super) fn new(pooled: bool, exact: Duration, deadline: Option<Instant>) -> Self {
        let style = ProgressStyle::with_template("{bar:24} {percent:>3}%  {wide_msg}");
        let bar = std::io::stderr()
            .is_terminal()
            .then(|| ProgressBar::new(STEPS).with_style(style.expect("the template is valid")));
        let now = Instant::now();
        let state = State {
            stage: "starting",
            started: now,
            next_line: now + LINE_EVERY,
            next_count: now,
            probes: 0,
            kills: 0,
            done_before: None,
            done: 0.0,
            counted_at: now,
            probes_at_count: 0,
            solo_left: (!pooled).then_some(0),
            confirmations: if pooled { USUAL_CONFIRMATIONS } else { 0 },
            exact,
            deadline,
        };
        Self { bar, state: Mutex::new(state) }
    }

    pub(super) fn say(&self, line: &str) {
        let print = || eprintln!("{}", printable(line));
        match &self.bar {
            Some(bar) => bar.suspend(print),
            None => print(),
        }
    }

    /// This many more probes have ended.
    pub(super) fn tick(&self, probes: u64) {
        self.update(|state| state.probes += probes);
    }

    pub(super) fn begin(&self, stage: &'static str) {
        self.update(|state| state.stage = stage);
    }

    pub(super) fn confirming(&self, pools: usize) {
        self.update(|state| (state.confirmations, state.counted_at) = (pools, Instant::now()));
    }

    pub(super) fn wave(&self, verdicts: &Verdicts) {
        self.update(|state| {
            let now = Instant::now();
            state.kills = verdicts.kills().len();
            if now >= state.next_count {
                state.count(verdicts);
                state.next_count = now + now.elapsed() * WAIT_PER_COUNT;
            }
        });
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state.lock().expect("nothing panics while it holds this");
        change(&mut state);
        let now = Instant::now();
        if self.bar.is_none() && now < state.next_line {
            return;
        }
        let (spent, left) = (state.started.elapsed(), state.left());
        let share = left.map(|left| spent.div_duration_f64(spent + left).min(0.99));
        let left =
            left.map_or(String::new(), |left| format!(", about {} left", HumanDuration(left)));
        let (probes, kills) = (HumanCount(state.probes), HumanCount(state.kills as u64));
        let message = format!("{}: {probes} probes, {kills} kills{left}", state.stage);
        if let Some(bar) = &self.bar {
            bar.set_position((share.unwrap_or_default() * STEPS as f64) as u64);
            bar.set_message(message);
        } else {
            state.next_line = now + LINE_EVERY.max(spent / 20);
            let percent = share.map_or(String::new(), |share| format!("{:.0}%", share * 100.0));
            eprintln!("{percent:>4}  {message}");
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

impl State {
    /// Estimates how many of the verdicts are given. Four fifths of the time go to the first mutant of
    /// each fault, and the rest to all the others.
    fn count(&mut self, verdicts: &Verdicts) {
        let index = verdicts.index;
        if index.scope.quick && verdicts.lookups().next().is_some() {
            // Few mutants will get a verdict, and nothing tells how many probes the uses will take.
            return;
        }
        let mut tried = vec![false; index.faults().len()];
        let mut needed = vec![None; index.fields().len()];
        let mut pending = 0;
        for mutant in index.mutants() {
            match verdicts.status(mutant) {
                Status::Pending => pending += 1,
                status => {
                    tried[index.fault_of(mutant).index()] = true;
                    let needed = needed[index.field_of(mutant).index()].get_or_insert(false);
                    *needed |= !matches!(status, Status::Survived | Status::Unreached);
                }
            }
        }
        // What is inside a value that no test needs will cost next to nothing.
        for (at, field) in index.fields().iter().enumerate() {
            let inner =
                field.parent.filter(|parent| index.fields()[parent.index()].parent.is_some());
            if inner.is_some_and(|parent| needed[parent.index()] == Some(false)) {
                needed[at].get_or_insert(false);
            }
        }
        for (fault, tried) in index.faults().iter().zip(&mut tried) {
            *tried |= needed[fault.field.index()] == Some(false);
        }
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        let untried = share(tried.iter().filter(|tried| !**tried).count(), tried.len());
        self.done = 1.0 - 0.8 * untried - 0.2 * share(pending, index.mutants().len());
        self.done_before.get_or_insert(self.done);
        self.solo_left = self.solo_left.map(|_| pending as u64);
        if pending > 0 {
            (self.counted_at, self.probes_at_count) = (Instant::now(), self.probes);
        }
    }

    fn left(&self) -> Option<Duration> {
        let spent = self.started.elapsed();
        let gained = self.done - self.done_before?;
        let estimate = match self.solo_left {
            Some(left) if self.probes > 0 => {
                let left = left.saturating_sub(self.probes - self.probes_at_count);
                Some(spent.mul_f64(left as f64 / self.probes as f64))
            }
            None if gained > 0.03 => {
                let first_pass =
                    (self.counted_at - self.started).mul_f64((1.0 - self.done) / gained);
                let all = first_pass + self.exact * self.confirmations as u32;
                Some(all.saturating_sub(self.counted_at.elapsed()).max(self.exact))
            }
            _ => None,
        };
        let budget =
            self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        estimate.into_iter().chain(budget).min()
    }
}
