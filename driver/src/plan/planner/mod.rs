//! The `Planner`, which every inquiry asks for probes and tells what they show.
//!
//! This file has the loop of waves. `ladder` answers one probe with the tests that `selection`
//! chooses, and `settle` makes verdicts of the outcome. `unmutated` lets kills stand, and `distrust`
//! raises the evidence that they need. If the unmutated tests fail, `breakage` says what may be to blame.

mod breakage;
mod distrust;
mod ladder;
mod outcome;
mod selection;
mod settle;
mod stop;
mod unmutated;

use std::cell::{Cell, Ref, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::observer::{Monitor, Observer};
use super::probe::{Outcome, Probe};
use super::suite::Suite;
use super::waves::{Trial, Waves};
use super::worker::Jobs;
use crate::model::{
    CheckKind, Chore, Evidence, MutantIndex, MutantNo, RunEvent, Rung, TargetNo, TestName, Verdicts,
};
use selection::Selections;
pub(crate) use stop::Stop;

/// In a flaky suite a failure counts when it happens this many times in a row. A suite that fails
/// one time in ten then gives one false kill in 100,000 survivors.
pub(in crate::plan) const REPEATS: u32 = 5;
/// How many kinds of side effect are reported. A suite that has more is repeating itself.
const MOST_SIDE_EFFECTS: usize = 12;

/// Many inquiries hold the planner at once, on one thread, so its state is in cells. No inquiry keeps
/// one borrowed while it waits.
pub(crate) struct Planner<'a, 'i> {
    pub(in crate::plan) index: &'i MutantIndex,
    pub(in crate::plan) suite: &'a Suite,
    /// The rung of most probes: [`Rung::Warm`] if they are pooled, and [`Rung::Exact`] if not.
    pub(in crate::plan) rung: Rung,
    pub(in crate::plan) waves: Waves<'a>,
    pub(in crate::plan) observer: RefCell<&'a mut dyn Observer>,
    /// The targets for which no tests could stand for the suite, each with the reason.
    pub(in crate::plan) without_selection: RefCell<BTreeMap<TargetNo, &'static str>>,
    /// The kinds of check that a test has failed to notice since the last wave.
    pub(in crate::plan) accepted: RefCell<BTreeSet<CheckKind>>,
    /// Only [`record`](Self::record) changes the verdicts.
    verdicts: RefCell<&'a mut Verdicts<'i>>,
    selections: RefCell<Selections<'a>>,
    /// The controls that have passed in a process of their own.
    clean_controls: RefCell<FxHashSet<Trial>>,
    /// The targets whose control fails, each with the error for its mutants.
    spoilt: RefCell<FxHashMap<TargetNo, String>>,
    /// The outcomes of the probes that several inquiries need.
    remembered: RefCell<FxHashMap<Trial, Outcome>>,
    /// How often a failure must happen in a row.
    repeats: Cell<u32>,
    /// The kills whose tests have not passed since. They stand, and go into the journal, when those do.
    provisional: RefCell<BTreeSet<MutantNo>>,
    /// How many checks of the unmutated tests have been made, and how busy the jobs had been at the last.
    last_check: Cell<(usize, Duration)>,
    /// The mutants that make a test skip itself, which hides whatever else is in their pool.
    skip_causes: RefCell<BTreeSet<MutantNo>>,
    /// The places, by target and number, at which a mutant was seen to hide a kill in its pool.
    hiding_places: RefCell<BTreeSet<(TargetNo, u32)>>,
    unrecorded_probes: Cell<u64>,
    side_effects: Cell<usize>,
    stop: RefCell<Option<Stop>>,
}

impl<'a, 'i: 'a> Planner<'a, 'i> {
    /// Goes on from `verdicts`.
    pub(crate) fn new(
        verdicts: &'a mut Verdicts<'i>,
        suite: &'a Suite,
        jobs: Jobs<'a>,
        (observer, monitor): (&'a mut dyn Observer, &'a dyn Monitor),
        pooled: bool,
    ) -> Result<Self> {
        let index = verdicts.index;
        let mut selections = Selections::new(index, suite);
        for target in index.targets() {
            let required = verdicts.required(target).rung;
            let least = &mut selections.of(target).least_rung;
            *least = required.max(*least).max(if pooled { Rung::Warm } else { Rung::Fresh });
        }
        for (target, readers) in verdicts.readers() {
            selections.add_readers(target, readers.iter().cloned());
        }
        Ok(Self {
            index,
            suite,
            rung: if pooled { Rung::Warm } else { Rung::Exact },
            waves: Waves::new(index, suite, jobs, monitor)?,
            observer: RefCell::new(observer),
            without_selection: RefCell::default(),
            accepted: RefCell::default(),
            verdicts: RefCell::new(verdicts),
            selections: RefCell::new(selections),
            clean_controls: RefCell::default(),
            spoilt: RefCell::default(),
            remembered: RefCell::default(),
            repeats: Cell::new(1),
            provisional: RefCell::default(),
            last_check: Cell::default(),
            skip_causes: RefCell::default(),
            hiding_places: RefCell::default(),
            unrecorded_probes: Cell::default(),
            side_effects: Cell::default(),
            stop: RefCell::default(),
        })
    }
}

impl<'i> Planner<'_, 'i> {
    /// Runs wave after wave until `inquiry` has its answer. If the run is stopped first, the inquiry
    /// still gets to record the probes that have ended.
    pub(in crate::plan) fn run<T>(&self, inquiry: impl Future<Output = T>) -> Result<T, Stop> {
        let (mut inquiry, mut check) = (pin!(inquiry), None);
        loop {
            if check.is_none() && self.is_check_due() {
                check = Some(Box::pin(self.check_unmutated()));
            }
            check.take_if(|check| advance(check.as_mut()).is_ready());
            let answer = advance(inquiry.as_mut());
            self.report_progress();
            match (answer, self.stop.take()) {
                (Poll::Ready(answer), _) => return Ok(answer),
                (Poll::Pending, Some(stop)) => return Err(stop),
                (Poll::Pending, None) => self.run_wave()?,
            }
        }
    }

    fn run_wave(&self) -> Result<()> {
        let wave = self.waves.run_next()?;
        self.let_kills_stand_after(&wave);
        for remark in wave.remarks {
            let is_new = !self.verdicts().remarks.contains(&remark);
            if is_new && self.side_effects.replace(self.side_effects.get() + 1) < MOST_SIDE_EFFECTS
            {
                self.record(RunEvent::Remark(remark));
            }
        }
        if wave.was_cut_short {
            self.stop.replace(Some(Stop::Interrupted));
        }
        Ok(())
    }

    fn report_progress(&self) {
        if let count @ 1.. = self.unrecorded_probes.take() {
            self.record(RunEvent::Probes(count));
        }
        let (verdicts, mut observer) = (self.verdicts(), self.observer.borrow_mut());
        for kind in self.accepted.take() {
            observer.check_accepted(kind, &verdicts);
        }
        observer.wave_recorded(&verdicts);
    }

    pub(in crate::plan) fn verdicts(&self) -> Ref<'_, Verdicts<'i>> {
        Ref::map(self.verdicts.borrow(), |verdicts| &**verdicts)
    }

    /// Applies the event. A kill is kept from the journal until its tests pass after it.
    pub(crate) fn record(&self, event: RunEvent) {
        self.verdicts.borrow_mut().apply(&event);
        if let RunEvent::Killed { mutant, .. } = event {
            self.provisional.borrow_mut().insert(mutant);
        } else {
            self.observer.borrow_mut().event(&event);
        }
    }

    pub(in crate::plan) fn has_done(&self, chore: Chore, target: TargetNo) -> bool {
        self.verdicts().evidence.contains(&(target, Evidence::Done(chore)))
    }

    pub(in crate::plan) fn record_done(
        &self,
        chore: Chore,
        targets: impl Iterator<Item = TargetNo>,
    ) {
        for target in targets.filter(|target| !self.has_done(chore, *target)) {
            self.record(RunEvent::Evidence(target, Evidence::Done(chore)));
        }
    }

    /// The probes that follow belong to the stage with this name.
    pub(in crate::plan) fn begin(&self, stage: &'static str) {
        self.observer.borrow_mut().stage(stage);
    }

    /// Like [`ask`](Self::ask), for a probe whose outcome may be known already.
    pub(in crate::plan) async fn ask_once(&self, probe: &Probe) -> Outcome {
        let key = Trial { keep_going: true, ..self.trial(probe) };
        if let Some(outcome) = self.remembered.borrow().get(&key) {
            return outcome.clone();
        }
        let outcome = self.ask(probe).await;
        self.remembered.borrow_mut().insert(key, outcome.clone());
        outcome
    }

    /// How `probe` would be tried first.
    pub(in crate::plan) fn trial(&self, probe: &Probe) -> Trial {
        self.selections.borrow().trial(probe, usize::MAX)
    }

    /// The trial of `mutant` with just these tests, whichever rung its target needs.
    pub(in crate::plan) fn trial_of_tests(&self, mutant: MutantNo, tests: &[TestName]) -> Trial {
        let meets = self.selections.borrow().met_by(tests);
        Trial { tests: tests.to_vec(), meets, ..self.trial(&Probe::single(mutant, Rung::Exact)) }
    }

    /// The tests that are known to depend on `target`, in the suite's order.
    pub(in crate::plan) fn readers(&self, target: TargetNo) -> Vec<TestName> {
        self.selections.borrow().readers(target).to_vec()
    }

    pub(in crate::plan) fn add_readers(&self, target: TargetNo, tests: &[TestName]) {
        self.selections.borrow_mut().add_readers(target, tests.iter().cloned());
    }
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Lets `inquiry` go on until it has ended, or all its parts wait for a wave.
fn advance<T>(mut inquiry: Pin<&mut impl Future<Output = T>>) -> Poll<T> {
    let woken = Arc::new(Woken::default());
    let waker = Waker::from(Arc::clone(&woken));
    loop {
        let answer = inquiry.as_mut().poll(&mut Context::from_waker(&waker));
        if answer.is_ready() || !woken.0.swap(false, Ordering::Relaxed) {
            return answer;
        }
    }
}
