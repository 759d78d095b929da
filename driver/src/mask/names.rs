//! Tells from the name of a property, header or parameter whether its value is a secret.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::Regex;

/// Words that make a name secret wherever they stand in it. They are written without separators,
/// and may be joined to the word before them, as in `csrftoken`.
const SECRET_WORDS: &str = "token|secret|password|passwd|passphrase|passcode|pwd|credential|cookie|\
    authorization|signature|jwt|bearer|csrf|xsrf|hmac|sessid|sessionid|connectionstring|\
    verifier|clientassertion|samlresponse|\
    (?:api|access|secret|private|signing|auth|client|license|encryption|session|app|subscription|\
    consumer|master|account|shared|admin|service)key(?:id)?|\
    (?:auth|access|device|recovery|backup|verification|security|otp|mfa)code";
/// Words that are common in harmless names too, and so count only as the whole last word.
const SECRET_LAST_WORDS: &[&str] = &["auth", "pass", "sig", "sid", "otp", "totp", "session"];
/// A last word that only stands for what the words before it name, as in `auth_header`.
const HOLDING_WORDS: &[&str] = &["value", "hash", "header", "string"];
/// A last word that makes a name a fact about a secret, as in `token_type`.
const DESCRIBING_WORDS: &str = "type url uri endpoint name count length limit usage status error \
    scope scopes method methods algorithm version format policy enabled required supported \
    expires expiry expiration ttl lifetime at in date time";

/// A last word that makes a name a setting for the use of a secret, as in `COOKIE_DOMAIN`.
const SETTING_WORDS: &str = "host hostname domain port path file dir directory region issuer audience \
    mode timeout prefix user username email provider backend store helper scheme location";

/// Parameters of OAuth, single sign-on and signed URLs whose names are harmless outside a query.
const SECRET_PARAMETERS: &str = "key code assertion ticket appid policy key-pair-id googleaccessid \
    hdnts hdnea oauth_nonce code_challenge user_code";

/// Most names have none of these fragments, and need no closer look. Every secret word has one.
static FRAGMENT: LazyLock<Regex> = LazyLock::new(|| {
    let fragments = "(?i-u)token|secret|pass|pwd|credential|cookie|auth|sig|jwt|bearer|srf|hmac|\
                     sess|connection|verifier|assertion|saml|key|code|sid|otp";
    Regex::new(fragments).expect("the pattern is valid")
});
static ENDS_IN_SECRET_WORD: LazyLock<Regex> = LazyLock::new(|| {
    // A name in one case shows no word boundaries, so some words are looked for anywhere in it.
    let pattern = format!("(?:{SECRET_WORDS})s?(?:value|hash)?[0-9]*$|password|secretkey|apikey");
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A quick test that is false only if nothing in `text` is a name for which [`is_secret`] holds.
pub(super) fn may_name_a_secret(text: &str) -> bool {
    FRAGMENT.is_match(text)
}

/// Whether a property, header or parameter of this name holds a secret.
pub(crate) fn is_secret(name: &str) -> bool {
    if !may_name_a_secret(name) {
        return false;
    }
    let snake_case = name.to_snake_case();
    let words: Vec<&str> = snake_case.split('_').collect();
    let Some(last) = words.last() else { return false };
    if is_among(DESCRIBING_WORDS, last) {
        return false;
    }
    let last_telling = words.iter().rfind(|word| !HOLDING_WORDS.contains(word));
    if last_telling.is_some_and(|word| SECRET_LAST_WORDS.contains(word)) {
        return true;
    }
    let mut so_far = String::new();
    words.iter().any(|word| {
        so_far.push_str(word);
        ENDS_IN_SECRET_WORD.is_match(&so_far)
    })
}

/// As [`is_secret`], but sure enough for the value to be hidden under other names too.
pub(super) fn names_the_secret_itself(name: &str) -> bool {
    is_secret(name) && !ends_in_one_of(SETTING_WORDS, name)
}

/// Whether a parameter of a query or a form holds a secret.
pub(super) fn is_secret_parameter(name: &str) -> bool {
    is_secret(name) || is_among(SECRET_PARAMETERS, name)
}

/// Whether a property with this key gives the name in a name and value pair.
pub(super) fn holds_name(key: &str) -> bool {
    ends_in_one_of("name key k n header field parameter param property variable label", key)
}

/// Whether a property with this key gives the value in a name and value pair.
pub(super) fn holds_value(key: &str) -> bool {
    ends_in_one_of("value values val v content contents", key)
}

/// Whether the last word of `name` is among `words`.
fn ends_in_one_of(words: &str, name: &str) -> bool {
    // Splitting a name into words is slow, and the last letters rule out most names.
    let has_ending = |word: &str| {
        let ending = name.len().checked_sub(word.len()).and_then(|start| name.get(start..));
        ending.is_some_and(|ending| ending.eq_ignore_ascii_case(word))
    };
    words.split(' ').any(has_ending)
        && name.to_snake_case().rsplit('_').next().is_some_and(|last| is_among(words, last))
}

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::is_secret;

    #[test]
    fn a_secret_word_counts_anywhere_in_a_name_and_in_any_spelling() {
        let names = "access_token apiKey APIkey X-Api-Key set-cookie root_pass tokens csrftoken \
                     secretKeyBase SECRET_KEY_BASE SECRETKEYBASE passwordConfirmation token2 \
                     client.secret.prod AWSAccessKeyId privateKeyPem authHeader user[password] \
                     oauth_consumer_key code_verifier recoveryCodes JSESSIONID";
        for name in names.split(' ') {
            assert!(is_secret(name), "{name}");
        }
    }

    #[test]
    fn names_that_only_resemble_or_describe_a_secret_are_left_alone() {
        let names = "author token_type tokenExpiresAt key compass design tokens_url passed \
                     secretary tokenizer pass_rate session_title status_code code";
        for name in names.split(' ') {
            assert!(!is_secret(name), "{name}");
        }
    }
}
