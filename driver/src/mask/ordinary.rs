//! Tells the values that go under a secret's name and are no secret, as in `USE_TOKEN=true`. Hiding
//! one of those everywhere would wreck the output.

use std::path::Path;

use heck::ToSnakeCase;

use super::MASK;

const SHORTEST: usize = 6;
/// A word or a number that is shorter than this turns up in ordinary data.
const SHORTEST_PLAIN: usize = 8;

/// The words of switches, and those of which tests make up their credentials.
const COMMON_WORDS: &str = "true false yes no on off none null nil undefined unknown unset empty \
    enable enabled disable disabled required optional default always never auto automatic strict \
    include omit same origin local localhost development production staging sandbox example \
    internal external anonymous standard test tests testing fake dummy mock mocked sample valid \
    invalid wrong bad expired old new my your some the a not is change me changeme placeholder \
    redacted filtered masked hidden removed secret secrets token tokens password passphrase key \
    api apikey access refresh client user username admin auth authorization bearer basic digest \
    session cookie id value private public credential credentials signature postgres keychain";

/// Whether `value` can't be a secret, or can't be told from ordinary text.
pub(super) fn is_ordinary(value: &str) -> bool {
    let is_all = |class: fn(&u8) -> bool| value.bytes().all(|byte| class(&byte));
    let is_plain = || is_all(u8::is_ascii_digit) || is_all(u8::is_ascii_alphabetic);
    let is_common = |word: &str| COMMON_WORDS.split(' ').any(|common| common == word);
    value.len() < SHORTEST
        || (is_plain() && value.trim_end_matches('0').len() < SHORTEST_PLAIN)
        || value.to_snake_case().split('_').all(|word| word.is_empty() || is_common(word))
        || value.contains(MASK)
        || is_template(value)
        || Path::new(value).exists()
}

/// Whether `value` only marks where a secret goes, as `<TOKEN>`, `{{token}}` and `$TOKEN` do.
fn is_template(value: &str) -> bool {
    let name = value.trim_matches(['<', '>', '{', '}', '$', '[', ']']);
    value.starts_with(['<', '{', '$', '[']) && is_words(name)
}

/// Whether `value` is only words in one case, which a random secret seldom is.
pub(super) fn is_words(value: &str) -> bool {
    let is_all =
        |case: fn(&u8) -> bool| value.bytes().all(|byte| case(&byte) || b"-_. /".contains(&byte));
    is_all(u8::is_ascii_lowercase) || is_all(u8::is_ascii_uppercase)
}

#[cfg(test)]
mod tests {
    use super::is_ordinary;

    #[test]
    fn switches_and_made_up_names_are_ordinary_and_weak_passwords_are_not() {
        let ordinary =
            "1 true Disabled 300000 131072 status test-token access_token <SENSITIVE> /dev/null";
        ordinary.split(' ').for_each(|value| assert!(is_ordinary(value), "{value}"));
        let secret = "hunter2 swordfish 48151623 test-token-81f3 пароль-пароль";
        secret.split(' ').for_each(|value| assert!(!is_ordinary(value), "{value}"));
    }
}
