//! A pool on its way through the sieve, and how it is split once it has failed.

use rustc_hash::FxHashMap;

use crate::model::{MutantIndex, MutantNo, TestName};
use crate::plan::clues::{Clue, Message};
use crate::plan::probe::Outcome;

/// A pool is split until each part is expected to hold at most this many catches.
const MOST_EXPECTED: f32 = 0.7;
/// The members that a message mentions are, together, this many times as likely as all the others.
const ODDS_OF_A_MENTION: f32 = 8.0;

#[derive(Clone, Copy)]
pub(super) struct Member {
    pub mutant: MutantNo,
    /// The chance that the member caused its pool's last failure.
    pub suspicion: f32,
}

#[derive(Default)]
pub(super) struct Pool {
    pub members: Vec<Member>,
    /// How many causes the members are expected to hold beside that of their next failure.
    more_causes: f32,
    /// The first test that the members have last failed.
    pub failed_test: Option<TestName>,
}

impl Pool {
    pub(super) fn new(mutants: Vec<MutantNo>) -> Self {
        let members = mutants.into_iter().map(|mutant| Member { mutant, suspicion: 0.0 });
        Self { members: members.collect(), ..Self::default() }
    }

    pub(super) fn with(&self, members: Vec<Member>) -> Self {
        Self { members, more_causes: self.more_causes, failed_test: self.failed_test.clone() }
    }

    pub(super) fn mutants(&self) -> Vec<MutantNo> {
        let mut mutants: Vec<_> = self.members.iter().map(|member| member.mutant).collect();
        mutants.sort_unstable();
        mutants
    }

    /// Shares the blame for the pool's `outcome` among its members.
    ///
    /// A test stops at its first failed assertion, so a message names only the first cause. The more
    /// often members have failed, the more further causes they are expected to hold.
    pub(super) fn blame(&mut self, index: &MutantIndex, outcome: &Outcome) {
        let failure = if let Outcome::Failed(failure) = outcome { Some(failure) } else { None };
        let message =
            failure.map_or(Message::new(""), |it| Message::of_failure(&it.message, it.reason));
        self.failed_test = failure.and_then(|failure| failure.tests.first().cloned());
        let mut seen = FxHashMap::<_, f32>::default();
        self.members.sort_unstable_by_key(|member| member.mutant);
        let mut clues = Vec::with_capacity(self.members.len());
        for member in &mut self.members {
            // Tests look at a list's first element more than at its hundredth.
            let ordinal = seen.entry(index.fault_of(member.mutant)).or_default();
            *ordinal += 1.0;
            member.suspicion = 1.0 / *ordinal;
            clues.push(message.clue(index, member.mutant));
        }
        let weight = |members: &[Member], wanted: Clue| -> f32 {
            let with_clues = members.iter().zip(&clues);
            with_clues.filter(|(_, clue)| **clue == wanted).map(|(one, _)| one.suspicion).sum()
        };
        let [none, mention, comparison, certain] =
            [Clue::None, Clue::Mention, Clue::Comparison, Clue::Certain]
                .map(|clue| weight(&self.members, clue));
        let factor =
            if mention > 0.0 { (ODDS_OF_A_MENTION * none / mention).max(1.0) } else { 1.0 };
        let is_named = comparison + certain > 0.0;
        let own_cause = if is_named { 0.0 } else { 1.0 / (none + mention * factor) };
        let further = self.more_causes / (none + mention).max(f32::MIN_POSITIVE);
        for (member, clue) in self.members.iter_mut().zip(clues) {
            member.suspicion = match clue {
                Clue::Certain => 1.0,
                Clue::Comparison => member.suspicion / comparison,
                Clue::Mention => member.suspicion * (own_cause * factor + further),
                Clue::None => member.suspicion * (own_cause + further),
            };
        }
        // Without a clue, the next failure may well have the same cause as this one.
        self.more_causes += if is_named || mention > 0.0 { 1.0 } else { 0.5 };
    }

    /// Cuts the pool into parts of about equal suspicion, with the likeliest members together.
    pub(super) fn split(mut self) -> Vec<Self> {
        let total: f32 = self.members.iter().map(|member| member.suspicion).sum();
        if total <= MOST_EXPECTED {
            return vec![self];
        }
        let share = total / (total / MOST_EXPECTED).ceil();
        self.members.sort_by(|one, other| other.suspicion.total_cmp(&one.suspicion));
        let (mut parts, mut filled) = (Vec::<Self>::new(), share);
        for member in std::mem::take(&mut self.members) {
            if filled + member.suspicion / 2.0 > share {
                parts.push(self.with(Vec::new()));
                filled = 0.0;
            }
            filled += member.suspicion;
            parts.last_mut().expect("the first member starts a part").members.push(member);
        }
        parts
    }
}
