//! Writes recorded text as a string literal that it cannot break out of.

/// The languages differ in how they write a character by its number, and in what they interpolate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Escapes {
    /// `\u00e9` and `\U0001f600`, as in Python, Go and C++.
    FixedWidth,
    /// `\u{e9}`, as in JavaScript and Rust.
    Braced,
    /// `\u00e9`, and a pair of those for a larger number, as in Java and JSON.
    Utf16,
    /// Braced, in a language that interpolates after this character, as Ruby and PHP do.
    BracedAnd(char),
}

/// The literal is one line of printable characters between two of `quote`.
pub(crate) fn string(text: &str, quote: char, escapes: Escapes) -> String {
    let mut literal = String::from(quote);
    for letter in text.chars() {
        match letter {
            '\n' => literal += "\\n",
            '\r' => literal += "\\r",
            '\t' => literal += "\\t",
            _ if letter == quote || letter == '\\' || escapes == Escapes::BracedAnd(letter) => {
                literal.extend(['\\', letter]);
            }
            ' '..='~' => literal.push(letter),
            // Rust leaves a character as it is only if it is printable and stands by itself.
            _ if letter.escape_debug().len() == 1 => literal.push(letter),
            _ => literal += &by_number(letter, escapes),
        }
    }
    literal.push(quote);
    literal
}

fn by_number(letter: char, escapes: Escapes) -> String {
    let number = u32::from(letter);
    match escapes {
        Escapes::Braced | Escapes::BracedAnd(_) => format!("\\u{{{number:x}}}"),
        Escapes::FixedWidth if number > 0xFFFF => format!("\\U{number:08x}"),
        Escapes::FixedWidth | Escapes::Utf16 => {
            letter.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Escapes, string};

    #[test]
    fn each_language_gets_its_own_escapes() {
        let cases = [
            (Escapes::FixedWidth, r#""é'\"\n#{a}$b\u202e\U000e0001""#),
            (Escapes::Utf16, r#""é'\"\n#{a}$b\u202e\udb40\udc01""#),
            (Escapes::BracedAnd('#'), r#""é'\"\n\#{a}$b\u{202e}\u{e0001}""#),
            (Escapes::BracedAnd('$'), r#""é'\"\n#{a}\$b\u{202e}\u{e0001}""#),
        ];
        for (escapes, literal) in cases {
            assert_eq!(string("é'\"\n#{a}$b\u{202e}\u{e0001}", '"', escapes), literal);
        }
    }
}
