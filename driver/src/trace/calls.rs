//! Sums up how the client asks for each response, and finds the responses whose status it lets go unread.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::locating::{Address, Found, Locator};
use super::notes::{Head, Note, Reader, Stack};
use super::reads::Reads;
use crate::language::{self, Fate, FlowFile};
use crate::model::{Call, CodeLine, MutantIndex, TargetNo, TestName};
use crate::mutation::Part;

/// The names by which HTTP libraries are asked for a response.
const REQUESTS: &[&str] = &[
    "fetch",
    "request",
    "send",
    "execute",
    "get",
    "post",
    "put",
    "patch",
    "delete",
    "head",
    "stream",
    "get_response",
    "post_form",
    "run_request",
];

/// The client's files, each parsed once.
#[derive(Default)]
struct Sources(FxHashMap<Arc<str>, Option<FlowFile>>);

impl Sources {
    fn of(&mut self, at: &CodeLine) -> Option<&FlowFile> {
        self.0.entry(at.file.clone()).or_insert_with(|| language::read_flow(&at.file)).as_ref()
    }

    /// What becomes of a response on its way out through `lines`, and at which of them.
    fn follow_response<'l>(&mut self, lines: &'l [CodeLine]) -> Option<(Fate, &'l CodeLine)> {
        let mut callees = REQUESTS.to_vec();
        for at in lines {
            match self.of(at).map_or(Fate::PassedOn, |file| file.fate(at.line, &callees)) {
                Fate::Returned => callees = Vec::from_iter(at.function.rsplit('.').next()),
                fate => return Some((fate, at)),
            }
        }
        None
    }

    /// Whether a failure on the first of `lines` reaches the test as an error.
    fn gives_error(&mut self, lines: &[CodeLine]) -> bool {
        lines.iter().all(|at| self.of(at).is_some_and(|it| it.gives_error(at.line) != Some(false)))
    }
}

#[derive(Default)]
struct Seen<'n> {
    call: Call,
    /// The lines that led to the request.
    lines: &'n [CodeLine],
}

/// `reads` are those in the same `notes`.
pub(super) fn of(
    index: &MutantIndex,
    locator: &mut Locator,
    notes: &[Note],
    reads: &Reads,
) -> BTreeMap<TargetNo, Vec<Call>> {
    let (mut all, mut sources) = (BTreeMap::<_, Seen>::new(), Sources::default());
    let exchange_of =
        |(target, place): Address| (target, index.target(target).places()[place as usize].exchange);
    let mut update = |found: Found, change: &mut dyn FnMut(&mut Call)| {
        for address in &*found.addresses {
            change(&mut all.entry((*address, found.test.clone())).or_default().call);
        }
    };
    for note in notes {
        match note {
            Note::Raw { reader: Reader { at: Some(at), test }, head, .. } => {
                let found = locator.find_head(head.clone(), test.clone());
                update(found, &mut |call| _ = call.raw_read.get_or_insert_with(|| at.clone()));
            }
            Note::Parsed { reader: Reader { at: Some(at), test }, document, .. } => {
                let Found { addresses, test } =
                    locator.find_document(document.clone(), test.clone());
                let found =
                    Found { addresses: addresses.iter().copied().map(exchange_of).collect(), test };
                update(found, &mut |call| _ = call.parse.get_or_insert_with(|| at.clone()));
            }
            Note::Named { reader, document, pointer, name } => {
                let Found { addresses, test } =
                    locator.find_document(document.clone(), reader.test.clone());
                for root in &*addresses {
                    let Some(place) = locator.follow(*root, pointer) else { continue };
                    let found =
                        Found { addresses: [exchange_of(*root)].into(), test: test.clone() };
                    update(found, &mut |call| call.names.push((place, name.clone())));
                }
            }
            Note::Decoded(Stack { reader, lines, head, .. }) => {
                let found = locator.find_head(head.clone(), reader.test.clone());
                if found.test == reader.test {
                    let fails = head.status == 204 && sources.gives_error(lines);
                    update(found, &mut |call| {
                        (call.parse, call.fails_to_parse) = (lines.first().cloned(), fails)
                    });
                }
            }
            _ => {}
        }
    }
    for ((head, test), stacks) in requests(notes) {
        let Found { addresses, test } = locator.find_head(head.clone(), test.clone());
        // Responses that look alike are told apart by their order.
        for (address, stack) in addresses.iter().zip(stacks.iter().cycle()) {
            let seen = all.entry((*address, test.clone())).or_default();
            seen.lines = &stack.lines;
            seen.call.test_line = stack.test_line;
        }
    }

    let is_status = |(target, place): &Address| {
        index.target(*target).places()[*place as usize].part == Part::Status
    };
    let by_client = reads
        .reads
        .iter()
        .filter_map(|read| Some(((read.target, *read.place.as_ref().ok()?), &read.test)));
    let by_anybody = by_client.chain(reads.looks.iter().map(|look| (look.place, &look.test)));
    let status_reads: FxHashSet<_> = by_anybody
        .filter(|(place, _)| is_status(place))
        .map(|(place, test)| (exchange_of(place), test))
        .collect();
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for ((address @ (target, exchange), test), Seen { mut call, lines }) in all {
        let is_read = [&test, &None].iter().any(|test| status_reads.contains(&(address, *test)));
        // Only a response that the tracer has watched would have shown a read of its status.
        let is_watched = !lines.is_empty() || call.raw_read.is_some();
        if is_watched && !is_read {
            call.status_ignored = match sources.follow_response(lines) {
                Some((Fate::Dropped, at)) => Some(at.clone()),
                None if !lines.is_empty() => None,
                _ => call.body_read().cloned(),
            };
        }
        let (request, entry) = (lines.first().cloned(), lines.last().cloned());
        by_target.entry(target).or_default().push(Call { exchange, test, request, entry, ..call });
    }
    by_target
}

/// The notes of requests, in order, by the head of their response and their test.
fn requests(notes: &[Note]) -> impl Iterator<Item = ((&Head, &Option<TestName>), Vec<&Stack>)> {
    let stacks = notes.iter().filter_map(|note| match note {
        Note::Requested(stack) => Some(((&stack.head, &stack.reader.test), stack)),
        _ => None,
    });
    stacks.into_group_map().into_iter().sorted_by_key(|(key, _)| *key)
}
