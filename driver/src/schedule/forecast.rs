//! Predicts kills from the verdicts so far. A wrong guess costs probes, never a verdict.

use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::census::{Census, FaultNo, FieldNo, MutantNo, SubjectNo};
use super::surprise::Surprises;

/// At this chance of a kill, a pool no longer saves probes.
pub(super) const LIKELY: f32 = 0.33;
/// Below this chance, a mutant is not worth holding back until more is known.
pub(super) const UNLIKELY: f32 = 0.02;
/// Nothing is ever quite ruled out.
const LEAST: f32 = 1e-6;
/// In a failed pool: the weight of a mutant whose namesakes have all been killed.
const SUSPICION_OF_NAMESAKES: f32 = 0.03;
/// How much of what the kin foretell comes true in an exchange that has just woken.
const FRESHLY_AWAKE: f32 = 0.6;

#[derive(Clone, Copy, Default)]
struct Tally {
    kills: u32,
    tries: u32,
}

impl Tally {
    fn add(&mut self, killed: bool) {
        self.kills += u32::from(killed);
        self.tries += 1;
    }

    /// The kill rate, drawn towards `prior` as if that had been seen `strength` times.
    fn rate(self, prior: f32, strength: f32) -> f32 {
        ((self.kills as f32 + prior * strength) / (self.tries as f32 + strength)).max(LEAST)
    }
}

/// What has become of a field's own scouts, and of its children's.
#[derive(Clone, Copy, Default)]
struct Evidence {
    own: Tally,
    child_killed: bool,
    /// Children that survived although a kill was expected.
    children_spared: u8,
}

/// Whether the client reads what is inside an object or a list.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reading {
    Yes,
    Doubtful,
    Unknown,
}

/// A scout's chance of being killed, with the contexts it came from, the most telling last.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    pub risk: f32,
    contexts: [u64; 6],
}

/// Something of which only so many should be tried at once, because the first results will tell
/// about the rest.
pub(super) struct Quota {
    pub key: u64,
    pub most: u32,
}

pub(super) struct Forecast<'a> {
    census: &'a Census,
    contexts: FxHashMap<u64, Tally>,
    fields: Vec<Evidence>,
    /// For each field, a hash of its children's names. Objects of one shape go through one parser.
    shapes: Vec<u64>,
    faults: Vec<Tally>,
    surprises: Surprises<'a>,
    /// Places with a kill that nothing predicted, and its operator. A test may look at that very value.
    watched: FxHashMap<(SubjectNo, u32), usize>,
    /// Exchanges in which a rider was killed: the client reads there what it didn't in the scout's.
    awake: FxHashSet<(SubjectNo, u32)>,
    /// The faults that have been tried in such an exchange since.
    retried: FxHashSet<(SubjectNo, FaultNo)>,
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl<'a> Forecast<'a> {
    pub(super) fn new(census: &'a Census) -> Self {
        let mut shapes = vec![0u64; census.fields().len()];
        for field in census.fields() {
            if let Some(parent) = field.parent {
                let name = hash(census.subject(field.subject).key(field.place));
                shapes[parent.index()] = shapes[parent.index()].wrapping_add(name);
            }
        }
        Self {
            census,
            contexts: FxHashMap::default(),
            fields: vec![Evidence::default(); census.fields().len()],
            shapes,
            faults: vec![Tally::default(); census.faults().len()],
            surprises: Surprises::new(census),
            watched: FxHashMap::default(),
            awake: FxHashSet::default(),
            retried: FxHashSet::default(),
        }
    }

    fn parent(&self, field: FieldNo) -> Option<FieldNo> {
        self.census.fields()[field.index()].parent
    }

    /// Whether `mutant` is inside a value that could be destroyed with no test noticing.
    pub(super) fn is_unread(&self, mutant: MutantNo) -> bool {
        let first = self.parent(self.census.field_of(mutant));
        let ancestors = std::iter::successors(first, |field| self.parent(*field));
        // A root is left out: it is never destroyed.
        let mut tried = ancestors
            .filter(|field| self.parent(*field).is_some())
            .map(|field| self.fields[field.index()].own)
            .filter(|own| own.tries > 0);
        tried.next().is_some_and(|own| own.kills == 0 && own.tries >= 2)
    }

    fn reading(&self, parent: Option<FieldNo>) -> Reading {
        match parent.map(|parent| self.fields[parent.index()]) {
            None | Some(Evidence { child_killed: true, .. }) => Reading::Yes,
            Some(Evidence { children_spared: 2.., .. }) => Reading::Doubtful,
            Some(_) => Reading::Unknown,
        }
    }

    /// For a scout: the first mutant of a fault to be tried.
    pub(super) fn guess(&self, mutant: MutantNo) -> Guess {
        let census = self.census;
        let field = census.field_of(mutant);
        let parent = self.parent(field);
        let own = self.fields[field.index()].own;
        let history = match parent {
            Some(_) => (own.kills.min(2), own.tries > own.kills),
            None => (0, false),
        };
        let doubtful = self.reading(parent) == Reading::Doubtful;
        let operator = hash((census.mutant(mutant).operator.index(), doubtful));
        let so_far = hash((operator, history, census.place(mutant).kind as u8));
        let name = hash((so_far, census.key(mutant)));
        let shape = hash((name, parent.map(|parent| self.shapes[parent.index()])));
        let holder = parent.map(|parent| &census.fields()[parent.index()]);
        let held = hash((shape, holder.map(|it| census.subject(it.subject).key(it.place))));

        let contexts = [operator, so_far, hash((so_far, parent)), name, shape, held];
        let risk = self.blend(0.25, &contexts);
        let risk = self.watch(mutant).map_or(risk, |watch| risk.max(self.blend(0.5, &watch)));
        Guess { risk, contexts }
    }

    fn tally(&self, context: u64) -> Tally {
        self.contexts.get(&context).copied().unwrap_or_default()
    }

    /// The kill rate of the last of `contexts`, each being drawn towards the one before.
    fn blend(&self, prior: f32, contexts: &[u64]) -> f32 {
        contexts.iter().fold(prior, |prior, context| self.tally(*context).rate(prior, 0.7))
    }

    fn count(&mut self, contexts: &[u64], killed: bool) {
        contexts.iter().for_each(|it| self.contexts.entry(*it).or_default().add(killed));
    }

    /// What limits the scouts like this one in a round.
    pub(super) fn quotas(&self, mutant: MutantNo, guess: &Guess) -> Vec<Quota> {
        let [_, so_far, _, name, ..] = guess.contexts;
        let growing = |key, first| Quota { key, most: first + 4 * self.tally(key).tries };
        let mut quotas = vec![growing(so_far, 8), growing(name, 1)];
        let parent = self.parent(self.census.field_of(mutant));
        if guess.risk >= LIKELY && self.reading(parent) == Reading::Unknown {
            quotas.push(Quota { key: hash(("children", parent)), most: 2 });
        }
        quotas
    }

    /// The contexts of a mutant at a watched place: any, the operator that was killed there, and
    /// its own after that one. A value that must have its type needn't be the right one.
    fn watch(&self, number: MutantNo) -> Option<[u64; 3]> {
        let mutant = self.census.mutant(number);
        let killed = self.watched.get(&(self.census.subject_of(number), mutant.place))?;
        let after = hash(("watched", killed));
        Some([hash("watched"), after, hash((after, mutant.operator.index()))])
    }

    /// The context of an operator and a key in objects of one shape, wherever the client reads them.
    fn kin(&self, mutant: MutantNo) -> u64 {
        let shape = self.parent(self.census.field_of(mutant)).map(|it| self.shapes[it.index()]);
        hash((self.census.mutant(mutant).operator.index(), self.census.key(mutant), shape))
    }

    /// The context of an operator and a key, in any object.
    fn namesakes(&self, mutant: MutantNo) -> u64 {
        hash((self.census.mutant(mutant).operator.index(), self.census.key(mutant)))
    }

    /// The contexts of a mutant's exchange, and of its object in that.
    fn surroundings(&self, mutant: MutantNo) -> [u64; 2] {
        let exchange = hash((self.census.subject_of(mutant), self.census.place(mutant).exchange));
        [exchange, hash((exchange, self.parent(self.census.field_of(mutant))))]
    }

    /// What to add to a mutant's risk once its pool has failed. The forecast has been wrong about
    /// one of the members, so what is killed elsewhere counts again.
    pub(super) fn suspicion(&self, mutant: MutantNo) -> f32 {
        self.tally(self.namesakes(mutant)).rate(0.0, 1.0) * SUSPICION_OF_NAMESAKES
    }

    /// Whether a rider is the first of its fault in an exchange that has woken.
    fn is_due_again(&self, mutant: MutantNo) -> bool {
        let subject = self.census.subject_of(mutant);
        self.awake.contains(&(subject, self.census.place(mutant).exchange))
            && !self.retried.contains(&(subject, self.census.fault_of(mutant)))
    }

    /// For a rider: a mutant that the scouts have already told about. So many of its fault are
    /// `ahead` of it, and have no verdict yet.
    pub(super) fn risk(&self, mutant: MutantNo, ahead: u32) -> f32 {
        let fault = self.faults[self.census.fault_of(mutant).index()];
        if fault.kills > 0 {
            fault.rate(0.0, 0.25)
        } else if let Some(watch) = self.watch(mutant) {
            self.blend(0.5, &watch)
        } else if let Some(kin) = self.is_due_again(mutant).then(|| self.tally(self.kin(mutant)))
            && kin.kills > 0
        {
            kin.rate(0.0, 0.5) * self.blend(FRESHLY_AWAKE, &self.surroundings(mutant))
        } else {
            self.surprises.risk(mutant, fault.tries + ahead)
        }
    }

    /// What limits the riders like this one in a round.
    pub(super) fn quota(&self, mutant: MutantNo) -> Quota {
        let fault = self.census.fault_of(mutant);
        let most = if self.census.covers() { 0 } else { 2 * self.faults[fault.index()].tries };
        Quota { key: hash(("fault", fault)), most: most + 1 }
    }

    /// Takes in a rider's verdict for its exchange, and tells whether its kin foretold a kill.
    fn retry(&mut self, mutant: MutantNo, killed: bool) -> bool {
        let subject = self.census.subject_of(mutant);
        if killed {
            self.awake.insert((subject, self.census.place(mutant).exchange));
        }
        if !self.is_due_again(mutant) {
            return false;
        }
        self.retried.insert((subject, self.census.fault_of(mutant)));
        let kin = self.kin(mutant);
        let foretold = self.tally(kin);
        if foretold.kills > 0 {
            self.count(&[kin], killed);
            if killed || foretold.rate(0.0, 0.5) >= LIKELY {
                self.count(&self.surroundings(mutant), killed);
            }
        }
        foretold.kills > 0
    }

    /// Takes in a verdict. `guess` is there for a scout.
    pub(super) fn learn(&mut self, mutant: MutantNo, guess: Option<Guess>, killed: bool) {
        let (subject, fault) = (self.census.subject_of(mutant), self.census.fault_of(mutant));
        let watch = self.watch(mutant);
        let expected = match guess {
            Some(guess) => guess.risk >= LIKELY,
            None => self.faults[fault.index()].kills > 0 || self.retry(mutant, killed),
        };
        let is_read = self.reading(self.parent(self.census.field_of(mutant))) == Reading::Yes;
        if guess.is_some() && (killed || is_read) {
            self.count(&[self.kin(mutant)], killed);
        }
        if killed || guess.is_some() && is_read {
            self.count(&[self.namesakes(mutant)], killed);
        }
        match (watch, guess) {
            (Some(watch), _) => self.count(&watch, killed),
            (None, Some(guess)) => self.count(&guess.contexts, killed),
            (None, None) if expected => {}
            (None, None) => {
                self.surprises.learn(mutant, self.faults[fault.index()].tries, killed);
            }
        }
        self.faults[fault.index()].add(killed);
        if killed && guess.map_or(!expected, |guess| guess.risk < UNLIKELY) {
            let killed = self.census.mutant(mutant);
            self.watched.insert((subject, killed.place), killed.operator.index());
        }
        if guess.is_some() {
            let field = self.census.field_of(mutant);
            self.fields[field.index()].own.add(killed);
            if let Some(parent) = self.parent(field) {
                let parent = &mut self.fields[parent.index()];
                parent.child_killed |= killed;
                let spared = u8::from(expected && !killed);
                parent.children_spared = parent.children_spared.saturating_add(spared);
            }
        }
    }
}
