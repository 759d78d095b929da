//! Tells whether two objects are of one kind, such as two users, by their keys.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use xxhash_rust::xxh3::xxh3_64;

use crate::recording::{Kind, Value};

/// Two objects are of one kind if the keys that both have are at least this share of all their keys.
const LEAST_OVERLAP: f64 = 0.6;

/// Keys and strings are hashed.
#[derive(Default, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    /// In order.
    keys: Vec<u64>,
    /// The keys such as `type` that say which kind of object this is, each with its string.
    marks: Vec<(u64, u64)>,
}

/// Whether `property` says which kind of object has it, as `"type": "user"` does.
pub(super) fn is_mark(property: Value) -> bool {
    let key = property.exact_key();
    let names_kind = matches!(&*key, b"kind" | b"object" | b"event" | b"__typename")
        || key.ends_with(b"type")
        || key.ends_with(b"Type");
    names_kind && property.is(Kind::String)
}

impl Shape {
    pub(crate) fn of(object: Value) -> Self {
        let mut shape = Self::default();
        for property in object.children().filter(|_| object.is(Kind::Object)) {
            let key = property.exact_key();
            shape.keys.push(xxh3_64(&key));
            if is_mark(property) {
                shape.marks.push((xxh3_64(&key), xxh3_64(property.raw())));
            }
        }
        shape.keys.sort_unstable();
        shape
    }

    /// A hash of the keys alone.
    pub(crate) fn hash_of_keys(&self) -> u64 {
        FxBuildHasher.hash_one(&self.keys)
    }

    pub(super) fn size(&self) -> usize {
        self.keys.len()
    }

    pub(super) fn has(&self, key: Value) -> bool {
        self.keys.binary_search(&xxh3_64(&key.exact_key())).is_ok()
    }

    /// How many of its keys `other` lacks.
    pub(super) fn keys_beyond(&self, other: &Self) -> usize {
        self.keys.iter().filter(|key| other.keys.binary_search(key).is_err()).count()
    }

    /// Whether the two have much the same keys, whatever their marks say.
    pub(super) fn resembles(&self, other: &Self) -> bool {
        let is_enough = |shared: usize| {
            shared as f64 >= LEAST_OVERLAP * (self.size() + other.size() - shared) as f64
        };
        is_enough(self.size().min(other.size())) && is_enough(self.size() - self.keys_beyond(other))
    }

    pub(super) fn is_like(&self, other: &Self) -> bool {
        let differs =
            |(key, text): &(u64, u64)| other.marks.iter().any(|it| it.0 == *key && it.1 != *text);
        !self.marks.iter().any(differs) && self.resembles(other)
    }
}
