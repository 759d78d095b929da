//! Hides the credentials in URLs, names and messages.

use std::borrow::Cow;
use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::{Captures, Match, Regex};

use super::MASK;
use super::names::{is_secret, is_secret_parameter, may_name_a_secret};
use crate::secrets::{self, PLACEHOLDER};

/// Credentials that can be told by their form, whatever holds them.
static FORM: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"eyJ[\w-]{8,}\.[\w-]{4,}\.[\w-]*",
        r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[sr]k_(?:live|test)_|whsec_|sk-|AIza|ya29\.|npm_|pypi-)[\w-]{16,}",
        r"\b(?:AKIA|ASIA)[0-9A-Z]{16}",
        r"\bBearer [\w.~+/=-]{8,}",
        r"\bBasic [A-Za-z0-9+/]{14,}={0,2}",
        r"[0-9]{6,}:[\w-]{35}",
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*",
    ];
    pattern(&forms.join("|"))
});
static USER_IN_URL: LazyLock<Regex> = LazyLock::new(|| pattern(r"://[^/?#@\s]+@"));
/// A parameter of a query, a form or a cookie.
pub(super) static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?<name>[\w.%\[\]-]+)=(?<value>[^&;#?\s"]+)"#));
/// A quoted value.
const QUOTED: &str =
    r#"(?:"(?<value>(?:[^"\\]|\\.)+)|b?'(?<single>(?:[^'\\]|\\.)+)|\\+"(?<escaped>[^"\\]+))"#;
/// A quoted value after its name, as JSON, Python, JavaScript and OAuth 1 write it.
pub(super) static PROPERTY: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r#"(?<name>[\w.-]+)\\*["']?\s*(?::|=>?)\s*\[?{QUOTED}"#)));
/// A name and value pair: `"name": "token", "value": "abc"`, or `("token", "abc")`.
pub(super) static PAIR: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?<name>[\w.-]+)\\*["'],\s*"#;
    let value_key = r#"\\*["']?[Vv]alue\\*["']?\s*:\s*"#;
    pattern(&format!(r#"[(\[:]\s*b?\\*["']{name}(?:{value_key})?{QUOTED}"#))
});
/// A line such as `password: abc`, perhaps after the marks with which a tool quotes it.
static LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?m)^(?:E )?[ \t<>|*#+-]*(?<name>[\w-]+): +(?<value>[^\r\n]+)"));
/// A header in the middle of a line.
static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"\b(?<name>Authorization|Cookie|X-[\w-]+|[\w]+-Key): +(?<value>[^\r\n]+)")
});

/// A value that a test runner has shortened, as in `abc...xyz`.
static SHORTENED: LazyLock<Regex> = LazyLock::new(|| pattern(r"[\w+/=-]*(?:\.\.\.|…)[\w+/=-]*"));

/// Words are ASCII here, and `\w` stands only in brackets. Unicode's are many times slower.
fn pattern(text: &str) -> Regex {
    let text = text.replace(r"\b", r"(?-u:\b)").replace(r"\w", "[:word:]");
    Regex::new(&text).expect("the pattern is valid")
}

/// A quick test that is false only if there is nothing to mask in `json`, which is not parsed.
pub(super) fn may_hold_a_secret(json: &str) -> bool {
    json.contains(['=', '@'])
        || json.contains("\\u")
        || may_name_a_secret(json)
        || FORM.is_match(json)
        || json.contains(MASK)
        || !secrets::find(json.as_bytes()).is_empty()
}

/// A URL, a request line or a name, without the credentials in it.
pub(crate) fn text(text: &str) -> Cow<'_, str> {
    let mut masked = secrets::hide_text(text);
    for pattern in [&PLACEHOLDER, &FORM] {
        if let Cow::Owned(replaced) = pattern.replace_all(&masked, MASK) {
            masked = replaced.into();
        }
    }
    if masked.contains('@') {
        masked = USER_IN_URL.replace_all(&masked, format!("://{MASK}@")).into_owned().into();
    }
    if masked.contains(['"', '\'']) && may_name_a_secret(&masked) {
        for pattern in [&PROPERTY, &PAIR] {
            masked = hide_values(pattern, &masked, |name, _| is_secret(name.as_str())).into();
        }
    }
    if masked.contains('=') {
        masked = hide_parameters(&masked).into();
    }
    if masked == text { text.into() } else { masked }
}

/// As [`text`], for what may also quote headers or settings, such as the output of a test.
pub(crate) fn message(message: &str) -> Cow<'_, str> {
    let mut masked = text(message);
    let whole_or_mask =
        |found: &Captures| if secrets::has_piece(&found[0]) { MASK } else { &found[0] }.to_owned();
    if let Cow::Owned(replaced) = SHORTENED.replace_all(&masked, whole_or_mask) {
        masked = replaced.into();
    }
    if masked.contains(": ") {
        for pattern in [&LINE, &HEADER] {
            masked = hide_values(pattern, &masked, |name, _| is_secret(name.as_str())).into();
        }
    }
    if masked == message { message.into() } else { masked }
}

fn hide_parameters(text: &str) -> String {
    // Elsewhere than in OAuth, `state` is a filter such as `state=open`.
    let is_oauth = ["code=", "client_id=", "token="].iter().any(|sign| text.contains(sign));
    hide_values(&PARAMETER, text, |found, value| {
        let decoded = percent_decode_str(found.as_str()).decode_utf8_lossy();
        // A bracket that stays open starts the parameters of a test, as in `test_login[user=ann]`.
        let name = match decoded.rsplit_once('[') {
            Some((_, inside)) if !inside.ends_with(']') => inside,
            _ => &decoded,
        };
        let before = &text[..found.start()];
        let is_in_query =
            name == decoded && (before.is_empty() || before.ends_with(['?', '&', '#', ';']));
        let is_secret_in_query =
            is_secret_parameter(name) || (is_oauth && matches!(name, "state" | "nonce"));
        name == "key"
            || is_secret(name)
            || (is_in_query && is_secret_in_query)
            || encodes_a_secret(value)
    })
}

/// Whether a parameter's value is itself a URL or a form with a secret, as a redirect's often is.
fn encodes_a_secret(value: &str) -> bool {
    let decoded = percent_decode_str(value).decode_utf8_lossy();
    let names_a_secret = |part: &str| {
        let Some(before) = part.strip_suffix('=') else { return false };
        before.rsplit(['?', '&', '#', ';', '/']).next().is_some_and(is_secret_parameter)
    };
    // Base64 ends in `=`, which gives no parameter a value.
    decoded.trim_end_matches('=').split_inclusive('=').any(names_a_secret)
        || USER_IN_URL.is_match(&decoded)
}

/// Whether the quoted `value` in `text` is itself a key, as `name` is in `{"password": "secret1", "name": "Ann"}`.
pub(super) fn is_key(text: &str, value: Match) -> bool {
    regex::regex!(r#"^\\*["']\s*:"#).is_match(&text[value.end()..])
}

/// The name and the value that one of the patterns has `found`.
pub(super) fn named_value<'a>(found: &Captures<'a>) -> (Match<'a>, Match<'a>) {
    let value = ["value", "single", "escaped"].iter().find_map(|group| found.name(group));
    found.name("name").zip(value).expect("each pattern has both groups")
}

/// Masks the value in each match of `pattern` for which `is_hidden(name, value)` holds.
fn hide_values(pattern: &Regex, text: &str, is_hidden: impl Fn(Match, &str) -> bool) -> String {
    let (mut masked, mut copied, mut searched) = (String::new(), 0, 0);
    while let Some(found) = pattern.captures_at(text, searched) {
        let (name, value) = named_value(&found);
        searched = value.end();
        let is_pair = std::ptr::eq(pattern, &*PAIR);
        if is_hidden(name, value.as_str()) && !(is_pair && is_key(text, value)) {
            masked.extend([&text[copied..value.start()], MASK]);
            copied = value.end();
        } else if value.as_str().contains(['"', ':']) {
            // A harmless property may hold secret ones, as when JSON is kept in a string.
            searched = value.start();
        }
    }
    masked + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::{message, text};

    #[test]
    fn a_url_keeps_all_but_its_credentials() {
        let cases = [
            (
                "GET https://me:pw@a.test/x?page=2&api_key=abc&key=def#top",
                "GET https://***@a.test/x?page=2&api_key=***&key=***#top",
            ),
            ("/back?code=abc&state=def&lang=en", "/back?code=***&state=***&lang=en"),
            ("/issues?state=open&cursor=a2V5==", "/issues?state=open&cursor=a2V5=="),
            (
                "/in?next=%2Fa%3Ftoken%3Dabc&user%5Bpassword%5D=x",
                "/in?next=***&user%5Bpassword%5D=***",
            ),
            ("/a?Policy=x&Key-Pair-Id=y&Expires=1", "/a?Policy=***&Key-Pair-Id=***&Expires=1"),
        ];
        for (url, masked) in cases {
            assert_eq!(text(url), masked);
        }
    }

    #[test]
    fn a_message_loses_the_secrets_that_languages_print() {
        let messages = [
            r#"got {"id": 1, "apiToken": "abc"}"#,
            r#"got "{\"apiToken\": \"abc\"}""#,
            "got {'Authorization': ['token abc']}",
            r#"got {"body": "{\"apiToken\": \"abc\"}"}"#,
            "got { clientSecret: 'abc' }",
            "got [('X-Api-Key', b'abc')]",
            r#"got [{"name": "DB_PASSWORD", "value": "abc"}]"#,
            r#"OAuth oauth_token="abc""#,
            "sent\n> authorization: token abc\n",
            "sent the header Cookie: id=abc",
            r#"Get "https://a.test/v1?api_key=abc": dial tcp"#,
        ];
        for sent in messages {
            let masked = message(sent);
            assert!(!masked.contains("abc") && masked.contains("***"), "{masked}");
        }
    }

    #[test]
    fn names_of_files_and_tests_are_not_taken_for_properties() {
        for line in [
            "cannot read data/token.json: it is empty",
            "test_auth.py::test_token: Passes.",
            "test_token[code=404]",
            r#"{"kind": "password", "full_name": "Ann"}"#,
        ] {
            assert_eq!(message(line), line);
        }
    }
}
