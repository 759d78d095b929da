//! Numbers the mutants of a run, and groups them into faults and fields.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::mutation::{
    Effect, GRAPHQL_ERROR, Mutant, MutantId, Part, Place, RecordingTarget, Rules, SourceTarget,
    Target,
};

macro_rules! number {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(u32);

        impl $name {
            pub(crate) fn new(index: usize) -> Self {
                Self(u32::try_from(index).expect("a run has fewer than 2^32 mutants"))
            }

            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

number!(
    /// The position of a recording or source file in the run.
    TargetNo
);
number!(
    /// A mutant's position in the run: by target, then by place, then by operator.
    MutantNo
);
number!(
    /// An index into [`MutantIndex::faults`].
    FaultNo
);
number!(
    /// An index into [`MutantIndex::fields`].
    FieldNo
);

/// Which mutants need a verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Strategy {
    /// Decide every fault: once one is caught, its other mutants are covered
    Fields,
    /// A verdict for every mutant
    Exhaustive,
    /// One operator per place, chosen by the seed
    Random,
}

/// The part of all possible mutants that a run is about.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub strategy: Strategy,
    /// If set, the run has only these mutants, and gives each a verdict of its own.
    pub only: Option<Vec<MutantId>>,
    pub seed: u64,
    /// If set, only the targets at these sorted positions have mutants in the run.
    pub files: Option<Vec<usize>>,
    /// The sorted names of the less common headers that have mutants because the client reads them.
    pub headers: Vec<String>,
    /// Whether the run stops once the uses and the findings are decided.
    pub quick: bool,
}

impl Scope {
    /// The scope of a run that judges every target.
    pub(crate) fn new(strategy: Strategy, seed: u64) -> Self {
        Self { strategy, only: None, seed, files: None, headers: Vec::new(), quick: false }
    }

    /// Whether the run has all the mutants that it takes to judge a use.
    pub(crate) fn judges_uses(&self) -> bool {
        self.only.is_none() && self.strategy != Strategy::Random
    }

    pub(crate) fn includes(&self, target: TargetNo) -> bool {
        self.files.as_ref().is_none_or(|files| files.binary_search(&target.index()).is_ok())
    }
}

/// One way the API could change: a field and an operator.
pub(crate) struct Fault {
    pub field: FieldNo,
    /// Whether the wrong values parse as well as the recorded ones, so that only a check of the
    /// value can catch them.
    pub plausible: bool,
    /// Whether the fault is counted for one exchange and not for the whole endpoint. Then a kill
    /// by a careful test doesn't hide that a careless test misses the same change.
    pub per_exchange: bool,
    /// Whether the fault counts towards the score.
    pub scored: bool,
}

/// All places with the same endpoint and the same path, apart from array indices. `target` and
/// `place` locate the first of them.
pub(crate) struct Field {
    pub target: TargetNo,
    pub place: u32,
    pub parent: Option<FieldNo>,
}

pub(crate) struct FieldName<'a> {
    pub endpoint: &'a str,
    pub part: Part,
    pub path: String,
    pub depth: u16,
}

/// One mutant of the run.
#[derive(Clone, Copy)]
struct Member {
    target: TargetNo,
    mutant: Mutant,
    fault: FaultNo,
}

/// The index of a run's targets, mutants, faults and fields.
pub(crate) struct MutantIndex {
    targets: Vec<Target>,
    pub rules: Rules,
    pub scope: Scope,
    members: Vec<Member>,
    /// The index in `members` of each target's first mutant, followed by the number of members.
    starts: Vec<usize>,
    faults: Vec<Fault>,
    fields: Vec<Field>,
}

impl MutantIndex {
    pub(crate) fn new(targets: Vec<Target>, rules: Rules, scope: Scope) -> Self {
        let only: Option<FxHashSet<_>> = scope.only.as_ref().map(|ids| ids.iter().collect());
        let (mut members, mut faults, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        let mut starts = vec![0];
        let mut field_numbers = FxHashMap::default();
        let mut fault_numbers = FxHashMap::default();
        for (index, target) in targets.iter().enumerate() {
            let number = TargetNo::new(index);
            let mut field_of: Vec<FieldNo> = Vec::with_capacity(target.places().len());
            for (place, at) in target.places().iter().zip(0..) {
                let parent = place.parent.map(|parent| field_of[parent as usize]);
                field_of.push(*field_numbers.entry(place.field).or_insert_with(|| {
                    fields.push(Field { target: number, place: at, parent });
                    FieldNo::new(fields.len() - 1)
                }));
            }
            let chosen = if scope.includes(number) {
                chosen(target, &scope, only.as_ref())
            } else {
                Vec::new()
            };
            for mutant in chosen {
                let place = &target.places()[mutant.place as usize];
                let (field, operator) = (field_of[mutant.place as usize], mutant.operator);
                let per_exchange = is_per_exchange(place, rules.effect(operator));
                let key =
                    (field, operator.index(), per_exchange.then_some((number, place.exchange)));
                let fault = *fault_numbers.entry(key).or_insert_with(|| {
                    faults.push(Fault {
                        field,
                        plausible: target.is_plausible(mutant),
                        per_exchange,
                        scored: rules.is_scored(operator) && target.is_scored_at(mutant.place),
                    });
                    FaultNo::new(faults.len() - 1)
                });
                members.push(Member { target: number, mutant, fault });
            }
            starts.push(members.len());
        }
        members.shrink_to_fit();
        Self { targets, rules, scope, members, starts, faults, fields }
    }

    /// Gives mutants to just these of the less common headers, whose names are sorted. Says whether
    /// that has numbered the mutants anew.
    pub(crate) fn set_headers(&mut self, headers: Vec<String>) -> bool {
        if headers == self.scope.headers {
            return false;
        }
        self.set_scope(Scope { headers, ..self.scope.clone() });
        true
    }

    /// Numbers the mutants anew.
    pub(crate) fn set_scope(&mut self, scope: Scope) {
        self.members = Vec::new();
        *self = Self::new(std::mem::take(&mut self.targets), self.rules.clone(), scope);
    }

    /// Whether killing one mutant of a fault spares the run from trying the fault's other mutants.
    pub(crate) fn covers(&self) -> bool {
        self.scope.strategy == Strategy::Fields && self.scope.only.is_none()
    }

    pub(crate) fn targets(&self) -> impl ExactSizeIterator<Item = TargetNo> + Clone + use<> {
        (0..self.targets.len()).map(TargetNo::new)
    }

    /// The numbers of the targets that are recordings, in order.
    pub(crate) fn recordings(&self) -> impl Iterator<Item = TargetNo> + Clone {
        self.targets().filter(|&number| matches!(self.target(number), Target::Recording(_)))
    }

    /// The numbers of the targets that are source files, in order.
    pub(crate) fn sources(&self) -> impl Iterator<Item = TargetNo> + Clone {
        self.targets().filter(|&number| matches!(self.target(number), Target::Source(_)))
    }

    /// The recording with this number, which must be one of [`Self::recordings`].
    #[track_caller]
    pub(crate) fn recording(&self, number: TargetNo) -> &RecordingTarget {
        self.target(number).as_recording().expect("the number is that of a recording")
    }

    /// The source file with this number, which must be one of [`Self::sources`].
    #[track_caller]
    pub(crate) fn source(&self, number: TargetNo) -> &SourceTarget {
        self.target(number).as_source().expect("the number is that of a source file")
    }

    pub(crate) fn all_targets(&self) -> &[Target] {
        &self.targets
    }

    pub(crate) fn target(&self, target: TargetNo) -> &Target {
        &self.targets[target.index()]
    }

    pub(crate) fn mutants(&self) -> impl ExactSizeIterator<Item = MutantNo> + use<> {
        (0..self.members.len()).map(MutantNo::new)
    }

    pub(crate) fn mutants_of(
        &self,
        target: TargetNo,
    ) -> impl ExactSizeIterator<Item = MutantNo> + use<> {
        self.range(target).map(MutantNo::new)
    }

    pub(crate) fn mutants_of_exchange(
        &self,
        target: TargetNo,
        exchange: u32,
    ) -> impl Iterator<Item = MutantNo> {
        let (range, places) = (self.range(target), self.target(target).places());
        let members = &self.members[range.clone()];
        let first_of = |exchange: u32| {
            let is_earlier =
                |member: &Member| places[member.mutant.place as usize].exchange < exchange;
            range.start + members.partition_point(is_earlier)
        };
        (first_of(exchange)..first_of(exchange.saturating_add(1))).map(MutantNo::new)
    }

    /// The mutants at these places of `target`.
    pub(crate) fn mutants_at(
        &self,
        target: TargetNo,
        places: Range<u32>,
    ) -> impl Iterator<Item = MutantNo> + Clone + use<> {
        let range = self.range(target);
        let members = &self.members[range.clone()];
        let first_at =
            |place| range.start + members.partition_point(|member| member.mutant.place < place);
        (first_at(places.start)..first_at(places.end)).map(MutantNo::new)
    }

    fn range(&self, target: TargetNo) -> Range<usize> {
        self.starts[target.index()]..self.starts[target.index() + 1]
    }

    pub(crate) fn target_of(&self, mutant: MutantNo) -> TargetNo {
        self.members[mutant.index()].target
    }

    pub(crate) fn mutant(&self, mutant: MutantNo) -> Mutant {
        self.members[mutant.index()].mutant
    }

    /// The number of `target`'s `mutant`. None if the mutant is outside the scope.
    pub(crate) fn number_of(&self, target: TargetNo, mutant: Mutant) -> Option<MutantNo> {
        let range = self.range(target);
        let members = &self.members[range.clone()];
        let offset = members.binary_search_by_key(&mutant, |member| member.mutant).ok()?;
        Some(MutantNo::new(range.start + offset))
    }

    /// The target that `mutant` changes, and the mutant as that target knows it.
    pub(crate) fn locate(&self, mutant: MutantNo) -> (&Target, Mutant) {
        (self.target(self.target_of(mutant)), self.mutant(mutant))
    }

    pub(crate) fn id(&self, mutant: MutantNo) -> MutantId {
        let (target, mutant) = self.locate(mutant);
        target.id(mutant)
    }

    pub(crate) fn effect(&self, mutant: MutantNo) -> Effect {
        self.rules.effect(self.mutant(mutant).operator)
    }

    /// Whether `mutant` gives a response a successful status other than its own.
    pub(crate) fn is_other_success(&self, mutant: MutantNo) -> bool {
        self.code(mutant) == "R2XX"
    }

    /// The code of the operator that makes `mutant`.
    pub(crate) fn code(&self, mutant: MutantNo) -> &str {
        self.rules.code(self.mutant(mutant).operator)
    }

    /// The mutant that makes an API's response say the opposite of what it says: that the request has
    /// failed or, for an error, that it has succeeded. Under GraphQL that is in the body.
    pub(crate) fn opposite_outcome(&self, target: TargetNo, exchange: u32) -> Option<MutantNo> {
        let own = &self.recording(target).exchanges()[exchange as usize];
        let is_graphql = own.capture().is_some_and(|capture| capture.operation.is_some())
            && own.body().is_some_and(|body| body.roots().any(|root| root.has("data")));
        let codes: &[&str] = match own.status()? {
            400.. => &["R2XX"],
            _ if is_graphql => &[GRAPHQL_ERROR],
            _ => &["R5XX", "R4XX"],
        };
        let with_code = |code: &&str| {
            self.mutants_of_exchange(target, exchange).find(|mutant| self.code(*mutant) == *code)
        };
        codes.iter().find_map(with_code)
    }

    pub(crate) fn turns_error_into_success(&self, mutant: MutantNo) -> bool {
        let (target, own) = self.locate(mutant);
        let status = || target.as_recording()?.exchange_at(own.place).status();
        self.is_other_success(mutant) && status().is_some_and(|status| status >= 400)
    }

    pub(crate) fn place(&self, mutant: MutantNo) -> &Place {
        let (target, mutant) = self.locate(mutant);
        &target.places()[mutant.place as usize]
    }

    /// The name of the property or header that `mutant` changes.
    pub(crate) fn key(&self, mutant: MutantNo) -> Cow<'_, str> {
        let (target, mutant) = self.locate(mutant);
        target.key(mutant.place)
    }

    pub(crate) fn fault_of(&self, mutant: MutantNo) -> FaultNo {
        self.members[mutant.index()].fault
    }

    pub(crate) fn field_of(&self, mutant: MutantNo) -> FieldNo {
        self.faults[self.fault_of(mutant).index()].field
    }

    pub(crate) fn faults(&self) -> &[Fault] {
        &self.faults
    }

    pub(crate) fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The name of a field of a recording. Source files have no named fields.
    pub(crate) fn field_name(&self, field: FieldNo) -> FieldName<'_> {
        let field = &self.fields[field.index()];
        let recording = self.recording(field.target);
        let Place { part, depth, .. } = recording.places()[field.place as usize];
        let endpoint = recording.exchange_at(field.place).endpoint();
        FieldName { endpoint, part, path: recording.folded_path(field.place), depth }
    }

    /// Splits sorted `mutants` into one slice for each target.
    pub(crate) fn by_target<'a>(
        &'a self,
        mutants: &'a [MutantNo],
    ) -> impl Iterator<Item = (TargetNo, &'a [MutantNo])> {
        mutants
            .chunk_by(|one, next| self.target_of(*one) == self.target_of(*next))
            .map(|run| (self.target_of(run[0]), run))
    }

    /// Estimates from its size what a probe of `target` costs. The smallest targets have weight 1.
    pub(crate) fn weight(&self, target: TargetNo) -> u64 {
        let target = self.target(target);
        let bytes: usize = target.files().iter().map(|file| file.bytes.len()).sum();
        (1 + bytes / 500_000 + target.places().len() / 2_000) as u64
    }
}

/// Whether a fault counts once for each exchange: a changed status, or an emptied list at the top
/// of a body. Every test that fetches such a response should notice these changes.
fn is_per_exchange(place: &Place, effect: Effect) -> bool {
    place.part == Part::Status || (effect == Effect::EmptiesList && place.depth <= 1)
}

/// The mutants of `target` that are in the run. `only` is the scope's list of ids, as a set.
fn chosen(target: &Target, scope: &Scope, only: Option<&FxHashSet<&MutantId>>) -> Vec<Mutant> {
    let all = target.mutants();
    match (only, scope.strategy) {
        (Some(only), _) => {
            all.iter().copied().filter(|&mutant| only.contains(&target.id(mutant))).collect()
        }
        (None, Strategy::Random) => {
            let seeded_hash = |mutant: &Mutant| {
                let id = target.id(*mutant).to_string();
                xxhash_rust::xxh3::xxh3_64_with_seed(id.as_bytes(), scope.seed)
            };
            let by_place = all.chunk_by(|one, next| one.place == next.place);
            by_place.filter_map(|mutants| mutants.iter().copied().min_by_key(seeded_hash)).collect()
        }
        (None, _) => target.mutants_for(&scope.headers).collect(),
    }
}
