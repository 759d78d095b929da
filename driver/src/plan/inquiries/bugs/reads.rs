//! What the tracer saw the client do with each exchange, in each test.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::once;
use std::sync::Arc;

use itertools::Itertools;

use crate::model::{Call, CodeLine, Lookup, TargetNo, TestName};
use crate::mutation::Part;
use crate::plan::planner::Planner;

/// One exchange as one test gets it.
pub(super) type Played = (TargetNo, u32, Option<TestName>);

/// What the client does with one exchange in one test.
#[derive(Default)]
pub(super) struct Handling {
    pub call: Call,
    /// Each place that is read, with the lookups that read it. Those have no places of their own.
    pub readers: BTreeMap<u32, Vec<Arc<Lookup>>>,
}

impl Handling {
    /// The lines that read this `part` of the response.
    pub(super) fn lines(&self, part: Part) -> impl Iterator<Item = &CodeLine> {
        self.readers
            .values()
            .flatten()
            .filter(move |lookup| lookup.part == part)
            .map(|lookup| &lookup.at)
    }
}

pub(super) struct Reads {
    pub by_exchange: BTreeMap<Played, Handling>,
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
        // A client whose libraries do all the reading can still fail on a response as a whole.
        let traced = BTreeSet::from_iter(all.keys().map(|(target, ..)| *target));
        for target in index.recordings().filter(|target| !traced.contains(target)) {
            let exchanges = 0..index.recording(target).exchanges().len() as u32;
            for (test, exchange) in planner.suite.reads.openers(target).cartesian_product(exchanges)
            {
                all.insert((target, exchange, Some(test.clone())), Handling::default());
            }
        }
        all.retain(|(target, exchange, test), _| {
            index.scope.includes(*target)
                && !verdicts.of_api().contains(&(*target, *exchange))
                && !verdicts.unreached.contains(&(*target, Some(*exchange)))
                && test.as_ref().is_none_or(|it| {
                    planner.suite.is_test(it) && !planner.suite.skipped.contains(it)
                })
        });
        Self { by_exchange: all, unknown: Handling::default() }
    }

    /// Whether the client parses the bodies of such calls. A test may end before the client gets to that.
    pub(super) fn is_parsed(&self, call: &Call) -> bool {
        let is_alike = |other: &&Call| other.raw_read.is_some() && other.raw_read == call.raw_read;
        let alike = self.by_exchange.values().map(|handling| &handling.call).filter(is_alike);
        once(call).chain(alike).any(|call| call.parse.is_some())
    }

    /// The handling of the exchange that has this `place`.
    pub(super) fn at(
        &self,
        planner: &Planner,
        (target, test): (TargetNo, &Option<TestName>),
        place: u32,
    ) -> &Handling {
        let exchange = planner.index.target(target).places()[place as usize].exchange;
        self.by_exchange.get(&(target, exchange, test.clone())).unwrap_or(&self.unknown)
    }
}
