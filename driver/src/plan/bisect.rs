//! Bisection: finds the members of a failing group that cause the failure.
//!
//! The members are mutants or targets. The caller runs the probes, so that many bisections can share
//! one round. It asks for the [`next_trials`](Bisection::next_trials), and reports how each ended.

/// A trial takes the heaviest suspects until it has this share of their weight. The suspect that
/// crosses the mark is included, so a share under a half gives about a half.
const TRIAL_SHARE: f32 = 0.4;

/// Members that failed together, heaviest first. A weight says how likely that member is the cause.
pub(super) struct Suspects<T>(Vec<(T, f32)>);

impl<T: Copy + Ord> Suspects<T> {
    pub(super) fn weighted(mut members: Vec<(T, f32)>) -> Self {
        members.sort_by(|(_, left), (_, right)| right.total_cmp(left));
        Self(members)
    }

    pub(super) fn members(&self) -> impl Iterator<Item = T> {
        self.0.iter().map(|(member, _)| *member)
    }

    /// Whether the members that `fit` hold most of the weight.
    pub(super) fn mostly(&self, fit: impl Fn(T) -> bool) -> bool {
        self.weight_of(fit) > self.weight_of(|_| true) / 2.0
    }

    /// The position that halves the weight of the members `from..to`, of which there are at least two.
    pub(super) fn middle(&self, from: usize, to: usize) -> usize {
        let mut left: f32 = self.0[from..to].iter().map(|(_, weight)| weight / 2.0).sum();
        let is_past_half = |position: &usize| {
            left -= self.0[position - 1].1;
            left <= 0.0
        };
        (from + 1..to).find(is_past_half).unwrap_or(to - 1)
    }

    fn weight_of(&self, fit: impl Fn(T) -> bool) -> f32 {
        self.0.iter().filter(|(member, _)| fit(*member)).map(|(_, weight)| weight).sum()
    }

    /// Takes out the fewest members that hold about half of the weight.
    fn take_likelier_half(&mut self) -> Vec<T> {
        let wanted = self.weight_of(|_| true) * TRIAL_SHARE;
        let (mut count, mut taken) = (0, 0.0);
        while count == 0 || (taken < wanted && count < self.0.len() / 2) {
            taken += self.0[count].1;
            count += 1;
        }
        sorted(self.0.drain(..count).map(|(member, _)| member))
    }
}

fn sorted<T: Ord>(members: impl Iterator<Item = T>) -> Vec<T> {
    let mut members: Vec<_> = members.collect();
    members.sort_unstable();
    members
}

/// Some members to probe together. `C` is whatever else the caller needs to make the probe.
pub(super) struct Trial<T, C> {
    /// The members are in order.
    pub members: Vec<T>,
    pub context: C,
    /// The other suspects of the failing group that the members were taken from.
    rest: Suspects<T>,
}

pub(super) struct Bisection<T, C> {
    /// Groups that may pass or fail.
    untried: Vec<(Vec<T>, C)>,
    /// Groups that are known, or inferred, to hold a cause.
    failing: Vec<(Suspects<T>, C)>,
}

impl<T: Copy + Ord, C: Clone> Bisection<T, C> {
    pub(super) fn new() -> Self {
        Self { untried: Vec::new(), failing: Vec::new() }
    }

    /// Adds members, which are in order, to be tried as a whole.
    pub(super) fn add_untried(&mut self, members: Vec<T>, context: C) {
        self.untried.push((members, context));
    }

    /// Adds a group that failed, and in which few members are expected to be causes. One half is
    /// tried at a time, since a half that passes shows that the other would fail.
    pub(super) fn add_failing(&mut self, suspects: Suspects<T>, context: C) {
        self.failing.push((suspects, context));
    }

    /// Adds a group that failed, and in which many members are expected to be causes. Both halves
    /// are tried at once, which saves a round.
    pub(super) fn add_halves(&mut self, members: &[T], context: C) {
        for half in members.chunks(members.len().div_ceil(2)) {
            self.add_untried(half.to_vec(), context.clone());
        }
    }

    /// Gives up on the failing groups that `is_settled`.
    pub(super) fn abandon(&mut self, is_settled: impl Fn(&Suspects<T>) -> bool) {
        self.failing.retain(|(suspects, _)| !is_settled(suspects));
    }

    /// The trials of the next round, without the members that are no longer `open`. There are none
    /// once every member has been in a trial that passed, or has been tried alone.
    pub(super) fn next_trials(&mut self, open: impl Fn(T) -> bool) -> Vec<Trial<T, C>> {
        let mut trials = Vec::new();
        for (mut suspects, context) in std::mem::take(&mut self.failing) {
            let cause_is_still_open = suspects.mostly(&open);
            suspects.0.retain(|(member, _)| open(*member));
            if cause_is_still_open {
                let members = suspects.take_likelier_half();
                trials.push(Trial { members, context, rest: suspects });
            } else {
                self.add_untried(sorted(suspects.members()), context);
            }
        }
        for (mut members, context) in self.untried.drain(..) {
            members.retain(|member| open(*member));
            if !members.is_empty() {
                trials.push(Trial { members, context, rest: Suspects(Vec::new()) });
            }
        }
        trials
    }

    /// The trial passed, so the cause is among the rest of its group.
    pub(super) fn passed(&mut self, trial: Trial<T, C>) {
        self.add_failing(trial.rest, trial.context);
    }

    /// The trial failed. That explains its group's failure, and leaves the rest of the group untried.
    /// Unless the trial had only one member, the caller adds its members as a failing group.
    pub(super) fn failed(&mut self, trial: Trial<T, C>) {
        self.add_untried(sorted(trial.rest.members()), trial.context);
    }
}
