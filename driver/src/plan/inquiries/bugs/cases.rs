//! Chooses which legal responses to serve, and to which tests.
//!
//! A line that reads `author` goes wrong with a null there in all its tests or in none. So each such topic
//! gets one sample, and the samples are taken from few and light tests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::legal::{Legal, Variant, shape_of};
use crate::model::{AnswerKind, Bug, Call, CodeLine, Lookup, TargetNo, TestName, Variation};
use crate::mutation::{Effect, Kind, Part, RecordingTarget};
use crate::plan::planner::Planner;

/// A client that seems to ignore an error is asked in up to so many tests, since one of them may expect it to fail.
const TESTS_OF_IGNORED_STATUS: usize = 3;

/// One legal response for one test or, without one, for all that read the recording.
#[derive(Clone)]
pub(super) struct Case {
    pub target: TargetNo,
    pub test: Option<TestName>,
    pub variant: Variant,
    /// Cases of the same topic in other tests.
    pub spares: Vec<Case>,
}

/// One exchange as one test gets it.
type Played = (TargetNo, u32, Option<TestName>);

/// What the client does with one exchange in one test.
#[derive(Default)]
pub(super) struct Handling {
    pub call: Call,
    /// Each place that is read, with the lookups that read it. Those have no places of their own.
    pub readers: BTreeMap<u32, Vec<Arc<Lookup>>>,
}

pub(super) struct Reads {
    by_exchange: BTreeMap<Played, Handling>,
    /// That of an exchange which the tracer saw nothing of.
    unknown: Handling,
}

impl Reads {
    pub(super) fn of(planner: &Planner) -> Self {
        let (index, verdicts) = (planner.index, planner.verdicts());
        let mut all = BTreeMap::<_, Handling>::new();
        for (target, call) in verdicts.calls() {
            all.entry((target, call.exchange, call.test.clone())).or_default().call = call.clone();
        }
        for (target, lookup) in verdicts.lookups() {
            let places = index.target(target).places();
            let shared = Arc::new(Lookup { places: Vec::new(), ..lookup.clone() });
            for own in lookup.places.chunk_by(|one, next| {
                places[*one as usize].exchange == places[*next as usize].exchange
            }) {
                let played = (target, places[own[0] as usize].exchange, lookup.test.clone());
                let readers = &mut all.entry(played).or_default().readers;
                own.iter()
                    .for_each(|place| readers.entry(*place).or_default().push(Arc::clone(&shared)));
            }
        }
        all.retain(|(target, exchange, test), _| {
            index.scope.includes(*target)
                && !verdicts.unreached.contains(&(*target, Some(*exchange)))
                && test.as_ref().is_none_or(|it| {
                    planner.suite.is_test(it) && !planner.suite.skipped.contains(it)
                })
        });
        Self { by_exchange: all, unknown: Handling::default() }
    }

    /// The handling of the exchange that has this `place`.
    pub(super) fn at(&self, planner: &Planner, case: &Case, place: u32) -> &Handling {
        let exchange = planner.index.target(case.target).places()[place as usize].exchange;
        self.by_exchange.get(&(case.target, exchange, case.test.clone())).unwrap_or(&self.unknown)
    }
}

/// The code that a variant puts to the test.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Subject<'r> {
    /// A line that reads a key, in an object with these keys. One line may build many kinds of object.
    Value(&'r CodeLine, Option<&'r str>, u64),
    /// A function that reads from an object with these keys.
    Object(&'r str, &'r str, u64),
    /// The lines that handle a response as a whole.
    Response(Vec<&'r CodeLine>),
}

type Topic<'r> = (Subject<'r>, Variation, u64);

struct Chooser<'c, 'l, 'r> {
    legal: &'c Legal<'l>,
    /// The fields in which another string has crashed the client. Only there can a word be unknown to it.
    closed_fields: FxHashSet<u64>,
    /// The lines and the fields whose variants have been listed.
    seen: FxHashSet<(Subject<'r>, u64, Kind, bool)>,
}

pub(super) fn choose(planner: &Planner, legal: &Legal, reads: &Reads) -> Vec<Case> {
    let (index, verdicts) = (planner.index, planner.verdicts());
    let crashes = verdicts.kills().iter().filter(|(mutant, kill)| {
        let has_crashed = kill.answer.as_ref().is_some_and(|it| it.kind == AnswerKind::Crashed);
        has_crashed && index.effect(**mutant) == Effect::OtherValue
    });
    let closed_fields = crashes.map(|(mutant, _)| index.place(*mutant).field).collect();
    let mut chooser = Chooser { legal, closed_fields, seen: FxHashSet::default() };

    let size = |target: TargetNo| index.target(target).places().len();
    let mut offers = Vec::new();
    for ((target, exchange, test), handling) in
        reads.by_exchange.iter().sorted_by_key(|((target, ..), _)| size(*target))
    {
        let at = (*target, index.recording(*target));
        let mut own = chooser.of_values(at, handling);
        own.extend(chooser.of_response(at, *exchange, handling));
        offers.push((*target, test, handling, own));
    }
    let mut best_grounds = FxHashMap::default();
    for (topic, variant) in offers.iter().flat_map(|(.., own)| own) {
        let best = best_grounds.entry(topic.clone()).or_insert(variant.ground);
        *best = variant.ground.min(*best);
    }

    let (mut cases, mut positions) = (Vec::<Case>::new(), FxHashMap::default());
    for (target, test, handling, own) in offers {
        for (topic, variant) in
            own.into_iter().filter(|(topic, it)| it.ground == best_grounds[topic])
        {
            let wants_spares =
                variant.variation.is_error() && handling.call.status_ignored.is_some();
            let case = Case { target, test: test.clone(), variant, spares: Vec::new() };
            let position = *positions.entry(topic).or_insert(cases.len());
            match cases.get_mut(position) {
                None => cases.push(case),
                Some(first) if wants_spares && first.spares.len() + 1 < TESTS_OF_IGNORED_STATUS => {
                    first.spares.push(case)
                }
                Some(_) => {}
            }
        }
    }
    cases
}

/// None if the response can no longer be made, or no test is left to get it.
pub(super) fn of_bug(
    planner: &Planner,
    legal: &Legal,
    target: TargetNo,
    bug: &Bug,
) -> Option<Case> {
    let variant = legal.variants_at(target, bug.place).into_iter().find(|it| it.id == bug.id)?;
    let has_test = bug.test.as_ref().is_none_or(|test| planner.suite.is_test(test));
    let case = Case { target, test: bug.test.clone(), variant, spares: Vec::new() };
    has_test.then_some(case)
}

impl<'r> Chooser<'_, '_, 'r> {
    fn of_values(
        &mut self,
        (target, recording): (TargetNo, &RecordingTarget),
        handling: &'r Handling,
    ) -> Vec<(Topic<'r>, Variant)> {
        let (places, mut offers, mut shapes) =
            (recording.places(), Vec::new(), FxHashMap::default());
        let mut offer = |subject: Subject<'r>,
                         place: u32,
                         is_wanted: &dyn Fn(Variation) -> bool| {
            let own = places[place as usize];
            if self.seen.insert((subject.clone(), own.field, own.kind, recording.is_blank(place))) {
                for variant in self.legal.variants_at(target, place) {
                    let is_word =
                        matches!(variant.variation, Variation::ListedWord | Variation::UnknownWord);
                    let subject = match (&subject, variant.variation) {
                        (Subject::Value(at, key, _), Variation::BigId | Variation::EmptyPage) => {
                            Subject::Value(at, *key, 0)
                        }
                        _ => subject.clone(),
                    };
                    if is_wanted(variant.variation)
                        && (!is_word || self.closed_fields.contains(&own.field))
                    {
                        offers.push(((subject, variant.variation, variant.detail()), variant));
                    }
                }
            }
        };
        for (&place, lookups) in
            handling.readers.iter().filter(|(it, _)| places[**it as usize].part == Part::Body)
        {
            let holder = places[place as usize].parent;
            let shape =
                holder.map_or(0, |it| *shapes.entry(it).or_insert_with(|| shape_of(recording, it)));
            for lookup in lookups {
                let value = Subject::Value(&lookup.at, lookup.key.as_deref(), shape);
                offer(value.clone(), place, &|variation| variation != Variation::NewProperty);
                // The line that takes a list of strings or numbers is the last to be seen with them.
                let first = recording
                    .children(place)
                    .next()
                    .filter(|_| places[place as usize].kind == Kind::Array);
                if let Some(first) = first.filter(|it| !places[*it as usize].kind.is_container()) {
                    offer(value, first, &|_| true);
                }
                if let Some(holder) = holder {
                    let object = Subject::Object(&lookup.at.file, &lookup.at.function, shape);
                    offer(object, holder, &|variation| variation == Variation::NewProperty);
                }
            }
        }
        offers
    }

    fn of_response(
        &mut self,
        (target, recording): (TargetNo, &RecordingTarget),
        exchange: u32,
        handling: &'r Handling,
    ) -> Vec<(Topic<'r>, Variant)> {
        let (places, call) = (recording.places(), &handling.call);
        let first = places.partition_point(|place| place.exchange < exchange) as u32;
        let lines_of = |part: Part| {
            let own = handling
                .readers
                .iter()
                .filter(move |(place, _)| places[**place as usize].part == part);
            own.flat_map(|(_, lookups)| lookups).map(|lookup| &lookup.at)
        };
        let mut offers = Vec::new();
        let tops =
            std::iter::successors(Some(first), |place| Some(places.get(*place as usize)?.end));
        let tops = tops.take_while(|place| {
            places.get(*place as usize).is_some_and(|it| it.exchange == exchange)
        });
        // A list that is the whole body has no key, and so no lookup of its own.
        let is_due = |place: &u32| {
            places[*place as usize].part == Part::Status
                || places[*place as usize].kind == Kind::Array
        };
        for place in tops.filter(is_due) {
            let of_status: BTreeSet<_> =
                lines_of(Part::Status).chain(&call.request).chain(&call.status_ignored).collect();
            let status = recording.exchanges()[exchange as usize].status();
            for variant in self.legal.variants_at(target, place) {
                let lines = match variant.variation {
                    Variation::Cut if call.raw_read.is_none() => continue,
                    Variation::Cut => Vec::from_iter(call.raw_read.iter().chain(&call.parse)),
                    Variation::Charset | Variation::HeaderCase => {
                        Vec::from_iter(lines_of(Part::Header).chain(&call.request).unique())
                    }
                    Variation::NoContent => {
                        Vec::from_iter(of_status.iter().copied().chain(&call.entry))
                    }
                    Variation::EmptyList | Variation::EmptyPage => Vec::from_iter(
                        call.parse.iter().chain(&call.entry).chain(lines_of(Part::Body).take(1)),
                    ),
                    _ => Vec::from_iter(of_status.iter().copied()),
                };
                // A test that is given an error has other lines run, and expects them to fail.
                let detail = variant.detail()
                    ^ u64::from(status.filter(|it| *it >= 300).unwrap_or_default());
                offers.push(((Subject::Response(lines), variant.variation, detail), variant));
            }
        }
        offers
    }
}
