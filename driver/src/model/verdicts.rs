//! Everything that a run has learnt so far: the sum of its events.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::api::Untested;
use super::bug::Bug;
use super::call::Call;
use super::event::RunEvent;
use super::evidence::Chore;
use super::evidence::Evidence;
use super::index::{FaultNo, MutantIndex, MutantNo, TargetNo};
use super::lookup::{CodeLine, Lookup};
use super::trust::Trust;
use super::verdict::{Kill, Reason, Status, TestName, Verdict};
use crate::mutation::RecordingTarget;

#[derive(Clone)]
pub(crate) struct Verdicts<'a> {
    pub index: &'a MutantIndex,
    /// One verdict for each mutant, by its number.
    verdicts: Vec<Verdict>,
    kills: BTreeMap<MutantNo, Kill>,
    doubted: BTreeMap<MutantNo, Kill>,
    /// The evidence that each target's kills need, by the target's number.
    required: Vec<Trust>,
    readers: BTreeMap<TargetNo, Vec<TestName>>,
    missed: BTreeMap<MutantNo, Vec<TestName>>,
    errors: BTreeMap<MutantNo, Arc<str>>,
    kills_of_fault: Vec<u32>,
    /// For each mutant, the probes of named tests that passed with it.
    passes: FxHashMap<MutantNo, Vec<Arc<Pass>>>,
    /// The user's files by their paths, as they were during the run.
    pub code: BTreeMap<Arc<str>, String>,
    /// Whether one kill settles the other mutants of its fault.
    covers: bool,
    pub unreached: BTreeSet<(TargetNo, Option<u32>)>,
    pub evidence: BTreeSet<(TargetNo, Evidence)>,
    pub remarks: Vec<String>,
    /// How many responses the tests get that could not be captured, or not be changed.
    pub left_out: usize,
    /// What the API's specification has, and no test meets.
    pub untested: Vec<Untested>,
    /// The recording and the number of each exchange that an API returns to its tests.
    of_api: BTreeSet<(TargetNo, u32)>,
    pub probes: u64,
    pub audited: u64,
    pub audit_misses: u64,
    pub finished: bool,
    /// The tests that the command ran. The first release did not record them.
    pub tests: BTreeSet<TestName>,
    pub is_rechecked: bool,
    /// How often an answer has been taken back, or has come to be doubted.
    pub revision: u64,
}

struct Pass {
    tests: Vec<TestName>,
    is_pool: bool,
}

impl<'a> Verdicts<'a> {
    pub(crate) fn new(index: &'a MutantIndex) -> Self {
        Self {
            index,
            verdicts: vec![Verdict::Open; index.mutants().len()],
            kills: BTreeMap::new(),
            doubted: BTreeMap::new(),
            required: vec![Trust::default(); index.targets().len()],
            readers: BTreeMap::new(),
            missed: BTreeMap::new(),
            errors: BTreeMap::new(),
            kills_of_fault: vec![0; index.faults().len()],
            passes: FxHashMap::default(),
            code: BTreeMap::new(),
            covers: index.covers(),
            unreached: BTreeSet::new(),
            evidence: BTreeSet::new(),
            remarks: Vec::new(),
            left_out: 0,
            untested: Vec::new(),
            of_api: BTreeSet::new(),
            probes: 0,
            audited: 0,
            audit_misses: 0,
            finished: false,
            tests: BTreeSet::new(),
            is_rechecked: false,
            revision: 0,
        }
    }

    pub(crate) fn apply(&mut self, event: &RunEvent) {
        self.revision += u64::from(matches!(
            event,
            RunEvent::Reopened { .. }
                | RunEvent::MissesForgotten { .. }
                | RunEvent::Required { .. }
        ));
        match event {
            RunEvent::MissesForgotten { target } => {
                self.forget_misses(*target);
                self.evidence.retain(|(own, evidence)| own != target || !evidence.is_miss());
            }
            RunEvent::Survived { mutants, pooled } => {
                self.set_all(mutants, Verdict::Survived { pooled: *pooled });
            }
            RunEvent::Killed { mutant, kill } => self.set_kill(*mutant, kill.clone()),
            RunEvent::Reopened { mutant } => self.set(*mutant, Verdict::Open),
            RunEvent::NeverRun { mutants } => self.set_all(mutants, Verdict::Unreached),
            RunEvent::Unviable { mutant } => self.set(*mutant, Verdict::Unviable),
            RunEvent::Readers { target, tests } => {
                self.readers.insert(*target, tests.clone());
            }
            RunEvent::Missed { mutant, tests } => {
                self.missed.insert(*mutant, tests.clone());
            }
            RunEvent::Passed { mutants, tests } => {
                let pass = Arc::new(Pass { tests: tests.clone(), is_pool: mutants.len() > 1 });
                for mutant in mutants {
                    self.passes.entry(*mutant).or_default().push(Arc::clone(&pass));
                }
            }
            RunEvent::Code { file, text } => {
                self.code.insert(file.clone(), text.clone());
            }
            RunEvent::Error { mutants, why } => {
                self.set_all(mutants, Verdict::Error);
                let why = Arc::<str>::from(why.as_str());
                self.errors.extend(mutants.iter().map(|mutant| (*mutant, Arc::clone(&why))));
            }
            RunEvent::Unreached { target, exchange } => self.set_unreached(*target, *exchange),
            RunEvent::NoLongerUnused { target, exchange } => {
                self.unreached.remove(&(*target, *exchange));
            }
            RunEvent::Evidence(target, evidence) => {
                // A new trace takes the place of the old one.
                if let Evidence::Lookups(_) = evidence {
                    let first = (*target, Evidence::Lookups(Vec::new()));
                    let of_target = self.evidence.range(first..).take_while(|it| it.0 == *target);
                    let is_old = |it: &&(_, _)| {
                        matches!(
                            it.1,
                            Evidence::Lookups(_) | Evidence::Unread(_) | Evidence::Calls(_)
                        )
                    };
                    for old in Vec::from_iter(of_target.filter(is_old).cloned()) {
                        self.evidence.remove(&old);
                    }
                }
                if let Evidence::OfApi(exchanges) = evidence {
                    self.of_api.extend(exchanges.iter().map(|exchange| (*target, *exchange)));
                }
                self.evidence.insert((*target, evidence.clone()));
            }
            RunEvent::Retracted(target, evidence) => {
                self.evidence.remove(&(*target, evidence.clone()));
            }
            RunEvent::LeftOut(count) => self.left_out = *count,
            RunEvent::Untested(all) => self.untested = all.clone(),
            RunEvent::Tests(tests) => self.tests = tests.iter().cloned().collect(),
            RunEvent::Rechecked => self.is_rechecked = true,
            RunEvent::Required { target, trust } => self.require(*target, *trust),
            RunEvent::Spent { .. } => {}
            RunEvent::Remark(text) => {
                if !self.remarks.contains(text) {
                    self.remarks.push(text.clone());
                }
            }
            RunEvent::Probes(count) => self.probes += count,
            RunEvent::Audit { sampled, missed } => {
                self.audited += sampled;
                self.audit_misses += missed;
            }
            RunEvent::Finished => self.finished = true,
        }
    }

    /// The same without any survival, so that a planner asks again about all that was missed.
    pub(crate) fn without_passes(&self) -> Self {
        let mut open = self.clone();
        self.index.targets().for_each(|target| open.forget_misses(target));
        open.evidence.retain(|(_, evidence)| !evidence.is_miss());
        open
    }

    fn forget_misses(&mut self, target: TargetNo) {
        for mutant in self.index.mutants_of(target) {
            self.passes.remove(&mutant);
            if let Verdict::Survived { .. } = self.verdict(mutant) {
                self.set(mutant, Verdict::Open);
            }
        }
    }

    /// Replaces a mutant's verdict, and forgets the details of its last one.
    fn set(&mut self, mutant: MutantNo, verdict: Verdict) {
        match std::mem::replace(&mut self.verdicts[mutant.index()], verdict) {
            Verdict::Killed => {
                self.kills.remove(&mutant);
                self.missed.remove(&mutant);
                self.kills_of_fault[self.index.fault_of(mutant).index()] -= 1;
            }
            Verdict::Doubted => {
                self.doubted.remove(&mutant);
            }
            Verdict::Error => {
                self.errors.remove(&mutant);
            }
            _ => {}
        }
    }

    fn set_all(&mut self, mutants: &[MutantNo], verdict: Verdict) {
        for mutant in mutants {
            self.set(*mutant, verdict);
        }
    }

    /// A kill counts only if its evidence meets what its target requires.
    fn set_kill(&mut self, mutant: MutantNo, kill: Kill) {
        if kill.trust.meets(self.required(self.index.target_of(mutant))) {
            self.set(mutant, Verdict::Killed);
            self.kills.insert(mutant, kill);
            self.kills_of_fault[self.index.fault_of(mutant).index()] += 1;
        } else {
            self.set(mutant, Verdict::Doubted);
            self.doubted.insert(mutant, kill);
        }
    }

    /// Raises what the target's kills need, and doubts those that fall short of it.
    fn require(&mut self, target: TargetNo, trust: Trust) {
        let required = self.required(target).raised_to(trust);
        self.required[target.index()] = required;
        for mutant in self.index.mutants_of(target) {
            if self.verdict(mutant) == Verdict::Killed && !self.kills[&mutant].trust.meets(required)
            {
                self.set_kill(mutant, self.kills[&mutant].clone());
            }
        }
    }

    fn set_unreached(&mut self, target: TargetNo, exchange: Option<u32>) {
        self.unreached.insert((target, exchange));
        let mutants: Vec<_> = match exchange {
            Some(exchange) => self.index.mutants_of_exchange(target, exchange).collect(),
            None => self.index.mutants_of(target).collect(),
        };
        self.set_all(&mutants, Verdict::Unreached);
    }

    pub(crate) fn verdict(&self, mutant: MutantNo) -> Verdict {
        self.verdicts[mutant.index()]
    }

    pub(crate) fn status(&self, mutant: MutantNo) -> Status {
        let is_covered = || self.covers && self.is_caught(self.index.fault_of(mutant));
        match self.verdict(mutant) {
            // Once its fault is caught, a pooled survivor is no longer worth confirming.
            Verdict::Open | Verdict::Doubted | Verdict::Survived { pooled: true }
                if is_covered() =>
            {
                Status::Covered
            }
            Verdict::Open | Verdict::Doubted => Status::Pending,
            Verdict::Survived { .. } => Status::Survived,
            Verdict::Killed if self.kills[&mutant].reason == Reason::Timeout => Status::Timeout,
            Verdict::Killed => Status::Killed,
            Verdict::Unreached => Status::Unreached,
            Verdict::Unviable => Status::Unviable,
            Verdict::Error => Status::Error,
        }
    }

    /// The mutants that reports list and count. If the run has any error, they include one.
    pub(crate) fn listed(&self) -> impl Iterator<Item = MutantNo> {
        self.index.mutants().filter(|mutant| self.is_listed(*mutant))
    }

    pub(crate) fn is_listed(&self, mutant: MutantNo) -> bool {
        let is_asked_for =
            |mutant: &MutantNo| self.index.rules.is_listed(self.index.mutant(*mutant).operator);
        is_asked_for(&mutant)
            || (self.verdict(mutant) == Verdict::Error && !self.errors.keys().any(is_asked_for))
    }

    /// Whether the mutant still needs its first verdict. A doubted kill has had one, so it is not
    /// pending in this sense, although its status is.
    pub(crate) fn is_pending(&self, mutant: MutantNo) -> bool {
        self.verdict(mutant) == Verdict::Open && self.status(mutant) == Status::Pending
    }

    /// Whether the mutant survived, and only ever beside other mutants.
    pub(crate) fn is_pooled(&self, mutant: MutantNo) -> bool {
        self.verdict(mutant) == Verdict::Survived { pooled: true }
            && self.status(mutant) == Status::Survived
    }

    pub(crate) fn is_caught(&self, fault: FaultNo) -> bool {
        self.kills_of_fault[fault.index()] > 0
    }

    /// The kills that count.
    pub(crate) fn kills(&self) -> &BTreeMap<MutantNo, Kill> {
        &self.kills
    }

    pub(crate) fn kills_in(&self, target: TargetNo) -> impl Iterator<Item = (&MutantNo, &Kill)> {
        let first = self.index.mutants_of(target).next();
        let from_first = first.into_iter().flat_map(|first| self.kills.range(first..));
        from_first.take_while(move |(mutant, _)| self.index.target_of(**mutant) == target)
    }

    /// The kills whose evidence is weaker than their target requires.
    pub(crate) fn doubted(&self) -> &BTreeMap<MutantNo, Kill> {
        &self.doubted
    }

    pub(crate) fn kill_or_doubted(&self, mutant: MutantNo) -> Option<&Kill> {
        self.kills.get(&mutant).or_else(|| self.doubted.get(&mutant))
    }

    /// The evidence that a kill in `target` needs.
    pub(crate) fn required(&self, target: TargetNo) -> Trust {
        self.required[target.index()]
    }

    /// The tests that read the mutant and passed, if the kill matrix has them.
    pub(crate) fn missed_by(&self, mutant: MutantNo) -> Option<&[TestName]> {
        let tests = match self.status(mutant) {
            Status::Survived => self.readers.get(&self.index.target_of(mutant)),
            _ => self.missed.get(&mutant),
        };
        tests.map(Vec::as_slice)
    }

    /// Whether `test` is known to pass with the mutant, if `alone` then with no other beside it.
    /// Without a test, whether all do.
    pub(crate) fn passes_with(
        &self,
        mutant: MutantNo,
        test: Option<&TestName>,
        alone: bool,
    ) -> bool {
        let mut passes = self.passes.get(&mutant).into_iter().flatten();
        matches!(self.verdict(mutant), Verdict::Survived { pooled } if !(pooled && alone))
            || test.is_some_and(|test| {
                passes.any(|pass| !(pass.is_pool && alone) && pass.tests.contains(test))
            })
    }

    /// The tests that read each recording.
    pub(crate) fn readers(&self) -> FxHashMap<TargetNo, &[TestName]> {
        let readers = self.evidence.iter().filter_map(|(target, evidence)| match evidence {
            Evidence::Readers(tests) => Some((*target, tests.as_slice())),
            _ => None,
        });
        readers.collect()
    }

    /// What the client reads of each recording. There is nothing unless the latest trace succeeded.
    pub(crate) fn lookups(&self) -> impl Iterator<Item = (TargetNo, &Lookup)> {
        let lists = self.evidence.iter().filter_map(|(target, evidence)| match evidence {
            Evidence::Lookups(lookups) => Some(lookups.iter().map(|lookup| (*target, lookup))),
            _ => None,
        });
        lists.flatten().filter(|(_, lookup)| self.code.contains_key(&lookup.at.file))
    }

    pub(crate) fn lookups_in(&self, recording: &RecordingTarget) -> &[Lookup] {
        let is_it = |target: &TargetNo| std::ptr::eq(self.index.recording(*target), recording);
        let Some(target) = self.index.recordings().find(is_it) else { return &[] };
        match self.evidence.range((target, Evidence::Lookups(Vec::new()))..).next() {
            Some((own, Evidence::Lookups(lookups))) if *own == target => lookups,
            _ => &[],
        }
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = (TargetNo, &Call)> {
        let lists = self.evidence.iter().filter_map(|(target, evidence)| match evidence {
            Evidence::Calls(calls) => Some(calls.iter().map(|call| (*target, call))),
            _ => None,
        });
        lists.flatten()
    }

    /// The recording and the number of each exchange that an API returns to its tests.
    pub(crate) fn of_api(&self) -> &BTreeSet<(TargetNo, u32)> {
        &self.of_api
    }

    pub(crate) fn is_of_api(&self, target: TargetNo, place: u32) -> bool {
        let exchange = self.index.target(target).places()[place as usize].exchange;
        self.of_api.contains(&(target, exchange))
    }

    /// Whether `exchange` is the last that the API returns to a test, and not to a fixture that tests share.
    pub(crate) fn ends_a_test(&self, target: TargetNo, exchange: u32) -> bool {
        let owner = self.index.recording(target).recording().owner();
        self.of_api.range(..=(target, u32::MAX)).next_back() == Some(&(target, exchange))
            && owner.is_none_or(|owner| self.tests.contains(&*owner.name))
    }

    pub(crate) fn bugs(&self) -> impl Iterator<Item = (TargetNo, &Bug)> {
        self.evidence.iter().filter_map(|(target, evidence)| match evidence {
            Evidence::Bug(bug) => Some((*target, &**bug)),
            _ => None,
        })
    }

    /// Whether the search for bugs in the client was begun, and has not ended.
    pub(crate) fn is_bug_search_open(&self) -> bool {
        self.evidence.iter().any(|(target, evidence)| {
            *evidence == Evidence::Done(Chore::ChoosingLegalResponses)
                && !self.evidence.contains(&(*target, Evidence::Done(Chore::ServingLegalResponses)))
        })
    }

    /// Whether the tests passed under the tracer, whatever it saw.
    pub(crate) fn was_traced(&self) -> bool {
        self.evidence.iter().any(|(_, evidence)| matches!(evidence, Evidence::Lookups(_)))
    }

    /// The played exchanges whose bodies nobody was seen to read, and that the tests may yet depend on.
    pub(crate) fn unseen(&self) -> BTreeSet<(TargetNo, u32)> {
        let (mut unseen, mut unneeded) = (BTreeSet::new(), BTreeSet::new());
        for (target, evidence) in &self.evidence {
            match evidence {
                Evidence::Unread(all) => unseen.extend(all.iter().map(|one| (*target, *one))),
                Evidence::Unneeded(all) => unneeded.extend(all.iter().map(|one| (*target, *one))),
                _ => {}
            }
        }
        unseen.retain(|&(target, exchange)| {
            self.index.scope.includes(target)
                && !unneeded.contains(&(target, exchange))
                && !self.unreached.contains(&(target, Some(exchange)))
        });
        unseen
    }

    pub(crate) fn text_of(&self, at: &CodeLine) -> &str {
        let lines = self.code.get(&at.file).map(|text| text.trim_start_matches('\u{FEFF}').lines());
        lines.and_then(|mut lines| lines.nth(at.line.checked_sub(1)? as usize)).unwrap_or_default()
    }

    /// Why the mutant has the status `error`.
    pub(crate) fn error(&self, mutant: MutantNo) -> Option<&str> {
        self.errors.get(&mutant).map(|why| &**why)
    }

    pub(crate) fn with_status(
        &self,
        target: TargetNo,
        status: Status,
    ) -> impl Iterator<Item = MutantNo> {
        self.index.mutants_of(target).filter(move |mutant| self.status(*mutant) == status)
    }

    pub(crate) fn has_any(&self, target: TargetNo, status: Status) -> bool {
        self.with_status(target, status).next().is_some()
    }
}
