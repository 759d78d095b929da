//! Guesses which fields of an API its tests assert, from the keys that they name below each request.
//!
//! A pool fails once for each asserted field in it, and is split each time. With those fields decided
//! first, most pools pass at once. A wrong guess costs a probe, and is never taken for a verdict.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::model::{MutantNo, Questions, Verdicts};
use crate::mutation::{Part, upwards};
use crate::plan::clues::Message;

/// The assertions about a response are taken to end at the next request, or after so many lines.
const MOST_LINES: usize = 60;
/// A field is guessed in at most so many responses.
const MOST_GUESSES: usize = 2;

/// The mutants of `questions` whose whole path a test names below the request, in order.
pub(super) fn guesses(verdicts: &Verdicts, questions: &Questions) -> Vec<MutantNo> {
    let index = verdicts.index;
    let request_line = |target, exchange: u32| {
        index.recording(target).exchanges()[exchange as usize].asker()?.line.as_ref()
    };
    let lines = verdicts.of_api().iter().filter_map(|it| request_line(it.0, it.1));
    let words = words_below(verdicts, lines.collect());
    let mut exchanges_by_use = FxHashMap::<_, Vec<_>>::default();
    let mut guesses = Vec::new();
    for question in questions.iter() {
        let (target, own) = (index.target_of(question.mutant), index.place(question.mutant));
        let Some(words) = request_line(target, own.exchange).and_then(|it| words.get(it)) else {
            continue;
        };
        let (recording, place) = (index.recording(target), index.mutant(question.mutant).place);
        let keys = upwards(recording.places(), place).map(|it| recording.key(it));
        let mut keys = keys.filter(|key| !matches!(&**key, "" | "*")).peekable();
        let is_field = own.part == Part::Body && own.end == place + 1 && keys.peek().is_some();
        if is_field && keys.all(|key| words.has_words_of(&key)) {
            let exchanges = exchanges_by_use.entry(question.about).or_default();
            if exchanges.len() < MOST_GUESSES && !exchanges.contains(&(target, own.exchange)) {
                exchanges.push((target, own.exchange));
                guesses.push(question.mutant);
            }
        }
    }
    guesses
}

/// The words that follow each of the `requests`, which are lines of files. A request's arguments don't count.
fn words_below<'r>(
    verdicts: &Verdicts,
    requests: BTreeSet<&'r (String, u32)>,
) -> BTreeMap<&'r (String, u32), Message> {
    let mut all = BTreeMap::new();
    for (file, requests) in &requests.into_iter().chunk_by(|(file, _)| file) {
        let lines =
            Vec::from_iter(verdicts.code.get(&**file).into_iter().flat_map(|it| it.lines()));
        let mut requests = requests.peekable();
        while let Some(request @ (_, line)) = requests.next() {
            let count = requests.peek().map_or(MOST_LINES, |(_, next)| (next - line) as usize);
            let below = lines.iter().skip((*line as usize).saturating_sub(1));
            let text = below.take(count.min(MOST_LINES)).join("\n");
            all.insert(request, Message::new(after_arguments(&text)));
        }
    }
    all
}

/// What follows the first call in `code` that has a string or several lines as its arguments.
fn after_arguments(code: &str) -> &str {
    let (mut depth, mut has_text) = (0, false);
    for (position, letter) in code.char_indices() {
        match letter {
            '(' => depth += 1,
            ')' if depth == 1 && has_text => return &code[position..],
            ')' if depth > 0 => depth -= 1,
            '\n' if depth == 0 => return &code[position..],
            '"' | '\'' | '`' | '\n' => has_text |= depth > 0,
            _ => {}
        }
    }
    code
}
