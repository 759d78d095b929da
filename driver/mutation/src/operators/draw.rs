//! Random values within the ranges.

use rand::RngExt;

use crate::site::Random;
use crate::{Kind, Ranges};

pub(super) const LOWER: &[u8] = b"abcdefghijklmnopqrstuvwxyz";
const ALPHANUMERIC: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";

pub(super) fn one_of<T: Copy>(choices: &[T], random: &mut Random) -> T {
    choices[random.random_range(0..choices.len())]
}

/// Draws until a value is accepted. The caller must make sure that some value can be.
pub(super) fn until<T>(mut draw: impl FnMut() -> T, accept: impl Fn(&T) -> bool) -> T {
    loop {
        let value = draw();
        if accept(&value) {
            return value;
        }
    }
}

pub(super) fn count((least, most): (usize, usize), random: &mut Random) -> usize {
    random.random_range(least..=most)
}

pub(super) fn letters(alphabet: &[u8], length: usize, random: &mut Random) -> String {
    (0..length).map(|_| char::from(one_of(alphabet, random))).collect()
}

pub(super) fn string_of(length: usize, random: &mut Random) -> String {
    letters(ALPHANUMERIC, length, random)
}

pub(super) fn string(ranges: &Ranges, random: &mut Random) -> String {
    string_of(count(ranges.string_length, random), random)
}

pub(super) fn integer(ranges: &Ranges, random: &mut Random) -> i64 {
    random.random_range(ranges.integer.0..=ranges.integer.1)
}

/// A random float. It has a decimal point and no exponent, so that both JSON and YAML parsers read
/// it as a float.
pub(super) fn float(ranges: &Ranges, random: &mut Random) -> String {
    let (least, most) = ranges.float;
    let exact = random.random_range(least..=most);
    let rounded = (exact * 100.0).round() / 100.0;
    let number =
        if most - least >= 1.0 && (least..=most).contains(&rounded) { rounded } else { exact };
    if number.fract() == 0.0 { format!("{number}.0") } else { number.to_string() }
}

/// A JSON value of the given type: a random scalar, or an empty array or object.
pub(super) fn value(kind: Kind, ranges: &Ranges, random: &mut Random) -> String {
    match kind {
        Kind::Null => "null".into(),
        Kind::Bool => random.random::<bool>().to_string(),
        Kind::Number => integer(ranges, random).to_string(),
        Kind::String => format!("\"{}\"", string(ranges, random)),
        Kind::Array => "[]".into(),
        Kind::Object => "{}".into(),
    }
}

pub(super) fn scalar(ranges: &Ranges, random: &mut Random) -> String {
    value(one_of(&[Kind::Bool, Kind::Number, Kind::String], random), ranges, random)
}
