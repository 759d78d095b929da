//! The secrets that this process has learnt so far.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use rustc_hash::{FxHashMap, FxHashSet};

use super::MASK;
use super::spellings::{Finder, Found, replace};

/// There is one for the whole program, since any text that it writes may have a secret in it.
static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(RwLock::default);

/// So many bytes in a row seldom agree with a secret by chance.
const PIECE: usize = 8;

#[derive(Default)]
pub(super) struct Known {
    /// The values, each with a name of its own, in the order in which they were learnt.
    pub secrets: Vec<(Arc<str>, String)>,
    values: FxHashSet<Arc<str>>,
    /// How many values have gone under each name.
    namesakes: FxHashMap<String, u32>,
    /// This is made at the first search after a new value.
    finder: OnceLock<Finder>,
    /// Every run of [`PIECE`] bytes in the values. This is made in the same way.
    pieces: OnceLock<FxHashSet<[u8; PIECE]>>,
}

pub(super) fn known() -> RwLockReadGuard<'static, Known> {
    KNOWN.read().unwrap_or_else(PoisonError::into_inner)
}

/// From now on `value` is a secret. `name` is what it went under, such as a variable or a header.
pub fn add(name: &str, value: &str) {
    let known = &mut *KNOWN.write().unwrap_or_else(PoisonError::into_inner);
    let value = Arc::<str>::from(value);
    if !known.values.insert(Arc::clone(&value)) {
        return;
    }
    // The name must do for a variable of the shell.
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
    let name = name.trim_start_matches(|letter: char| !letter.is_ascii_alphabetic());
    let name = if name.is_empty() { "SECRET".to_owned() } else { name.to_ascii_uppercase() };
    let count = known.namesakes.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
    let name = if *count == 1 { name } else { format!("{name}__{count}") };
    known.secrets.push((value, name));
    (known.finder, known.pieces) = Default::default();
}

/// Where `text` has known secrets.
pub fn find(text: &[u8]) -> Vec<Found> {
    let known = known();
    let values = || known.secrets.iter().map(|(value, _)| &**value);
    known.finder.get_or_init(|| Finder::new(values())).find(text)
}

/// Whether `text` has part of a known secret, as it does if a client or a test runner has cut one short.
pub fn has_piece(text: &str) -> bool {
    fn pieces(text: &str) -> impl Iterator<Item = [u8; PIECE]> {
        text.as_bytes().windows(PIECE).filter_map(|piece| piece.try_into().ok())
    }
    let known = known();
    let all = || known.secrets.iter().flat_map(|(value, _)| pieces(value)).collect();
    pieces(text).any(|piece| known.pieces.get_or_init(all).contains(&piece))
}

/// `text` with the mask in place of each known secret.
pub fn hide(text: &[u8]) -> Cow<'_, [u8]> {
    match &find(text)[..] {
        [] => text.into(),
        found => replace(text, found, |_| MASK.to_owned()).into(),
    }
}

pub fn hide_text(text: &str) -> Cow<'_, str> {
    match hide(text.as_bytes()) {
        Cow::Borrowed(_) => text.into(),
        Cow::Owned(hidden) => String::from_utf8_lossy(&hidden).into_owned().into(),
    }
}
