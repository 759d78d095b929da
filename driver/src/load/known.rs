//! Tells which of the captured responses a run has already, so that none of them counts twice.

use std::cell::LazyCell;
use std::fs;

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

    fn are_new(&self, responses: &[Response]) -> Vec<bool> {
        let parsed_elsewhere = LazyCell::new(|| self.texts_in(responses));
        let own_data = LazyCell::new(own_data);
        let is_new = |response: &Response| {
            let first = with_roots(response, |roots| roots.first().map(|root| root.meaning()));
            if response.origin == Origin::Parser {
                return first
                    .is_some_and(|it| !parsed_elsewhere.contains(&it) && !own_data.contains(&it));
            }
            let mark = first.map_or(Mark::Path(parts(&response.request.url).path), Mark::Meaning);
            // A mock may serve one test what a recording has for another.
            let test = response.owner_name().into();
            let is_within_reach = |target: &TargetNo| {
                !self.reads.has_test(&test)
                    || self.reads.opened_for_all.contains(target)
                    || self.reads.opens(&test, *target)
            };
            !self.holders.get(&mark).is_some_and(|holders| holders.iter().any(is_within_reach))
        };
        responses.iter().map(is_new).collect()
    }

    /// The meanings of the JSON texts that the client gets from the recordings, or through a tap that
    /// is not on a parser.
    fn texts_in(&self, responses: &[Response]) -> FxHashSet<u64> {
        let mut meanings = FxHashSet::default();
        let exchanges =
            self.recordings.iter().filter_map(Target::as_recording).flat_map(|it| it.exchanges());
        for root in exchanges.filter_map(|exchange| exchange.body()).flat_map(|body| body.roots()) {
            meanings.insert(root.meaning());
            add_texts_in_strings(root, &mut meanings);
        }
        for response in responses {
            with_roots(response, |roots| {
                for root in roots {
                    meanings.extend((response.origin != Origin::Parser).then(|| root.meaning()));
                    add_texts_in_strings(*root, &mut meanings);
                }
            });
        }
        meanings
    }
}

fn with_roots<T>(response: &Response, look: impl FnOnce(&[Value]) -> T) -> T {
    let body = Decoded::of(&response.body, "");
    look(&Vec::from_iter(body.values(&response.headers).1.roots(&body.text)))
}

fn meaning_of(text: &[u8]) -> Option<u64> {
    Some(json::parse(text, Syntax::Loose).ok()?.roots(text).next()?.meaning())
}

fn add_texts_in_strings(value: Value, meanings: &mut FxHashSet<u64>) {
    if value.is(Kind::String) && matches!(value.raw(), [_, b'{' | b'[', ..]) {
        meanings.extend(value.bytes().and_then(|text| meaning_of(&text)));
    }
    value.children().for_each(|inner| add_texts_in_strings(inner, meanings));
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
