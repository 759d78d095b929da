//! Numbers the endpoints, and each one's fields and responses, as the page refers to them.

use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::links::{Link, links};
use crate::model::{FieldNo, MutantNo, TargetNo};
use crate::mutation::{MutantId, upwards};
use crate::report::Results;
use crate::report::outline::Outline;
use crate::report::sample::Sample;

#[derive(Default)]
pub(super) struct Endpoint<'a> {
    pub name: &'a str,
    /// A parent comes before its children.
    pub fields: Vec<FieldNo>,
    pub responses: Vec<(TargetNo, u32)>,
    /// Those that are shown.
    pub mutants: Vec<MutantNo>,
}

/// An endpoint's number, and that of a response or a field in it.
pub(super) type Address = (usize, usize);

/// One value in one response.
#[derive(Serialize)]
pub(super) struct Location {
    endpoint: usize,
    pub response: usize,
    field: usize,
    /// Which of a stream's values it is in, and then its index in each list that holds it.
    pub indices: Vec<u32>,
    /// The mutant to show first.
    #[serde(skip_serializing_if = "Option::is_none")]
    mutant: Option<MutantId>,
}

pub(super) struct Recording<'a> {
    pub outline: Outline<'a>,
    /// In the order of their places.
    pub links: Vec<Link>,
    /// Of each exchange.
    pub responses: Vec<Address>,
}

pub(super) struct Atlas<'a> {
    pub results: &'a Results<'a>,
    pub is_whole: bool,
    pub endpoints: Vec<Endpoint<'a>>,
    pub recordings: FxHashMap<TargetNo, Recording<'a>>,
    /// By the hash that a place has of its field.
    pub fields: FxHashMap<u64, Address>,
}

impl<'a> Atlas<'a> {
    pub(super) fn of(results: &'a Results<'a>) -> Self {
        let (index, mut sample) = (results.verdicts.index, Sample::of(results.verdicts));
        let mut kept = vec![Vec::new(); index.targets().len()];
        let found = results.findings.iter().filter_map(|finding| finding.mutant);
        let examples = results.uses.all.iter().filter_map(|used| Some(used.example.as_ref()?.0));
        for mutant in results.verdicts.kills().keys().copied().chain(found).chain(examples) {
            kept[index.target_of(mutant).index()].push(index.mutant(mutant).place);
            sample.mutants.push(mutant);
        }
        sample.mutants.sort_unstable();
        sample.mutants.dedup();

        let (mut endpoints, mut numbers) = (Vec::<Endpoint>::new(), FxHashMap::default());
        let mut recordings = FxHashMap::default();
        for number in index.recordings() {
            let (target, mut kept) =
                (index.recording(number), std::mem::take(&mut kept[number.index()]));
            let mut responses = Vec::new();
            for (exchange, at) in target.exchanges().iter().zip(0..) {
                let endpoint = *numbers.entry(exchange.endpoint()).or_insert_with(|| {
                    endpoints.push(Endpoint { name: exchange.endpoint(), ..Endpoint::default() });
                    endpoints.len() - 1
                });
                responses.push((endpoint, endpoints[endpoint].responses.len()));
                endpoints[endpoint].responses.push((number, at));
            }
            let mut links = links(target);
            links.sort_by_key(|link| link.place);
            kept.extend(links.iter().map(|link| link.place));
            let outline = Outline::new(target, &index.scope, (!sample.is_whole).then_some(kept));
            recordings.insert(number, Recording { outline, links, responses });
        }

        let mut fields = FxHashMap::default();
        for (at, field) in index.fields().iter().enumerate() {
            let shown = recordings
                .get(&field.target)
                .filter(|recording| recording.outline.shows(field.place));
            let Some(recording) = shown else { continue };
            let place = &index.target(field.target).places()[field.place as usize];
            let (endpoint, _) = recording.responses[place.exchange as usize];
            fields.insert(place.field, (endpoint, endpoints[endpoint].fields.len()));
            endpoints[endpoint].fields.push(FieldNo::new(at));
        }
        for (number, mutants) in index.by_target(&sample.mutants) {
            if recordings.contains_key(&number) {
                for &mutant in mutants {
                    endpoints[fields[&index.place(mutant).field].0].mutants.push(mutant);
                }
            }
        }
        Self { results, is_whole: sample.is_whole, endpoints, recordings, fields }
    }

    /// None for a place that the page leaves out, such as a header that the client doesn't read.
    pub(super) fn location(&self, target: TargetNo, place: u32) -> Option<Location> {
        let recording = self.recordings.get(&target)?;
        let (outline, places) = (&recording.outline, recording.outline.target.places());
        let own = &places[place as usize];
        let upwards = upwards(places, place);
        let index_of = |at: u32| match places[at as usize].parent {
            Some(_) => places[at as usize].position(),
            None => {
                let earlier = outline.tops(own.exchange).take_while(|top| *top < at);
                Some(
                    earlier
                        .filter(|top| places[*top as usize].field == places[at as usize].field)
                        .count() as u32,
                )
            }
        };
        let mut indices: Vec<_> = upwards.filter_map(index_of).collect();
        indices.reverse();
        let (endpoint, field) = *self.fields.get(&own.field)?;
        let response = recording.responses[own.exchange as usize].1;
        Some(Location { endpoint, response, field, indices, mutant: None })
    }

    pub(super) fn location_of(&self, mutant: MutantNo) -> Option<Location> {
        let index = self.results.verdicts.index;
        let location = self.location(index.target_of(mutant), index.mutant(mutant).place)?;
        Some(Location { mutant: Some(index.id(mutant)), ..location })
    }
}
