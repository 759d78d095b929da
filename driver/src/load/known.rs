//! Tells which of the captured responses a run has already, so that none of them counts twice.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::fs;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::capture::Response;
use crate::language::{self, is_test_file, own_files};
use crate::model::{ReadMap, TargetNo};
use crate::mutation::Target;
use crate::recording::syntax::json::{self, Syntax};
use crate::recording::url::parts;
use crate::recording::{Decoded, Kind, Origin, Value};

/// What a response is known by: the meaning of its first value or, if it has none, its request's path.
#[derive(PartialEq, Eq, Hash)]
enum Mark<'a> {
    Meaning(u64),
    Path(&'a str),
}

pub(crate) struct Known<'a> {
    recordings: &'a [Target],
    reads: ReadMap,
    holders: FxHashMap<Mark<'a>, Vec<TargetNo>>,
}

impl<'a> Known<'a> {
    /// `reads` says which test opens which of the `recordings`.
    pub(crate) fn of(recordings: &'a [Target], reads: ReadMap) -> Self {
        let mut holders = FxHashMap::<_, Vec<_>>::default();
        for (position, recording) in recordings.iter().enumerate() {
            for exchange in recording.as_recording().into_iter().flat_map(|it| it.exchanges()) {
                let first = exchange.body().and_then(|body| body.roots().next());
                let path = exchange.recorded_request().map(|request| parts(&request.url).path);
                let marks =
                    [first.map(|value| Mark::Meaning(value.meaning())), path.map(Mark::Path)];
                for mark in marks.into_iter().flatten() {
                    holders.entry(mark).or_default().push(TargetNo::new(position));
                }
            }
        }
        Self { recordings, reads, holders }
    }

    pub(crate) fn lacks_any(&self, responses: &[Response]) -> bool {
        self.are_new(responses).contains(&true)
    }

    pub(crate) fn remove_from(&self, responses: &mut Vec<Response>) {
        let mut are_new = self.are_new(responses).into_iter();
        responses.retain(|_| are_new.next() == Some(true));
    }

    /// The files without requests that the tests of an API open for their requests, their expected values or
    /// their seed data. Such a file is no recording, unless a mock serves its body as one of the `responses`.
    pub(crate) fn data_of_api(&self, responses: &[Response]) -> Vec<TargetNo> {
        let (asked, others): (Vec<_>, Vec<_>) =
            responses.iter().partition(|it| is_of_application(it));
        if asked.is_empty() {
            return Vec::new();
        }
        let asking = FxHashSet::from_iter(asked.iter().map(|response| response.owner_name()));
        let meanings =
            others.iter().filter_map(|it| with_roots(it, |roots| Some(roots.first()?.meaning())));
        let served = meanings.filter_map(|meaning| self.holders.get(&Mark::Meaning(meaning)));
        let served = FxHashSet::from_iter(served.flatten());
        let is_data = |target: &TargetNo| {
            let exchanges = self.recordings[target.index()].exchanges();
            exchanges.iter().all(|exchange| exchange.recorded_request().is_none())
                && !served.contains(target)
                && self.reads.openers(*target).all(|test| asking.contains(&**test))
                && (!self.reads.opened_for_all.contains(target) || asked.len() >= others.len())
        };
        (0..self.recordings.len()).map(TargetNo::new).filter(is_data).collect()
    }

    fn are_new(&self, responses: &[Response]) -> Vec<bool> {
        let in_recordings = LazyCell::new(|| self.texts_in_recordings());
        let in_responses = LazyCell::new(|| texts_in(responses));
        let own_data = LazyCell::new(own_data);
        let is_new = |response: &Response| {
            // A mock may give one test the very values that another test gets in another way.
            let test = response.owner_name().into();
            let is_within_reach = |target: &TargetNo| {
                !self.reads.has_test(&test)
                    || self.reads.opened_for_all.contains(target)
                    || self.reads.opens(&test, *target)
            };
            let is_near = |owner: &&str| **owner == *test || !self.reads.has_test(&(*owner).into());
            let first = with_roots(response, |roots| roots.first().map(|root| root.meaning()));
            if response.origin == Origin::Parser {
                return first.is_some_and(|text| {
                    !in_responses.get(&text).is_some_and(|owners| owners.iter().any(is_near))
                        && !in_recordings
                            .get(&text)
                            .is_some_and(|all| all.iter().any(is_within_reach))
                        && !own_data.contains(&text)
                });
            }
            let mark = first.map_or(Mark::Path(parts(&response.request.url).path), Mark::Meaning);
            is_of_application(response)
                || !self
                    .holders
                    .get(&mark)
                    .is_some_and(|holders| holders.iter().any(is_within_reach))
        };
        responses.iter().map(is_new).collect()
    }

    /// For the meaning of each JSON text in the recordings, the recordings that have it.
    fn texts_in_recordings(&self) -> HashMap<u64, Vec<TargetNo>> {
        let mut texts = Vec::new();
        for (position, recording) in self.recordings.iter().enumerate() {
            let exchanges = recording.as_recording().into_iter().flat_map(|it| it.exchanges());
            for root in
                exchanges.filter_map(|exchange| exchange.body()).flat_map(|body| body.roots())
            {
                let own = texts_in_strings(root).into_iter().chain([root.meaning()]);
                texts.extend(own.map(|text| (text, TargetNo::new(position))));
            }
        }
        texts.into_iter().into_group_map()
    }
}

/// For the meaning of each JSON text that a tap has seen before a parser got it, the owners of its responses.
fn texts_in(responses: &[Response]) -> HashMap<u64, Vec<&str>> {
    let mut texts = Vec::new();
    for response in responses {
        with_roots(response, |roots| {
            for root in roots {
                let whole = (response.origin != Origin::Parser).then(|| root.meaning());
                let own = texts_in_strings(*root).into_iter().chain(whole);
                texts.extend(own.map(|text| (text, response.owner_name())));
            }
        });
    }
    texts.into_iter().into_group_map()
}

fn is_of_application(response: &Response) -> bool {
    response.asker.as_ref().is_some_and(|asker| asker.is_of_application)
}

fn with_roots<T>(response: &Response, look: impl FnOnce(&[Value]) -> T) -> T {
    let body = Decoded::of(&response.body, "");
    look(&Vec::from_iter(body.values(&response.headers).1.roots(&body.text)))
}

fn meaning_of(text: &[u8]) -> Option<u64> {
    Some(json::parse(text, Syntax::Loose).ok()?.roots(text).next()?.meaning())
}

/// The meanings of the JSON texts that are strings in `value`.
fn texts_in_strings(value: Value) -> Vec<u64> {
    let is_text = value.is(Kind::String) && matches!(value.raw(), [_, b'{' | b'[', ..]);
    let own = is_text.then(|| meaning_of(&value.bytes()?)).flatten();
    own.into_iter().chain(value.children().flat_map(texts_in_strings)).collect()
}

/// The meanings of the JSON files that the client's code names, such as its settings and its tables.
fn own_data() -> FxHashSet<u64> {
    let (data, others): (Vec<_>, Vec<_>) =
        own_files().filter(|path| !is_test_file(path)).partition(|path| path.ends_with(".json"));
    let code = others.iter().filter(|path| !data.is_empty() && language::of_file(path).is_some());
    let mut names = FxHashSet::default();
    for text in code.filter_map(|path| fs::read_to_string(path).ok()) {
        names.extend(
            regex::regex!(r"[\w.-]+\.json\b").find_iter(&text).map(|it| it.as_str().to_owned()),
        );
    }
    let named =
        data.iter().filter(|path| path.rsplit('/').take(1).any(|name| names.contains(name)));
    named.filter_map(|path| meaning_of(&fs::read(path).ok()?)).collect()
}
