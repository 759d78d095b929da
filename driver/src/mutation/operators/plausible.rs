//! Another string of the same form, which a parser takes as readily as the recorded one.

use std::ops::Range;

use rand::RngExt;

use super::dates::{Dated, dated};
use super::{Random, draw};

/// `text` is not empty.
pub(super) fn another(text: &str, random: &mut Random) -> String {
    if let Some(date) = dated(text).and_then(|dated| another_date(&dated, random)) {
        return date;
    }
    let span = url_word(text).or_else(|| {
        let is_address = !text.contains(' ')
            && text.rsplit_once('@').is_some_and(|(_, host)| host.contains('.'));
        let mailbox =
            text.find('@').filter(|_| is_address).and_then(|at| longest_word(text, 0..at));
        mailbox.or_else(|| free_word(text))
    });
    let Some(span) = span else {
        // Nothing in it is an ASCII letter or digit.
        return text.chars().chain(text.chars().last()).collect();
    };
    let word = &text[span.clone()];
    let new =
        draw::until(|| another_word(word, word.len() == text.len(), random), |new| new != word);
    [&text[..span.start], &new, &text[span.end..]].concat()
}

/// In another year, and on a day that could be a month, since 03/04 may be read either way.
fn another_date(Dated { date, layout, rest }: &Dated, random: &mut Random) -> Option<String> {
    let mut other = |old: i8| draw::until(|| random.random_range(1..=12), |&new| new != old);
    let year = if date.year() > 1971 { date.year() - 1 } else { date.year() + 1 };
    let new = jiff::civil::Date::new(year, other(date.month()), other(date.day())).ok()?;
    Some(format!("{}{rest}", new.strftime(layout)))
}

fn words(text: &str, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = within.start;
    text.as_bytes()[within].split(|byte| !byte.is_ascii_alphanumeric()).filter_map(move |word| {
        let span = start..start + word.len();
        start = span.end + 1;
        // After a percent sign or a backslash, it is part of an escape.
        (!word.is_empty() && !text[..span.start].ends_with(['%', '\\'])).then_some(span)
    })
}

fn longest_word(text: &str, within: Range<usize>) -> Option<Range<usize>> {
    words(text, within).max_by_key(Range::len)
}

/// In a time or an IP address the last number has the most room; elsewhere, the longest word.
/// Either way that is the last group of a UUID, which holds neither its version nor its variant.
fn free_word(text: &str) -> Option<Range<usize>> {
    match text.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        true => longest_word(text, 0..text.len()),
        false => words(text, 0..text.len()).last(),
    }
}

/// A word of a URL's last path segment, before any extension or template, or else of its host.
fn url_word(text: &str) -> Option<Range<usize>> {
    let host = text.find("://").filter(|_| !text.contains(' '))? + 3;
    let mut end = text[host..].find(['?', '#', '{']).map_or(text.len(), |at| host + at);
    loop {
        let start = text[host..end].rfind('/').map_or(host, |at| host + at + 1);
        let stem = text[start..end].rfind('.').map_or(end, |at| start + at);
        match longest_word(text, start..stem) {
            None if start > host => end = start - 1,
            word => return word,
        }
    }
}

/// Digits stay digits, hex stays hex, and letters keep their case.
fn another_word(word: &str, is_alone: bool, random: &mut Random) -> String {
    let bytes = word.as_bytes();
    if let [start @ .., last] = bytes
        && bytes.iter().all(u8::is_ascii_digit)
    {
        // One up or down keeps a month, a minute or a part of an IP address in its range.
        let last = match last {
            _ if is_alone && !start.is_empty() => draw::one_of(b"0123456789", random),
            b'0' | b'1' => last + 1,
            _ => last - 1,
        };
        return start.iter().copied().chain([last]).map(char::from).collect();
    }
    let is_hex = bytes.iter().all(u8::is_ascii_hexdigit)
        && (bytes.len() >= 6 || bytes.iter().any(u8::is_ascii_digit));
    let alphabet = if is_hex { &draw::LOWER[..6] } else { draw::LOWER };
    let like = |&byte: &u8| match byte {
        b'a'..=b'z' => draw::one_of(alphabet, random),
        b'A'..=b'Z' => draw::one_of(alphabet, random).to_ascii_uppercase(),
        _ => draw::one_of(b"123456789", random),
    };
    bytes.iter().map(like).map(char::from).collect()
}
