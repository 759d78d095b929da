//! Makes a different string of the same form, which a parser accepts like the recorded one.

use std::ops::Range;

use rand::RngExt;

use super::dates::{Dated, dated};
use super::{Random, draw};

/// A string that differs from `text` in its date or in one word. `text` must not be empty.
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
        // The text has no ASCII letter or digit to change, so its last character is repeated.
        return text.chars().chain(text.chars().last()).collect();
    };
    let word = &text[span.clone()];
    let new =
        draw::until(|| another_word(word, word.len() == text.len(), random), |new| new != word);
    [&text[..span.start], &new, &text[span.end..]].concat()
}

/// A date in another year. Its day is at most 12, so that it is valid whether a client reads 03/04
/// with the day or the month first.
fn another_date(Dated { date, layout, rest }: &Dated, random: &mut Random) -> Option<String> {
    let mut other = |old: i8| draw::until(|| random.random_range(1..=12), |&new| new != old);
    let year = if date.year() > 1971 { date.year() - 1 } else { date.year() + 1 };
    let new = jiff::civil::Date::new(year, other(date.month()), other(date.day())).ok()?;
    Some(format!("{}{rest}", new.strftime(layout)))
}

pub(super) fn words(text: &str, within: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    let mut start = within.start;
    text.as_bytes()[within].split(|byte| !byte.is_ascii_alphanumeric()).filter_map(move |word| {
        let span = start..start + word.len();
        start = span.end + 1;
        // A word after a percent sign or a backslash is part of an escape, and must stay.
        (!word.is_empty() && !text[..span.start].ends_with(['%', '\\'])).then_some(span)
    })
}

fn longest_word(text: &str, within: Range<usize>) -> Option<Range<usize>> {
    words(text, within).max_by_key(Range::len)
}

/// The word that is least likely to be constrained by the string's format. That is the longest
/// word or, in a string without letters such as a time or an IP address, the last number. In a UUID
/// both rules pick the last group, which holds neither the version nor the variant.
fn free_word(text: &str) -> Option<Range<usize>> {
    if text.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        longest_word(text, 0..text.len())
    } else {
        words(text, 0..text.len()).last()
    }
}

/// The word to change in a URL. It is in the last path segment that has one, before any extension
/// or template, or else in the host. None if `text` is not a URL.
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

/// A random word like `word`: digits stay digits, hex stays hex, and letters keep their case.
/// `is_alone` says that the word is the whole string.
fn another_word(word: &str, is_alone: bool, random: &mut Random) -> String {
    let bytes = word.as_bytes();
    if let [start @ .., last] = bytes
        && bytes.iter().all(u8::is_ascii_digit)
    {
        // Changing the last digit by one keeps a month, a minute or an IP address valid.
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
