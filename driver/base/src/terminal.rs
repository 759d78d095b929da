//! The characters that a terminal takes for commands.

/// Whether a terminal would obey `letter`, break the line at it, or reorder the text around it.
pub fn steers(letter: char) -> bool {
    (letter.is_control() && !matches!(letter, '\n' | '\t'))
        || matches!(letter, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}
