//! Accounts for every response: who reads which of its values, and which values escape.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::lines::{Code, Declarations};
use super::locating::{Address, Containers, Found, Locator, Member};
use super::notes::{self, Bound, Head, Note, Reader};
use super::{calls, status};
use crate::model::{
    self, Access, Call, CodeLine, MutantIndex, ReadMap, TargetNo, TestName, UseName,
};
use crate::mutation::{Kind, Part};

/// One read by the client, of one place.
#[derive(Clone)]
pub(super) struct Read {
    pub name: UseName,
    pub test: Option<TestName>,
    pub access: Access,
    pub target: TargetNo,
    pub place: Member,
    pub can_be_handed: bool,
    pub through: Option<CodeLine>,
    pub member: Option<model::Member>,
}

/// A read that is no use: that of a test, or of a serialiser.
pub(super) struct Look {
    pub test: Option<TestName>,
    pub place: Address,
    /// Whether it is of all that is inside the place, and not only of the value there.
    pub is_of_all_inside: bool,
}

#[derive(Default)]
pub(super) struct Reads {
    pub reads: Vec<Read>,
    pub looks: Vec<Look>,
    /// The keys that a line found in something that no recording has, and that are so not always missing.
    pub found_elsewhere: FxHashSet<UseName>,
    /// The lines on which tests compare something with a recording's own value.
    pub echoes: BTreeSet<(TargetNo, Option<TestName>, CodeLine)>,
    /// The lines that get values from an imitation which has no text, each with its test.
    pub untapped: BTreeSet<(CodeLine, Option<TestName>)>,
    /// The exchanges of each recording whose bodies nobody was seen to read.
    pub unread: BTreeMap<TargetNo, Vec<u32>>,
    pub calls: BTreeMap<TargetNo, Vec<Call>>,
    /// The lines that take bodies for a decoder which the tracer doesn't know.
    pub undecoded: BTreeSet<CodeLine>,
}

pub(super) struct Accountant<'a> {
    index: &'a MutantIndex,
    pub locator: Locator<'a>,
    pub all: Reads,
    /// The exchanges whose bodies a parser that the tracer follows has got.
    parsed: FxHashSet<Address>,
    /// The exchanges in whose bodies a value was read, or has escaped.
    pub touched: FxHashSet<Address>,
}

impl Reads {
    /// The reads of the `failed` tests are lost, and their responses escape.
    pub(super) fn of(
        (index, opens, containers): (&MutantIndex, &ReadMap, &Containers),
        notes: Vec<Note>,
        failed: &BTreeSet<TestName>,
        code: &mut Code,
    ) -> Self {
        let locator = Locator::new(index, opens, containers, &notes);
        let (all, parsed, touched) = Default::default();
        let mut accountant = Accountant { index, locator, all, parsed, touched };
        let have_all_failed = failed.len() == opens.tests().len();
        let is_lost = |note: &Note| {
            let test = note.reader().and_then(|reader| reader.test.as_ref());
            !failed.is_empty() && test.map_or(have_all_failed, |test| failed.contains(test))
        };
        let (lost, kept): (Vec<_>, Vec<_>) = notes.into_iter().partition(is_lost);
        accountant.add_all(&kept, code);
        let calls = calls::of(index, &mut accountant.locator, &kept, &accountant.all);
        let accounted_in_failed = accountant.add_lost(&lost);

        let mut unread = BTreeMap::new();
        for target in index.recordings().filter(|target| opens.is_opened(*target)) {
            // A test that failed may not have got as far as a response that another test has read.
            let is_of_failed = opens.openers(target).any(|test| failed.contains(test));
            let accounted = if is_of_failed { &accounted_in_failed } else { &accountant.touched };
            let values = index.target(target).places().iter().filter(|place| place.depth == 1);
            let exchanges: BTreeSet<_> = values.map(|place| place.exchange).collect();
            let own = Vec::from_iter(
                exchanges.into_iter().filter(|it| !accounted.contains(&(target, *it))),
            );
            unread.extend((!own.is_empty()).then_some((target, own)));
        }
        Self { unread, calls, ..accountant.all }
    }
}

impl Accountant<'_> {
    fn add_all(&mut self, notes: &[Note], code: &mut Code) {
        let followed = notes.iter().filter_map(|note| match note {
            Note::Followed(value) => Some(identity(value)),
            _ => None,
        });
        let followed: FxHashSet<_> = followed.collect();
        let declarations = Declarations::of(notes);
        self.add_models(notes, code);
        self.add_unwatched_statuses(notes);
        for note in notes {
            match note {
                Note::Value(value)
                    if value.how == Access::Escaped && followed.contains(&identity(value)) => {}
                Note::Value(value) => self.add_value(value, declarations.line_of(value, code)),
                Note::Head { reader, how, key, head } => self.add_head(reader, *how, head, key),
                Note::Parsed { reader, document, is_followed } => {
                    let found = self.locator.find_document(document.clone(), reader.test.clone());
                    let exchanges =
                        Vec::from_iter(found.addresses.iter().map(|it| self.exchange_of(*it)));
                    match &reader.at {
                        // A parser that gives the test its values hands them over unread.
                        None if !is_followed => self.touched.extend(&exchanges),
                        Some(at) if !is_followed => self.let_escape(at, &found),
                        _ => {}
                    }
                    self.parsed.extend(exchanges);
                }
                Note::Untapped { reader: Reader { at: Some(at), test } } => {
                    self.all.untapped.insert((at.clone(), test.clone()));
                }
                Note::Echo { reader: Reader { at: Some(at), test }, document } => {
                    let Found { addresses, test } =
                        self.locator.find_document(document.clone(), test.clone());
                    self.all
                        .echoes
                        .extend(addresses.iter().map(|it| (it.0, test.clone(), at.clone())));
                }
                _ => {}
            }
        }
        let raw_reads = notes.iter().filter_map(|note| match note {
            Note::Raw { reader, head, is_buffering } => Some((reader, head, *is_buffering)),
            _ => None,
        });
        let mut is_parsed = |(reader, head, _): &(&Reader, &Head, bool)| {
            let found = self.locator.find_head((*head).clone(), reader.test.clone());
            found.addresses.iter().any(|it| self.parsed.contains(it))
        };
        let before_parser = raw_reads.clone().filter(|read| read.2 && is_parsed(read));
        let before_parser = FxHashSet::from_iter(before_parser.map(|(reader, ..)| &reader.at));
        // Such a line takes every body, whether or not the client has a use for it.
        for (reader, head, is_buffering) in
            raw_reads.filter(|(it, ..)| it.at.is_none() || !before_parser.contains(&it.at))
        {
            let reads_before = self.all.reads.len();
            self.add_raw(reader, head, code);
            // The first read is that of the body itself.
            let has_values = self.all.reads.len() > reads_before + 1;
            self.all.undecoded.extend(reader.at.clone().filter(|_| is_buffering && has_values));
        }
    }

    /// Has one line of the client read the status of each response whose status the tracer can't watch.
    fn add_unwatched_statuses(&mut self, notes: &[Note]) {
        let requests = notes.iter().filter_map(|note| match note {
            Note::Requested(stack) if stack.is_status_watched == Some(false) => Some(stack),
            _ => None,
        });
        let requests = Vec::from_iter(requests.filter(|stack| !stack.lines.is_empty()));
        let Some(at) = status::line_for_whole_client(&requests) else { return };
        let first = self.all.reads.len();
        for stack in requests {
            let reader = Reader { at: Some(at.clone()), test: stack.reader.test.clone() };
            self.add_head(&reader, Access::Required, &stack.head, &None);
        }
        self.all.reads[first..].iter_mut().for_each(|read| read.can_be_handed = false);
    }

    /// Has the documents in the notes of failed tests escape where they were parsed or else first read.
    /// Gives their exchanges.
    fn add_lost(&mut self, notes: &[Note]) -> FxHashSet<Address> {
        let mut first_lines = FxHashMap::default();
        for note in notes {
            if let Note::Parsed { reader, document, .. }
            | Note::Bound(Bound { reader, document, .. })
            | Note::Value(notes::Value { reader, document, .. }) = note
                && let Some(at) = &reader.at
            {
                first_lines.entry((document, &reader.test)).or_insert(at);
            }
        }
        let mut exchanges = FxHashSet::default();
        for ((document, test), at) in first_lines {
            let found = self.locator.find_document(document.clone(), test.clone());
            exchanges.extend(found.addresses.iter().map(|root| self.exchange_of(*root)));
            self.let_escape(at, &found);
        }
        exchanges
    }

    pub(super) fn exchange_of(&self, (target, place): Address) -> Address {
        (target, self.index.target(target).places()[place as usize].exchange)
    }

    /// `declared` is the line of the schema that has the key, if a library reads it for that schema.
    fn add_value(&mut self, value: &notes::Value, declared: Option<CodeLine>) {
        let notes::Value { reader, document, pointer, key, is_text, is_by_library, .. } = value;
        let is_guess = *is_by_library && declared.is_none() && value.how == Access::Missing;
        if self.locator.is_other_json(document) || is_guess {
            return;
        }
        let Found { addresses, test } =
            self.locator.find_document(document.clone(), reader.test.clone());
        let mut places = Vec::new();
        for &root @ (target, _) in &*addresses {
            self.touched.insert(self.exchange_of(root));
            let Some(place) = self.locator.follow(root, pointer) else { continue };
            let is_object = self.index.target(target).places()[place as usize].kind == Kind::Object;
            places.push((
                target,
                match key {
                    Some(_) if *is_text && is_object => {
                        self.locator.member((target, place), "#text")
                    }
                    Some(key) if !is_text => self.locator.member((target, place), key),
                    _ => Ok(place),
                },
            ));
        }
        let Some(at) = reader.at.clone() else {
            return self.add_looks(test, places, key.is_none());
        };
        let (how, through) = match &declared {
            Some(_) if value.how == Access::Escaped => (Access::Optional, Some(at.clone())),
            other => (value.how, other.as_ref().map(|_| at.clone())),
        };
        let name = (declared.unwrap_or(at), Part::Body, key.clone());
        self.add(name, test, (how, through), places);
    }

    fn add_head(&mut self, reader: &Reader, how: Access, head: &Head, key: &Option<Arc<str>>) {
        let Found { addresses, test } = self.locator.find_head(head.clone(), reader.test.clone());
        let places =
            addresses.iter().map(|it| (it.0, self.locator.in_head(*it, key.as_deref()))).collect();
        let part = if key.is_some() { Part::Header } else { Part::Status };
        match &reader.at {
            Some(at) => self.add((at.clone(), part, key.clone()), test, (how, None), places),
            None => self.add_looks(test, places, false),
        }
    }

    /// A body that the client takes as text or bytes escapes there, unless a parser that the tracer
    /// follows gets it and the line doesn't search it.
    fn add_raw(&mut self, reader: &Reader, head: &Head, code: &mut Code) {
        let Found { addresses, test } = self.locator.find_head(head.clone(), reader.test.clone());
        let Some(at) = &reader.at else { return self.touched.extend(&*addresses) };
        let search = regex!(
            r"\bre\.\w+\(|\.(search|match|matchAll|findall|exec|includes|indexOf|scan|match\?|include\?)\(|=~|['\x22] +in "
        );
        if addresses.iter().any(|it| self.parsed.contains(it)) && !search.is_match(code.line(at)) {
            return;
        }
        let roots = addresses.iter().flat_map(|&(target, exchange)| {
            let places = self.index.target(target).places().iter().zip(0..);
            let roots =
                places.filter(move |(it, _)| it.exchange == exchange && it.part == Part::Body);
            roots.filter(|(place, _)| place.parent.is_none()).map(move |(_, root)| (target, root))
        });
        self.let_escape(at, &Found { addresses: roots.collect(), test });
    }

    /// Makes a use at the line `at` of each value inside the places that were `found`.
    pub(super) fn let_escape(&mut self, at: &CodeLine, found: &Found) {
        for &root @ (target, start) in &*found.addresses {
            self.touched.insert(self.exchange_of(root));
            let recording = self.index.recording(target);
            let places = recording.places();
            for place in start..places[start as usize].end {
                // The elements of a list go with the list.
                let is_element = places[place as usize].parent.is_some()
                    && places[place as usize].position().is_some();
                if place == start || !is_element {
                    let key = if place == start {
                        "the body".into()
                    } else {
                        recording.key(place).into()
                    };
                    self.all.reads.push(Read {
                        name: (at.clone(), Part::Body, Some(key)),
                        test: found.test.clone(),
                        access: Access::Escaped,
                        target,
                        place: Ok(place),
                        can_be_handed: false,
                        through: None,
                        member: None,
                    });
                }
            }
        }
    }

    fn add_looks(
        &mut self,
        test: Option<TestName>,
        places: Vec<(TargetNo, Member)>,
        is_of_all_inside: bool,
    ) {
        let places = places.into_iter().filter_map(|(target, place)| Some((target, place.ok()?)));
        self.all.looks.extend(places.map(|place| Look {
            test: test.clone(),
            place,
            is_of_all_inside,
        }));
    }

    fn add(
        &mut self,
        name: UseName,
        test: Option<TestName>,
        (access, through): (Access, Option<CodeLine>),
        mut places: Vec<(TargetNo, Member)>,
    ) {
        // The client or a test may have added the key, or taken it out.
        places.retain(|(_, place)| place.is_err() == (access == Access::Missing));
        if places.is_empty() && access != Access::Missing {
            self.all.found_elsewhere.insert(name.clone());
        }
        self.all.reads.extend(places.into_iter().map(|(target, place)| {
            let (name, test, through) = (name.clone(), test.clone(), through.clone());
            Read { name, test, access, target, place, can_be_handed: true, through, member: None }
        }));
    }
}

/// What the note of an escape has in common with the note that the value was followed after all.
fn identity(value: &notes::Value) -> impl Eq + std::hash::Hash {
    (&value.reader.at, &value.reader.test, &value.document, &value.pointer, &value.key)
}
