//! Finds the places in which two responses to the same request differ.

use rustc_hash::FxHashMap;

use super::collected::Response;
use crate::recording::syntax::pointer;
use crate::recording::{Decoded, Kind, Value, header};

/// These headers follow from the time, as a cookie's expiry does, or from the whole body, so two runs may
/// agree on them by chance.
pub(super) const VOLATILE_HEADERS: [&str; 6] =
    ["date", "content-length", "etag", "expires", "last-modified", "set-cookie"];

/// Sorted JSON pointers and lower-case header names.
#[derive(Default)]
pub(super) struct Differences {
    /// The places that have other values.
    pub volatile: Vec<String>,
    /// The places of the first response that the second lacks, or has with another type.
    pub unsteady: Vec<String>,
}

impl Differences {
    pub(super) fn between(first: &Response, second: &Response) -> Self {
        let mut differences = Self::default();
        for (name, _) in &first.headers {
            let name = name.to_ascii_lowercase();
            let values = [first, second].map(|response| header(&response.headers, &name));
            if values[1].is_none() {
                differences.unsteady.push(name);
            } else if values[0] != values[1] || VOLATILE_HEADERS.contains(&name.as_str()) {
                differences.volatile.push(name);
            }
        }
        differences.compare_bodies(first, second);
        for paths in [&mut differences.volatile, &mut differences.unsteady] {
            paths.sort();
            paths.dedup();
        }
        differences
    }

    fn compare_bodies(&mut self, first: &Response, second: &Response) {
        let [own, other] = [first, second].map(|response| Decoded::of(&response.body, ""));
        let ((framing, tree), (other_framing, other_tree)) =
            (own.values(&first.headers), other.values(&second.headers));
        let is_comparable =
            first.has_usable_body && second.has_usable_body && framing == other_framing;
        let mut others = other_tree.roots(&other.text).filter(|_| is_comparable);
        for (position, root) in tree.roots(&own.text).enumerate() {
            let path = if framing.is_stream() { format!("/{position}") } else { String::new() };
            self.compare(path, root, others.next());
        }
    }

    fn compare(&mut self, path: String, value: Value, other: Option<Value>) {
        let Some(other) = other.filter(|other| other.is(value.kind())) else {
            return self.unsteady.push(path);
        };
        if value.raw() == other.raw() {
            return;
        }
        let below = |key: &str| {
            let mut child = path.clone();
            pointer::push(&mut child, key);
            child
        };
        match value.kind() {
            Kind::Object => {
                let keyed = other.properties().into_iter().map(|child| (child.key(), child));
                let others: FxHashMap<_, _> = keyed.collect();
                for child in value.properties() {
                    self.compare(below(&child.key()), child, others.get(&child.key()).copied());
                }
            }
            Kind::Array => {
                let mut others = other.children();
                for (position, child) in value.children().enumerate() {
                    self.compare(below(&position.to_string()), child, others.next());
                }
            }
            _ => self.volatile.push(path),
        }
    }
}
