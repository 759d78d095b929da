//! Numbers the mutants of a run, and groups them into faults and fields.

use std::borrow::Cow;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::mutation::{Mutant, MutantId, Part, Place, Rules, Subject};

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
    /// A recording's position in the run.
    SubjectNo
);
number!(
    /// A mutant's position in the run: by recording, then by place in preorder.
    MutantNo
);
number!(FaultNo);
number!(FieldNo);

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
    /// Only these, each with a verdict of its own.
    pub only: Option<Vec<MutantId>>,
    pub seed: u64,
    /// Only the recordings at these positions, which are in order, have mutants.
    #[serde(default)]
    pub files: Option<Vec<usize>>,
}

impl Scope {
    pub(crate) fn includes(&self, subject: SubjectNo) -> bool {
        self.files.as_ref().is_none_or(|files| files.binary_search(&subject.index()).is_ok())
    }
}

/// One way the API could change: a field and an operator.
pub(crate) struct Fault {
    pub field: FieldNo,
    /// Whether its values parse as well as the right one, so that only a check can catch them.
    pub plausible: bool,
    /// Whether it belongs to one exchange, so that a careful test doesn't hide a careless one.
    pub per_exchange: bool,
}

/// An endpoint and a path with its array indices folded, shown by its first place.
pub(crate) struct Field {
    pub subject: SubjectNo,
    pub place: u32,
    pub parent: Option<FieldNo>,
}

pub(crate) struct FieldName<'a> {
    pub endpoint: &'a str,
    pub part: Part,
    pub path: String,
    pub depth: u16,
}

#[derive(Clone, Copy)]
struct Member {
    subject: SubjectNo,
    mutant: Mutant,
    fault: FaultNo,
}

pub(crate) struct Census {
    subjects: Vec<Subject>,
    pub rules: Rules,
    pub scope: Scope,
    members: Vec<Member>,
    /// Where each recording's mutants start, and where the last one's end.
    starts: Vec<usize>,
    faults: Vec<Fault>,
    fields: Vec<Field>,
}

impl Census {
    pub(crate) fn new(subjects: Vec<Subject>, rules: Rules, scope: Scope) -> Self {
        let only: Option<FxHashSet<_>> = scope.only.as_ref().map(|ids| ids.iter().collect());
        let (mut members, mut faults, mut fields) = (Vec::new(), Vec::new(), Vec::new());
        let mut starts = vec![0];
        let mut field_numbers = FxHashMap::default();
        let mut fault_numbers = FxHashMap::default();
        for (index, subject) in subjects.iter().enumerate() {
            let number = SubjectNo::new(index);
            let mut field_of: Vec<FieldNo> = Vec::with_capacity(subject.places().len());
            for (place, at) in subject.places().iter().zip(0..) {
                let parent = place.parent.map(|parent| field_of[parent as usize]);
                field_of.push(*field_numbers.entry(place.field).or_insert_with(|| {
                    fields.push(Field { subject: number, place: at, parent });
                    FieldNo::new(fields.len() - 1)
                }));
            }
            let chosen = scope.includes(number).then(|| chosen(subject, &scope, only.as_ref()));
            for mutant in chosen.unwrap_or_default() {
                let place = &subject.places()[mutant.place as usize];
                let (field, operator) = (field_of[mutant.place as usize], mutant.operator);
                let per_exchange = is_per_exchange(place, rules.code(operator));
                let key =
                    (field, operator.index(), per_exchange.then_some((number, place.exchange)));
                let fault = *fault_numbers.entry(key).or_insert_with(|| {
                    faults.push(Fault {
                        field,
                        plausible: subject.is_plausible(mutant),
                        per_exchange,
                    });
                    FaultNo::new(faults.len() - 1)
                });
                members.push(Member { subject: number, mutant, fault });
            }
            starts.push(members.len());
        }
        members.shrink_to_fit();
        Self { subjects, rules, scope, members, starts, faults, fields }
    }

    /// Whether one kill settles a fault's other mutants.
    pub(crate) fn covers(&self) -> bool {
        self.scope.strategy == Strategy::Fields && self.scope.only.is_none()
    }

    pub(crate) fn subjects(&self) -> impl ExactSizeIterator<Item = SubjectNo> + Clone + use<> {
        (0..self.subjects.len()).map(SubjectNo::new)
    }

    pub(crate) fn all_subjects(&self) -> &[Subject] {
        &self.subjects
    }

    pub(crate) fn subject(&self, subject: SubjectNo) -> &Subject {
        &self.subjects[subject.index()]
    }

    pub(crate) fn mutants(&self) -> impl ExactSizeIterator<Item = MutantNo> + use<> {
        (0..self.members.len()).map(MutantNo::new)
    }

    pub(crate) fn mutants_of(
        &self,
        subject: SubjectNo,
    ) -> impl ExactSizeIterator<Item = MutantNo> + use<> {
        self.range(subject).map(MutantNo::new)
    }

    fn range(&self, subject: SubjectNo) -> Range<usize> {
        self.starts[subject.index()]..self.starts[subject.index() + 1]
    }

    pub(crate) fn subject_of(&self, mutant: MutantNo) -> SubjectNo {
        self.members[mutant.index()].subject
    }

    pub(crate) fn mutant(&self, mutant: MutantNo) -> Mutant {
        self.members[mutant.index()].mutant
    }

    /// None if the mutant is outside the scope.
    pub(crate) fn number_of(&self, subject: SubjectNo, mutant: Mutant) -> Option<MutantNo> {
        let range = self.range(subject);
        let at = self.members[range.clone()].binary_search_by_key(&mutant, |it| it.mutant).ok()?;
        Some(MutantNo::new(range.start + at))
    }

    /// The recording that `mutant` changes, and the change.
    pub(crate) fn locate(&self, mutant: MutantNo) -> (&Subject, Mutant) {
        (self.subject(self.subject_of(mutant)), self.mutant(mutant))
    }

    pub(crate) fn id(&self, mutant: MutantNo) -> MutantId {
        let (subject, mutant) = self.locate(mutant);
        subject.id(mutant)
    }

    pub(crate) fn place(&self, mutant: MutantNo) -> &Place {
        let (subject, mutant) = self.locate(mutant);
        &subject.places()[mutant.place as usize]
    }

    /// The property or header that `mutant` changes.
    pub(crate) fn key(&self, mutant: MutantNo) -> Cow<'_, str> {
        let (subject, mutant) = self.locate(mutant);
        subject.key(mutant.place)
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

    pub(crate) fn field_name(&self, field: FieldNo) -> FieldName<'_> {
        let field = &self.fields[field.index()];
        let subject = self.subject(field.subject);
        let Place { exchange, part, depth, .. } = subject.places()[field.place as usize];
        let endpoint = subject.recording().exchanges()[exchange as usize].endpoint();
        FieldName { endpoint, part, path: subject.folded_path(field.place), depth }
    }

    /// Cuts mutants that are in order into one run per recording.
    pub(crate) fn by_subject<'a>(
        &'a self,
        mutants: &'a [MutantNo],
    ) -> impl Iterator<Item = (SubjectNo, &'a [MutantNo])> {
        mutants
            .chunk_by(|a, b| self.subject_of(*a) == self.subject_of(*b))
            .map(|run| (self.subject_of(run[0]), run))
    }

    /// A guess, from sizes alone, at what a probe of this recording costs. The smallest cost 1.
    pub(crate) fn weight(&self, subject: SubjectNo) -> u64 {
        let subject = self.subject(subject);
        let bytes: usize = subject.recording().files().iter().map(|file| file.bytes.len()).sum();
        (1 + bytes / 500_000 + subject.places().len() / 2_000) as u64
    }
}

fn is_per_exchange(place: &Place, code: &str) -> bool {
    place.part == Part::Status || (code == "EAS" && place.depth <= 1)
}

fn chosen(subject: &Subject, scope: &Scope, only: Option<&FxHashSet<&MutantId>>) -> Vec<Mutant> {
    let all = subject.mutants();
    match (only, scope.strategy) {
        (Some(only), _) => {
            all.iter().filter(|m| only.contains(&subject.id(**m))).copied().collect()
        }
        (None, Strategy::Random) => {
            let draw = |mutant: &&Mutant| {
                let id = subject.id(**mutant).to_string();
                xxhash_rust::xxh3::xxh3_64_with_seed(id.as_bytes(), scope.seed)
            };
            let places = all.chunk_by(|a, b| a.place == b.place);
            places.filter_map(|mutants| mutants.iter().min_by_key(draw)).copied().collect()
        }
        (None, _) => all.to_vec(),
    }
}
