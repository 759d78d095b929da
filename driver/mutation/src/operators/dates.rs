//! Recognises a date at the start of a string.

use jiff::civil::Date;

/// The `strftime` layouts that are recognised, each with the length of a date in that layout.
const LAYOUTS: [(&str, usize); 10] = [
    ("%Y-%m-%d", 10),
    ("%Y/%m/%d", 10),
    ("%m/%d/%Y", 10),
    ("%d/%m/%Y", 10),
    ("%d.%m.%Y", 10),
    ("%d-%m-%Y", 10),
    ("%a, %d %b %Y", 16),
    ("%d %b %Y", 11),
    ("%b %d, %Y", 12),
    ("%Y%m%dT", 9),
];

pub(super) struct Dated<'a> {
    pub(super) date: Date,
    pub(super) layout: &'static str,
    /// What follows the date, such as a time.
    pub(super) rest: &'a str,
}

pub(super) fn dated(text: &str) -> Option<Dated<'_>> {
    // Every layout has at least six digits in its first 16 bytes, which rules out most strings fast.
    if text.bytes().take(16).filter(u8::is_ascii_digit).count() < 6 {
        return None;
    }
    LAYOUTS.into_iter().find_map(|(layout, length)| {
        let (start, rest) = text.split_at_checked(length)?;
        let date = Date::strptime(layout, start).ok()?;
        (date.strftime(layout).to_string() == start).then_some(Dated { date, layout, rest })
    })
}
