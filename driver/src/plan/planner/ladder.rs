//! Answers a probe on the cheapest rung of the trust ladder whose result can be believed.
//!
//! A mutant can stay behind in a shared client or a mock, and fail a later test. So a failure counts
//! only with one of these as evidence that it is the probe's own:
//!
//! - Its message compares the recorded value with the new one.
//! - The same tests pass with the control right afterwards, in the same process.
//! - The process was the probe's own, and the same tests pass with the control in another.
//! - The failure repeats, and the control passes, in [alternating](Company::Alternating) company.
//!
//! A mutant can also stay behind in a service, where a later control may clean it up. There a failure that
//! doesn't name its change must happen alone: after a reset, or right [after](Company::AfterControl) its control.

use futures_util::future::join;

use super::Planner;
use super::selection::{Selections, Sharing};
use crate::model::{Reason, Rung, TestName, Verdict};
use crate::plan::clues::{Clue, Message};
use crate::plan::probe::{Change, Outcome, Probe, Tests};
use crate::plan::suite::Leftovers;
use crate::plan::waves::{Company, PATIENT, Ran, Trial};
use crate::plan::worker::StepResult;

/// How often the exact command is run before a probe without evidence is given up as an error.
const EXACT_TRIES: usize = 3;
/// The messages of a failure are searched for the values of at most this many mutants.
const MOST_SEARCHED: usize = 256;

/// A limit on a step's trials that none reaches. Any limit keeps a trial from running in turn.
const ONE_STEP: usize = usize::MAX - 1;

/// What to do about a trial that has left its probe in doubt.
#[derive(Clone, Copy, Debug)]
enum Remedy {
    /// Another trial may be to blame, so this one gets a second chance.
    Retry,
    /// The probe shares its step with at most this many trials.
    LessCompany(usize),
    /// All probes of the same targets share no more than this.
    LessSharing(Sharing),
    LeaveWarmProcess,
    MoreTests,
    ExactCommand,
}

/// A remedy, with its reason for the debug log.
type Doubt = (Remedy, &'static str);

impl Planner<'_, '_> {
    /// Answers `probe`. In a flaky suite, a failure is repeated until it counts or ends otherwise.
    pub(in crate::plan) async fn ask(&self, probe: &Probe) -> Outcome {
        let (mut outcome, mut repeats) = (self.descend(probe).await, 1);
        while outcome.has_failed() && repeats < self.repeats.get() {
            (outcome, repeats) = (self.descend(probe).await, repeats + 1);
        }
        self.unrecorded_probes.update(|count| count + u64::from(repeats));
        match &mut outcome {
            Outcome::Failed(failure) => failure.trust.repeats = repeats,
            // Tests that have broken may fail before they open anything, which no mutant has caused.
            Outcome::Error(_) => self.check_unmutated().await,
            Outcome::Passed(_) => {}
        }
        outcome
    }

    /// Runs `tests` with `change`, and gives what happened without judging it. That is for learning
    /// about the tests, never for a verdict.
    pub(in crate::plan) async fn observe(&self, change: Change, tests: &[TestName]) -> StepResult {
        let mut most = if change == Change::Nothing { 1 } else { ONE_STEP };
        let probe = Probe { rung: Rung::Shared, ..Probe::named(change, tests) };
        loop {
            let trial = self.selections.borrow().trial(&probe, most);
            let tests = self.suite.in_order(tests.iter().cloned());
            let trial =
                Trial { rung: trial.rung.min(Rung::Fresh), patience: PATIENT, tests, ..trial };
            let count = trial.tests.len();
            let Ran { result, sharers, .. } =
                self.waves.run(Trial { keep_going: true, ..trial }).await;
            if sharers == 1 || (result.outside.is_none() && result.tests.len() == count) {
                return result;
            }
            most = fewer_than(sharers);
        }
    }

    async fn descend(&self, probe: &Probe) -> Outcome {
        let (mut most, mut has_retried) = (usize::MAX, false);
        loop {
            let trial = self.selections.borrow().trial(probe, most);
            let (remedy, why) = match trial.rung {
                Rung::Exact => return self.ask_exact(probe).await,
                _ => match self.judge(probe, &trial).await {
                    Ok(outcome) => return outcome,
                    Err(doubt) => doubt,
                },
            };
            tracing::debug!(
                path = ?trial.targets.first().map(|target| self.index.target(*target).path()),
                mutants = probe.mutants().len(),
                test = %trial.tests[0],
                rung = ?trial.rung,
                ?remedy,
                "a probe goes down the ladder: {why}"
            );
            match remedy {
                // A warm process in which a control has failed is replaced.
                Remedy::Retry | Remedy::LeaveWarmProcess if !has_retried => has_retried = true,
                Remedy::Retry => most = ONE_STEP,
                Remedy::LessCompany(less) => most = less,
                Remedy::LessSharing(sharing) => {
                    self.limit_sharing(&trial, sharing);
                    most = if sharing == Sharing::Never { 1 } else { most.min(ONE_STEP) };
                }
                Remedy::LeaveWarmProcess if !trial.targets.is_empty() => {
                    let mut selections = self.selections.borrow_mut();
                    trial.targets.iter().for_each(|one| selections.of(*one).can_stay_warm = false);
                }
                Remedy::MoreTests if self.widen(&trial, why) => {}
                _ => return self.ask_exact(probe).await,
            }
        }
    }

    /// Runs `trial`, and whatever else it takes to believe its result.
    async fn judge(&self, probe: &Probe, trial: &Trial) -> Result<Outcome, Doubt> {
        // Slow tests run alone, and so their first failure needs a control. It would cost a wave later.
        let are_slow = self.selections.borrow().are_slow(&trial.tests);
        let early_control = async {
            if are_slow && trial.rung != Rung::Warm && !trial.targets.is_empty() {
                _ = self.pass_control(trial).await;
            }
        };
        let (ran, ()) = join(self.waves.run(trial.clone()), early_control).await;
        let (result, is_alone) = (&ran.result, is_alone(trial, &ran));
        let outcome = Outcome::of(trial, &ran);
        let less = |why| match trial.company {
            _ if is_alone && trial.rung == Rung::Warm => (Remedy::LeaveWarmProcess, why),
            _ if is_alone => (Remedy::ExactCommand, why),
            Company::InTurn { .. } => (Remedy::LessCompany(1), why),
            _ => (Remedy::LessCompany(fewer_than(ran.sharers)), why),
        };
        if result.error.is_some() {
            return Err(less("interception failed, or the warm process did"));
        } else if is_alone && trial.rung == Rung::Warm && result.has_timed_out() {
            return Err(less("an earlier step may have made the warm process hang"));
        } else if !is_alone && (result.outside.is_some() || result.target_writes > 0) {
            return Err(less(
                "the shared process failed outside its tests, or wrote to a recording",
            ));
        } else if !outcome.has_failed() && result.tests.len() < trial.tests.len() {
            return Err(less("a test did not run"));
        } else if trial.company != Company::NONE && result.has_timed_out() && !probe.is_pool() {
            return Err((Remedy::LessCompany(1), "the shared process ran out of time"));
        }

        let is_unserved = !result.unserved.is_empty()
            && (!trial.keep_going || result.unserved.len() == trial.targets.len());
        // A test that is asked about a recording which it never reads has nothing to be served.
        let is_unserved = is_unserved && (outcome.has_failed() || self.may_read(probe, trial));
        if is_unserved || (!outcome.has_failed() && self.skips_more(&outcome)) {
            let why = "the tests were skipped, or did not get the change";
            match trial.company {
                Company::InTurn { .. } if is_unserved => {
                    return Err((Remedy::LessSharing(Sharing::AtOnce), why));
                }
                _ if !is_alone => return Err((Remedy::LessCompany(1), why)),
                // More tests would not make this one reach the line that has the wrong value.
                _ if trial.change.needs_tracer() && !outcome.has_failed() => return Ok(outcome),
                _ => self.pass_control(trial).await?,
            }
            // A captured response may depend on what earlier tests have left in their server.
            let is_captured = |target: &_| self.index.target(*target).as_captured().is_some();
            let must_arrive = probe.tests == Tests::Selected
                || (!probe.mutants().is_empty() && trial.targets.iter().all(is_captured));
            if is_unserved && (outcome.has_failed() || must_arrive) {
                return Err((Remedy::ExactCommand, why));
            }
        }
        if ran.control.as_ref().is_some_and(|control| !self.is_clean(trial, control)) {
            let remedy = match ran.follows_trouble {
                true => Remedy::Retry,
                false => Remedy::LessSharing(Sharing::AtOnce),
            };
            return Err((remedy, "the tests don't pass again in the same process"));
        }
        self.note_passes(trial, &ran);
        match outcome {
            Outcome::Failed(_) if trial.targets.is_empty() => Ok(outcome),
            Outcome::Failed(_) => self.believe(probe, trial, ran, outcome).await,
            _ => Ok(outcome),
        }
    }

    /// Gives the `failed` outcome once there is evidence that the probe's own change caused it.
    async fn believe(
        &self,
        probe: &Probe,
        trial: &Trial,
        ran: Ran,
        mut failed: Outcome,
    ) -> Result<Outcome, Doubt> {
        let Outcome::Failed(failure) = &mut failed else { unreachable!("the trial has failed") };
        failure.is_followed_by_pass = ran.control.is_some();
        let leftovers = self.suite.leftovers;
        // A pool's failure only has the pool split. That is wasted if the tests always fail.
        let is_known = |test| self.selections.borrow().have_passed.contains(test);
        if (probe.is_pool() && failure.tests.iter().all(is_known))
            || self.is_named(
                trial,
                &ran.result,
                if probe.is_pool() { Clue::Mention } else { Clue::Certain },
            )
            || (ran.control.is_some() && !probe.is_repeated && leftovers != Leftovers::InService)
        {
            return Ok(failed);
        }

        // A hang has had its extra time once. Tests that have failed slowly need theirs again.
        let patience = if ran.result.has_timed_out() { 1 } else { trial.patience };
        if leftovers == Leftovers::InService {
            return self.repeat_after_control(&Trial { patience, ..trial.clone() }).await;
        } else if leftovers == Leftovers::UntilReset && !is_alone(trial, &ran) {
            return Err((Remedy::LessCompany(1), "another trial may have changed the service"));
        }
        if is_alone(trial, &ran) && trial.rung != Rung::Warm {
            self.pass_control(trial).await?;
            if !probe.is_repeated && !self.may_be_slow(probe, &ran.result) {
                return Ok(failed);
            }
            let again = Trial { company: Company::NONE, patience, ..trial.clone() };
            let second = self.waves.run(again.clone()).await;
            return match Outcome::of(&again, &second) {
                repeated @ Outcome::Failed(_) => Ok(repeated),
                _ if failure.reason == Reason::Timeout => Err((Remedy::ExactCommand, "a hang")),
                _ => {
                    self.suspect_flakiness("a test failed with a change, and then passed with it");
                    Err((Remedy::LessCompany(1), "the failure did not repeat"))
                }
            };
        }

        let company = match trial.company {
            Company::NONE => Company::NONE,
            _ => Company::Alternating,
        };
        let again = Trial { company, patience, ..trial.clone() };
        let mut second = self.waves.run(again.clone()).await;
        if company == Company::NONE {
            second.control = Some(self.waves.run(trial.control()).await.result);
        }
        let is_repeated = matches!(Outcome::of(&again, &second), Outcome::Failed(repeated)
            if repeated.tests.first() == failure.tests.first());
        if is_repeated && second.control.is_some_and(|control| self.is_clean(trial, &control)) {
            Ok(failed)
        } else if company == Company::NONE {
            Err((Remedy::LeaveWarmProcess, "the tests don't pass again in the warm process"))
        } else {
            let why = "the tests don't fail with their own change alone";
            Err((Remedy::LessSharing(Sharing::Never), why))
        }
    }

    /// The outcome of `trial` with a service that no earlier change has left anything in.
    async fn repeat_after_control(&self, trial: &Trial) -> Result<Outcome, Doubt> {
        let again = Trial { company: Company::AfterControl, ..trial.clone() };
        let ran = self.waves.run(again.clone()).await;
        if !ran.control.as_ref().is_some_and(|control| self.is_clean(trial, control)) {
            let has_passed = |test| self.selections.borrow().have_passed.contains(test);
            if trial.tests.iter().all(has_passed) {
                self.check_unmutated().await;
            }
            return Err(without_control(trial));
        }
        self.note_passes(trial, &ran);
        let (outcome, result) = (Outcome::of(&again, &ran), &ran.result);
        let is_served = trial.targets.iter().any(|target| !result.unserved.contains(target));
        let is_whole = outcome.has_failed() || result.passed_all(&trial.tests);
        match is_served && is_whole && !self.skips_more(&outcome) {
            true => Ok(outcome),
            false => Err((Remedy::ExactCommand, "the tests did not get the change again")),
        }
    }

    /// Whether the exact command may have failed because of what another change has left in a service.
    fn may_have_met_leftovers(&self, probe: &Probe, trial: &Trial, result: &StepResult) -> bool {
        let is_killed = |mutant: &_| self.verdicts().verdict(*mutant) == Verdict::Killed;
        self.suite.leftovers == Leftovers::InService
            && !(probe.is_pool() || probe.change.is_control() || trial.targets.is_empty())
            && !probe.mutants().iter().any(is_killed)
            && result.failures().next().is_some()
            && !self.is_named(trial, result, Clue::Certain)
    }

    /// Whether the message of each failed test has at least this clue to the trial's change.
    fn is_named(&self, trial: &Trial, result: &StepResult, least: Clue) -> bool {
        let index = self.index;
        let mutants: Vec<_> = match &trial.change {
            Change::OtherValues(_) => {
                let changed = trial.meets.iter().filter(|target| trial.targets.contains(target));
                let numbered = changed.flat_map(|target| {
                    let values = index.recording(*target).other_values();
                    values.filter_map(|value| index.number_of(*target, value))
                });
                numbered.take(MOST_SEARCHED).collect()
            }
            change => change.mutants().iter().copied().take(MOST_SEARCHED).collect(),
        };
        result.failures().filter_map(|test| test.failure()).all(|failure| {
            let message = Message::of_failure(&failure.message, failure.reason);
            mutants.iter().any(|mutant| message.clue(index, *mutant) >= least)
        })
    }

    /// A derived time limit can be missed on a busy machine, so a timeout that would be taken as a
    /// fact must happen twice, once with more time.
    fn may_be_slow(&self, probe: &Probe, result: &StepResult) -> bool {
        result.has_timed_out() && !probe.is_pool() && !self.suite.has_fixed_timeout
    }

    /// Whether the tests passed with their `control` just as they do in the whole suite.
    fn is_clean(&self, trial: &Trial, control: &StepResult) -> bool {
        // The control of a source file may be a build with every switch off, which opens nothing.
        let is_served = |target| {
            !control.unserved.contains(target) || self.index.target(*target).as_source().is_some()
        };
        control.passed_all(&trial.tests)
            && control.skipped().all(|test| self.suite.skipped.contains(test))
            && trial.targets.iter().any(is_served)
    }

    /// Makes sure that the trial's tests pass by themselves with the control. That is tried only once.
    async fn pass_control(&self, trial: &Trial) -> Result<(), Doubt> {
        let control = Trial { company: Company::NONE, patience: PATIENT, ..trial.control() };
        if !self.clean_controls.borrow().contains(&control) {
            let ran = self.waves.run(control.clone()).await;
            if !self.is_clean(trial, &ran.result) {
                return Err(without_control(trial));
            }
            self.note_passes(&control, &ran);
            self.clean_controls.borrow_mut().insert(control);
        }
        Ok(())
    }

    /// Asks the user's own command.
    async fn ask_exact(&self, probe: &Probe) -> Outcome {
        if let [target] = probe.change.targets(self.index)[..]
            && !matches!(probe.change, Change::Control(_))
            && let Err(why) = self.check_control(target).await
        {
            return Outcome::Error(why);
        }
        self.run_exact(probe).await
    }

    pub(super) async fn run_exact(&self, probe: &Probe) -> Outcome {
        let trial = Selections::exact_trial(probe, probe.change.targets(self.index));
        let mut tries = 0;
        loop {
            tries += 1;
            let mut ran = self.waves.run(trial.clone()).await;
            if self.may_be_slow(probe, &ran.result) {
                ran = self.waves.run(Trial { patience: 1, ..trial.clone() }).await;
            }
            if self.may_have_met_leftovers(probe, &trial, &ran.result) {
                ran =
                    self.waves.run(Trial { company: Company::AfterControl, ..trial.clone() }).await;
                if ran.control.as_ref().is_some_and(|it| it.failures().next().is_some()) {
                    return Outcome::Error("the tests also failed without the change".to_owned());
                }
            }
            let outcome = match Outcome::of(&trial, &ran) {
                Outcome::Failed(_)
                    if !probe.mutants().is_empty() && ran.result.served_opens == 0 =>
                {
                    Outcome::Error(
                        "the tests failed before they opened the changed file".to_owned(),
                    )
                }
                outcome => outcome,
            };
            if outcome.has_passed() {
                let mut selections = self.selections.borrow_mut();
                trial.targets.iter().for_each(|one| selections.of(*one).tolerates_bytes = true);
            }
            if tries == EXACT_TRIES || !matches!(outcome, Outcome::Error(_)) {
                return outcome;
            }
        }
    }

    fn note_passes(&self, trial: &Trial, Ran { result, control, .. }: &Ran) {
        let mut selections = self.selections.borrow_mut();
        selections.have_passed.extend(result.passed().cloned());
        if let Some(control) = control.as_ref().filter(|control| self.is_clean(trial, control)) {
            selections.have_passed.extend(control.passed().cloned());
            selections.have_passed_again.extend(control.passed().cloned());
        }
        if let [target] = trial.targets[..]
            && selections.readers(target) == trial.tests
            && [result].into_iter().chain(control).any(|result| self.is_clean(trial, result))
        {
            selections.of(target).tolerates_bytes = true;
        }
    }

    fn may_read(&self, probe: &Probe, trial: &Trial) -> bool {
        probe.tests == Tests::Selected || trial.targets.iter().any(|one| trial.meets.contains(one))
    }

    /// Gives the targets that the trial's tests read more tests, and says whether that was possible.
    /// A target that has none left to get is judged by the exact command from now on.
    fn widen(&self, trial: &Trial, why: &'static str) -> bool {
        let is_read = |target: &&_| trial.targets.len() == 1 || trial.meets.contains(target);
        let mut has_widened = false;
        for &target in trial.targets.iter().filter(is_read) {
            let mut selections = self.selections.borrow_mut();
            if selections.widen(target, &trial.tests) {
                has_widened = true;
            } else if trial.targets.len() == 1 {
                selections.of(target).least_rung = Rung::Exact;
                self.without_selection.borrow_mut().insert(target, why);
            }
        }
        has_widened
    }
}

/// The doubt about a trial whose tests don't pass with their control.
fn without_control(trial: &Trial) -> Doubt {
    let remedy =
        if trial.rung == Rung::Warm { Remedy::LeaveWarmProcess } else { Remedy::MoreTests };
    (remedy, "they do not pass by themselves, or do not open the target")
}

fn is_alone(trial: &Trial, ran: &Ran) -> bool {
    ran.sharers == 1 && matches!(trial.company, Company::AtOnce(_))
}

/// About a quarter of `sharers`. It is a power of two, so that trials from steps of like size can share again.
fn fewer_than(sharers: usize) -> usize {
    (sharers.next_power_of_two() / 4).max(1)
}
