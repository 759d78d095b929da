//! Keeps credentials out of what is written, also where a server echoes them.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use regex::bytes::{Captures, Regex};

pub(super) const REDACTED: &str = "REDACTED";

/// Shorter secrets are found only as whole words, or ordinary data would be wrecked.
const DISTINCTIVE: usize = 8;

#[derive(Default)]
pub(super) struct Secrets {
    /// Longest first, so that a whole is replaced before its parts.
    patterns: Vec<(usize, Regex)>,
}

/// Whether a header only says how to talk to the server, and so is recorded as it is.
pub(super) fn is_harmless(header: &str) -> bool {
    let header = header.to_lowercase();
    let prefixes = ["accept", "content-", "user-agent", "prefer", "cache-control"];
    prefixes.iter().any(|prefix| header.starts_with(prefix)) || header.ends_with("version")
}

/// Whether an input's name says that its value is a credential.
pub(super) fn is_credential(key: &str) -> bool {
    ["password", "secret", "apikey", "accesstoken"].iter().any(|word| key.contains(word))
}

impl Secrets {
    /// Adds a header's value, and the parts of it that a server might repeat on their own.
    pub(super) fn add_header(&mut self, name: &str, value: &str) {
        let sensitive = ["auth", "key", "token", "secret", "pass", "cookie"];
        if value.len() < 4 && !sensitive.iter().any(|word| name.to_lowercase().contains(word)) {
            return;
        }
        self.add(value);
        let (scheme, token) = value.split_once(' ').unwrap_or(("", value));
        if !scheme.is_empty() && !scheme.contains('=') {
            self.add(token.trim());
        }
        let basic =
            STANDARD.decode(token.trim()).ok().filter(|_| scheme.eq_ignore_ascii_case("basic"));
        if let Some(pair) = basic.and_then(|pair| String::from_utf8(pair).ok()) {
            self.add(&pair);
            // An API key often goes as the user name, with no password.
            let (user, password) = pair.split_once(':').unwrap_or((&pair, ""));
            self.add(if password.len() < 2 { user } else { password });
        }
        let assigned = value.split([';', ',']).filter_map(|pair| pair.split_once('='));
        for part in assigned.map(|(_, part)| part.trim().trim_matches('"')) {
            if part.len() >= 4 {
                self.add(part);
            }
        }
    }

    pub(super) fn add(&mut self, secret: &str) {
        self.add_spellings(secret, "");
        if secret.len() >= DISTINCTIVE {
            self.add_spellings(&STANDARD_NO_PAD.encode(secret), "=*");
            self.add_spellings(&URL_SAFE_NO_PAD.encode(secret), "=*");
        }
    }

    fn add_spellings(&mut self, secret: &str, tail: &str) {
        let edge = |c: Option<char>| match c {
            Some(c) if c.is_ascii_alphanumeric() && secret.len() < DISTINCTIVE => r"(?-u:\b)",
            _ => "",
        };
        let spelt: String = secret.chars().map(spellings).collect();
        let pattern =
            format!("{}{spelt}{tail}{}", edge(secret.chars().next()), edge(secret.chars().last()));
        if secret.is_empty() || self.patterns.iter().any(|(_, known)| known.as_str() == pattern) {
            return;
        }
        let regex = regex::bytes::RegexBuilder::new(&pattern).size_limit(usize::MAX).build();
        self.patterns.push((secret.len(), regex.expect("every character is escaped")));
        self.patterns.sort_by_key(|(length, _)| std::cmp::Reverse(*length));
    }

    pub(super) fn scrub(&self, bytes: &[u8]) -> Vec<u8> {
        // Digits stand for digits, so that JSON holding the secret as a number stays valid.
        let stand_in =
            |found: &Captures| if found[0].iter().all(u8::is_ascii_digit) { "0" } else { REDACTED };
        let replace = |bytes: Vec<u8>, (_, regex): &(usize, Regex)| {
            regex.replace_all(&bytes, stand_in).into_owned()
        };
        self.patterns.iter().fold(bytes.to_vec(), replace)
    }

    pub(super) fn scrub_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.scrub(text.as_bytes())).into_owned()
    }
}

/// A pattern for one character as it is, or as JSON, a URL, HTML or UTF-16 spells it.
fn spellings(c: char) -> String {
    let literal = regex::escape(c.encode_utf8(&mut [0; 4]));
    let percent: String = c.to_string().bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
    let json: String =
        c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let code = u32::from(c);
    let named = match c {
        ' ' => r"|\+",
        '&' => "|&amp;",
        '<' => "|&lt;",
        '>' => "|&gt;",
        '"' => "|&quot;",
        _ => "",
    };
    let escapes = if matches!(c, '/' | '"' | '\\') { r"\\*" } else { "" };
    format!(
        r"(?:(?i-u:{percent}|{json}|&#0*{code};|&#x0*{code:x};{named})|{escapes}{literal}\x00?)"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scrubbed(header: &str, value: &str, text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add_header(header, value);
        secrets.scrub_text(text)
    }

    #[test]
    fn a_token_is_found_however_it_is_escaped() {
        let echoes = r"Bearer s3/cr+et=x s3\/cr\u002Bet=x s3%2Fcr%2bet%3Dx s3&#x2F;cr+et&#61;x czMvY3IrZXQ9eA==";
        assert_eq!(scrubbed("Authorization", "Bearer s3/cr+et=x", echoes), [REDACTED; 5].join(" "));
    }

    #[test]
    fn the_password_inside_basic_authentication_is_found() {
        let value = format!("Basic {}", STANDARD.encode("ann:hunter2"));
        assert_eq!(scrubbed("Authorization", &value, "ann has hunter2"), "ann has REDACTED");
    }

    #[test]
    fn a_short_secret_is_replaced_only_as_a_word_and_a_number_stays_one() {
        assert_eq!(scrubbed("X-Key", "1234", r#"{"a":1234,"b":512345}"#), r#"{"a":0,"b":512345}"#);
    }
}
