//! Keeps credentials out of what is written, also where a server echoes them.

use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use httpmut_base::secrets::{Finder, replace};

pub(super) const REDACTED: &str = "REDACTED";

#[derive(Default)]
pub(super) struct Secrets {
    values: Vec<String>,
    /// This is made at the first search after a new value.
    finder: OnceLock<Finder>,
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
        if !self.values.iter().any(|known| known == secret) {
            self.values.push(secret.to_owned());
            self.finder = OnceLock::new();
        }
    }

    pub(super) fn scrub(&self, bytes: &[u8]) -> Vec<u8> {
        let finder =
            self.finder.get_or_init(|| Finder::new(self.values.iter().map(String::as_str)));
        replace(bytes, &finder.find(bytes), |found| {
            // Digits stand for digits, so that JSON holding the secret as a number stays valid.
            let is_number = bytes[found.span.clone()].iter().all(u8::is_ascii_digit);
            if is_number { "0" } else { REDACTED }.to_owned()
        })
    }

    pub(super) fn scrub_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.scrub(text.as_bytes())).into_owned()
    }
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
