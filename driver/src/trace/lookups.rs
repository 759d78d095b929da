//! Sums the reads up as lookups, and finds those that share a value with another read.

use std::collections::{BTreeMap, BTreeSet};

use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::Code;
use super::locating::{Address, Containers, most_alike};
use super::reads::{Read, Reads};
use crate::model::{Access, Aspect, CodeLine, LineTraits, Lookup, MutantIndex, TargetNo, TestName};
use crate::mutation::{Kind, Part, RecordingTarget, upwards};

/// Who takes the value at a place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Taker<'a> {
    Line(&'a CodeLine),
    Escape(&'a CodeLine),
    /// A test, or a serialiser.
    Other,
    /// The same, which takes all that is inside the value too.
    OfAllInside,
}

struct Takers<'a>(FxHashMap<Address, BTreeMap<Option<&'a TestName>, BTreeSet<Taker<'a>>>>);

impl<'a> Takers<'a> {
    fn of(all: &'a Reads) -> Self {
        let mut takers = Self(FxHashMap::default());
        let mut add = |place, test: &'a Option<TestName>, taker| {
            takers.0.entry(place).or_default().entry(test.as_ref()).or_default().insert(taker);
        };
        for read in all.reads.iter().filter(|read| read.access != Access::Presence) {
            let Ok(place) = read.place else { continue };
            let at = read.through.as_ref().unwrap_or(&read.name.0);
            let taker =
                if read.access == Access::Escaped { Taker::Escape(at) } else { Taker::Line(at) };
            add((read.target, place), &read.test, taker);
        }
        for look in &all.looks {
            add(
                look.place,
                &look.test,
                if look.is_of_all_inside { Taker::OfAllInside } else { Taker::Other },
            );
        }
        takers
    }

    /// Those who take the value at `place` in `test`, or for all tests. Without a test, in any.
    fn at(&self, place: Address, test: Option<&TestName>) -> Vec<Taker<'a>> {
        let Some(by_test) = self.0.get(&place) else { return Vec::new() };
        match test {
            Some(_) => {
                [test, None].iter().filter_map(|it| by_test.get(it)).flatten().copied().collect()
            }
            None => by_test.values().flatten().copied().collect(),
        }
    }

    /// Whether no line is seen to read the value in the test, and it has not escaped on an earlier line.
    fn is_only_escape(&self, read: &Read, place: u32) -> bool {
        let first = self.at((read.target, place), read.test.as_ref()).into_iter().min();
        first == Some(Taker::Escape(&read.name.0))
    }

    fn is_shared(&self, recording: &RecordingTarget, read: &Read, place: u32) -> bool {
        let own = read.through.as_ref().unwrap_or(&read.name.0);
        let takers = |place| self.at((read.target, place), read.test.as_ref());
        let is_rival = |taker: Taker| match taker {
            Taker::Line(at) | Taker::Escape(at) => at != own,
            Taker::Other => true,
            // The test may have this value from the line itself.
            Taker::OfAllInside => false,
        };
        takers(place).into_iter().any(is_rival)
            || upwards(recording.places(), place)
                .skip(1)
                .any(|it| takers(it).contains(&Taker::OfAllInside))
    }
}

pub(super) fn of(
    index: &MutantIndex,
    containers: &Containers,
    all: &Reads,
    code: &mut Code,
) -> BTreeMap<TargetNo, Vec<Lookup>> {
    let (takers, keys) = (Takers::of(all), containers.keys());
    let exchanges = index.recordings().flat_map(|target| index.recording(target).exchanges());
    let headers = exchanges.flat_map(|exchange| exchange.headers());
    let headers: BTreeSet<_> = headers.map(|header| header.name.to_ascii_lowercase()).collect();
    let (mut lookups, mut aspects_of_lists) = (BTreeMap::new(), FxHashMap::default());
    let names = all.reads.iter().map(|read| &read.name);
    let reading_lines: FxHashSet<_> =
        names.map(|(at, _, key)| (&at.file, at.line, key.as_deref().unwrap_or_default())).collect();
    let mut may_be_read_again = FxHashMap::default();
    for read in &all.reads {
        let (recording, (at, part, key)) = (index.recording(read.target), &read.name);
        let key = key.as_deref().unwrap_or_default();
        let aspects: &[Aspect] = match read.place {
            Err(_) if all.found_elsewhere.contains(&read.name) => &[],
            Ok(place) if read.access == Access::Escaped && !is_leaf(recording, place) => &[],
            // A value that counts already counts again only if the file may read it where it has escaped to.
            Ok(place)
                if read.access == Access::Escaped
                    && !takers.is_only_escape(read, place)
                    && !*may_be_read_again.entry((&at.file, key)).or_insert_with(|| {
                        let mut naming = code.lines_that_take(&at.file, key).into_iter();
                        naming.any(|line| !reading_lines.contains(&(&at.file, line, key)))
                    }) =>
            {
                &[]
            }
            Ok(place)
                if *part == Part::Body
                    && recording.json(place).is(Kind::Array)
                    && read.access != Access::Presence =>
            {
                aspects_of_lists
                    .entry(&read.name)
                    .or_insert_with(|| aspects_of_list(code.line(at), key))
            }
            _ => &[Aspect::Whole],
        };
        for &aspect in aspects {
            let name = (read.target, &read.name, &read.test, read.access, aspect, &read.through);
            let lookup = lookups.entry(name).or_insert_with(|| Lookup {
                aspect,
                can_be_handed: read.can_be_handed,
                through: read.through.clone(),
                member: read.member.clone(),
                ..Lookup::new(read.name.clone(), read.test.clone(), read.access)
            });
            match &read.place {
                Ok(place) => {
                    lookup.places.push(*place);
                    lookup.is_shared |= match read.access {
                        Access::Escaped => !takers.is_only_escape(read, *place),
                        _ => takers.is_shared(recording, read, *place),
                    };
                }
                Err(near) => {
                    let others = lookup.nearest.take().into_iter().chain(near.clone());
                    lookup.nearest = most_alike(others, |other| lookup.likeness(other));
                    // Another model's key says nothing of this model.
                    lookup.is_in_other_responses = if *part == Part::Body {
                        keys.contains(key) && read.member.is_none()
                    } else {
                        headers.contains(key)
                    };
                }
            }
        }
    }
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for ((target, ..), mut lookup) in lookups {
        lookup.places.sort_unstable();
        lookup.places.dedup();
        by_target.entry(target).or_default().push(lookup);
    }
    by_target
}

/// Whether `place` has no object at or inside it. An object that escapes is still traced, or else
/// each of its values has escaped too.
fn is_leaf(recording: &RecordingTarget, place: u32) -> bool {
    let places = recording.places();
    places[place as usize..places[place as usize].end as usize]
        .iter()
        .all(|it| it.kind != Kind::Object)
}

/// The uses that a `line` makes of the list under `key`.
fn aspects_of_list(line: &str, key: &str) -> &'static [Aspect] {
    let afterwards = line.match_indices(key).map(|(start, _)| &line[start + key.len()..]);
    let is_only = |pattern: &regex::Regex| afterwards.clone().any(|rest| pattern.is_match(rest));
    let is_counted = line
        .split("len(")
        .skip(1)
        .any(|inside| inside.split(')').take(1).any(|it| it.contains(key)));
    if LineTraits::of(line).is_guard {
        &[Aspect::Whole]
    } else if line.matches(key).count() <= 2
        && is_only(regex!(r#"^["'\])]*((\?\.)?\[-?\d+\]|&?\.(first|last)\b($|[^(]))"#))
    {
        &[Aspect::Elements]
    } else if is_counted || is_only(regex!(r#"^["'\])]*[?&]?\.(length\b|(size|count) *($|[,)}]))"#))
    {
        &[Aspect::Length]
    } else {
        &[Aspect::Length, Aspect::Elements]
    }
}
