//! Makes up a value that can take a secret's place in any file, and gets the same mutants there.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::known::known;
use super::spellings::Found;

const LOWER: &[u8] = b"abcdefghijklmnopqrstuvwxyz";
/// Operators and the names of endpoints tell numbers, hex and words of one case from other text.
const ALPHABETS: [&[u8]; 4] =
    [b"1234567890", b"abcdef0123456789", LOWER, b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"];

/// Random letters and digits that have only the secret's length and kind. They follow from the
/// secret's position among the known ones, so that equal values stay equal.
pub fn stand_in(found: &Found) -> String {
    let secret = known().secrets[found.value].0.clone();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(found.value as u64);
    let mut one_of = |letters: &[u8]| char::from(letters[random.random_range(0..letters.len())]);
    let is_separator = |byte: &u8| b"-_".contains(byte);
    let fits = |alphabet: &&[u8]| {
        secret.bytes().all(|byte| alphabet.contains(&byte) || is_separator(&byte))
    };
    let alphabet = ALPHABETS.into_iter().find(fits);
    let is_name = secret.bytes().all(|byte| byte.is_ascii_alphanumeric() || is_separator(&byte));
    let letter = |(position, byte): (usize, u8)| match alphabet {
        Some(_) if is_separator(&byte) => char::from(byte),
        // A number must not start with a zero, and hex must not pass for a number.
        Some(_) if position == 0 && byte.is_ascii_digit() => one_of(&ALPHABETS[0][..9]),
        Some(alphabet) if position < 2 => one_of(&alphabet[..6]),
        Some(alphabet) => one_of(alphabet),
        None if position == 1 || (position == 0 && !byte.is_ascii_alphabetic()) => {
            one_of(ALPHABETS[0])
        }
        None if position == 2 && !is_name => '.',
        None => one_of(&LOWER[6..]),
    };
    secret.bytes().enumerate().map(letter).collect()
}
