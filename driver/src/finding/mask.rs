//! Hides the values of credentials, cookies and token-like fields.

use std::borrow::Cow;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::{Captures, Regex};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use crate::mutation::Row;

pub(crate) const MASK: &str = "***";

/// A name that ends in one of these holds a secret, whatever separates its words.
const ENDINGS: &str = "token|secret|password|passwd|passphrase|credential|cookie|authorization|\
    signature|jwt|bearer|csrf|xsrf|sessid|session[_-]?id|\
    (?:api|access|secret|private|signing|auth|client|license|encryption|session|app|subscription)\
    [_-]?key(?:[_-]?id)?";
/// These are too short to be told from the end of another word.
const WORDS: &[&str] = &["auth", "pass", "pwd", "sig", "sid", "otp", "session"];
/// Credentials that can be told by their form, whatever holds them.
const FORMS: &str = r"eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*|\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|whsec_|sk-|AIza|ya29\.|npm_|pypi-)[\w-]{16,}|\b(?:AKIA|ASIA)[0-9A-Z]{16}|\bBearer [\w.~+/=-]{8,}|\bBasic [A-Za-z0-9+/]{14,}={0,2}|\d{6,}:[\w-]{35}|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*";

/// Words are ASCII here, and `\w` stands only in brackets. Unicode's are many times slower.
fn pattern(text: &str) -> Regex {
    let text = text.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[:word:]").replace(r"\d", "[0-9]");
    Regex::new(&text).expect("the pattern is valid")
}

static NAME: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!("(?i-u)(?:{ENDINGS})s?(?:[_-]?(?:value|hash|\\d+))?$")));
/// Most text has nothing to hide, and this finds out quickly.
static HINT: LazyLock<Regex> = LazyLock::new(|| {
    let words = WORDS.join("|");
    pattern(&format!(r"(?i-u:{ENDINGS}|{words}|key=|@)|{}", FORMS.replace(r"\b", "")))
});
static FORM: LazyLock<Regex> = LazyLock::new(|| pattern(FORMS));
static USER: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^/?#@\s]+@"));
/// A parameter of a query or a cookie, or a property of JSON inside a string.
static PAIR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([\w-]+)(\]?=)[^&;#?\s"]+|([\w-]+)("\s*:\s*")(?:[^"\\]|\\.)+"#));

/// Whether a property, header or parameter of this name holds a secret.
pub(crate) fn is_secret(name: &str) -> bool {
    let last_word = || WORDS.contains(&name.to_snake_case().rsplit('_').next().unwrap_or(""));
    HINT.is_match(name) && (NAME.is_match(name) || last_word())
}

/// A URL, a request line or any other text, without the credentials in it.
pub(crate) fn text(text: &str) -> Cow<'_, str> {
    if !HINT.is_match(text) {
        return text.into();
    }
    let masked = FORM.replace_all(text, MASK);
    let masked = USER.replace_all(&masked, format!("://{MASK}@"));
    let masked = PAIR.replace_all(&masked, |found: &Captures| {
        let (at, is_parameter) = if found.get(1).is_some() { (1, true) } else { (3, false) };
        match is_secret(&found[at]) || (is_parameter && &found[at] == "key") {
            true => format!("{}{}{MASK}", &found[at], &found[at + 1]),
            false => found[0].to_owned(),
        }
    });
    if masked == text { text.into() } else { masked.into_owned().into() }
}

/// The JSON at `path`, a pointer or a header's name, without the credentials in it.
pub(crate) fn json<'a>(path: &str, json: &'a str) -> Cow<'a, str> {
    let secret = HINT.is_match(path) && path.split('/').any(is_secret);
    if !secret && !HINT.is_match(json) {
        return json.into();
    }
    // What is too deep or too odd to be parsed can't be shown to be harmless.
    let Ok(mut value) = serde_json::from_str(json) else { return format!("\"{MASK}\"").into() };
    if hide(&mut value, secret) { value.to_string().into() } else { json.into() }
}

/// Says whether anything changed.
fn hide(value: &mut Value, secret: bool) -> bool {
    let masked = match value {
        Value::Array(all) => return all.iter_mut().fold(false, |any, it| hide(it, secret) | any),
        Value::Object(all) => {
            let mut any = false;
            for (key, mut value) in std::mem::take(all) {
                let shown = text(&key);
                any |= hide(&mut value, secret || is_secret(&key)) | (shown != key);
                all.insert(shown.into_owned(), value);
            }
            return any;
        }
        Value::String(string) if string.is_empty() => return false,
        Value::String(_) | Value::Number(_) if secret => MASK.to_owned(),
        Value::String(string) => match text(string) {
            Cow::Owned(masked) => masked,
            Cow::Borrowed(_) => return false,
        },
        _ => return false,
    };
    *value = masked.into();
    true
}

/// A mutant's row as a report may show it.
pub(crate) fn row(mut row: Row) -> Row {
    let raw = |json: String| RawValue::from_string(json).unwrap_or_default();
    let was_string = row.before.get().starts_with('"');
    if let Cow::Owned(before) = json(&row.path, row.before.get()) {
        row.before = raw(before);
        // A mutant of a secret, such as the same in capitals, may no longer look like one.
        if was_string && row.after.get().contains('"') && row.after.get() != "\"\"" {
            row.after = to_raw_value(MASK).unwrap_or_default();
        }
    }
    if let Cow::Owned(after) = json(&row.path, row.after.get()) {
        row.after = raw(after);
    }
    for shown in row.request.iter_mut().chain([&mut row.endpoint, &mut row.path]) {
        if let Cow::Owned(masked) = text(shown) {
            *shown = masked;
        }
    }
    row
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_of_credentials_are_told_from_their_neighbours() {
        for name in ["access_token", "apiKey", "X-Api-Key", "set-cookie", "root_pass", "tokens"] {
            assert!(is_secret(name), "{name}");
        }
        for name in ["author", "token_type", "key", "compass", "design", "tokens_url", "passed"] {
            assert!(!is_secret(name), "{name}");
        }
    }

    #[test]
    fn a_url_keeps_all_but_its_credentials() {
        assert_eq!(
            text("GET https://me:pw@a.test/x?page=2&api_key=abc&key=def#top"),
            "GET https://***@a.test/x?page=2&api_key=***&key=***#top"
        );
    }

    #[test]
    fn secrets_are_found_by_path_by_key_and_by_form() {
        assert_eq!(json("/credentials/0/id", "17"), r#""***""#);
        assert_eq!(json("", r#"[{"a":1,"password":"x"}]"#), r#"[{"a":1,"password":"***"}]"#);
        assert_eq!(json("/note", r#""use ghp_0123456789abcdefghij""#), r#""use ***""#);
        assert_eq!(json("/raw", r#""{\"token\": \"x\"}""#), r#""{\"token\": \"***\"}""#);
        assert_eq!(json("/author", "[1.50, \"a@b.test\"]"), "[1.50, \"a@b.test\"]");
    }
}
