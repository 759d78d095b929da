//! Keeps text from recordings and tests from steering a terminal.

use std::borrow::Cow;

/// `text` with what would steer a terminal spelt out. Line feeds and tabs stay.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(steers) {
        return text.into();
    }
    let spelt = |letter: char| {
        if steers(letter) { letter.escape_default().to_string() } else { letter.into() }
    };
    text.replace("\r\n", "\n").chars().map(spelt).collect::<String>().into()
}

/// Whether a terminal would obey `letter`, or reorder the text around it.
pub(crate) fn steers(letter: char) -> bool {
    (letter.is_control() && !matches!(letter, '\n' | '\t'))
        || matches!(letter, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}
