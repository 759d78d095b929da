//! Changes the parts of a string, which are its runs of letters and digits. A client may use only one.

use std::ops::Range;

use super::dates::dated;
use super::plausible::words;

/// A URL's scheme is no part, nor is a letter in a time. Of a date only the time has parts, since a
/// mutant changes its year, month and day.
fn parts(text: &str) -> Vec<Range<usize>> {
    if let Some(dated) = dated(text) {
        let time = text.len() - dated.rest.len();
        let numbers = regex::regex!(r"\d\d+").find_iter(&text[time..]);
        return numbers.map(|found| time + found.start()..time + found.end()).collect();
    }
    let start = text.find("://").filter(|_| !text.contains(' ')).map_or(0, |colon| colon + 3);
    words(text, start..text.len()).collect()
}

/// Whether a mutant that gives `text` another value of the same form leaves some of its parts as they are.
pub fn has_several_parts(text: &str) -> bool {
    parts(text).len() > usize::from(dated(text).is_none())
}

/// `text` with another first and last character in each part, or in `only` the part at that position.
/// None if it has no such part.
pub fn with_other_parts(text: &str, only: Option<usize>) -> Option<String> {
    let parts = parts(text);
    let chosen = only.map_or(Some(&parts[..]), |position| parts.get(position..=position))?;
    let mut bytes = text.as_bytes().to_vec();
    for part in chosen {
        // A number that changes only in its last digit mostly stays a valid minute, hour or port.
        let is_number = bytes[part.clone()].iter().all(u8::is_ascii_digit);
        let first = if is_number { part.end - 1 } else { part.start };
        for position in [first, part.end - 1] {
            bytes[position] = match text.as_bytes()[position] {
                least @ (b'0' | b'1' | b'a' | b'A') => least + 1,
                other => other - 1,
            };
        }
    }
    String::from_utf8(bytes).ok().filter(|_| !chosen.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_part_changes_and_the_form_stays() {
        let all = |text| with_other_parts(text, None).unwrap();
        assert_eq!(all("FW_17.0-dev"), "EV_16.1-ceu");
        assert_eq!(all("https://a.test/é/x%20y"), "https://b.sess/é/w%20y");
        assert_eq!(all("2020-01-31T23:59:00Z"), "2020-01-31T22:58:01Z");
        assert_eq!(with_other_parts("FW_17.0-dev", Some(1)).unwrap(), "FW_16.0-dev");
        assert_eq!(with_other_parts("FW_17", Some(2)), None);
        let several = ["ann", "2020-01-31", "ann lee", "2020-01-31 10"].map(has_several_parts);
        assert_eq!(several, [false, false, true, true]);
    }
}
