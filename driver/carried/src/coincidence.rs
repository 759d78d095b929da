//! Tells a value that was passed on from one that is equal by chance.

use super::passages::Holder;
use super::uses::{At, Use};
use crate::names;

/// How well the names on both sides say that they mean the same thing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Agreement {
    None,
    /// An identifier is used where one fits.
    Loose,
    /// The same name, or the `id` of a pet after `/pets/`.
    Close,
}

/// How well the names agree, unless it may well be chance. `path` is that of the request.
pub(crate) fn judge(holder: &Holder, used: &Use, path: &[String]) -> Option<Agreement> {
    let text = used.text.as_str();
    if matches!(
        text.to_lowercase().as_str(),
        "" | "/" | "0" | "1" | "-1" | "true" | "false" | "null" | "none"
    ) {
        return None;
    }
    let name = holder.name();
    let key = names::key(name);
    let identifies = names::identifies(name);
    let agreement = agreement(holder, &key, used, path);
    let length = text.chars().count();
    let digits = text.bytes().filter(u8::is_ascii_digit).count();
    let is_number = text.bytes().all(|byte| byte.is_ascii_digit() || b"-.".contains(&byte));
    let enough = match agreement {
        _ if used.at == At::Url => true,
        Agreement::Close if identifies => true,
        // A short number is in every long list somewhere.
        Agreement::Loose if identifies => {
            length >= 4 || (length >= 2 && holder.route.0.len() <= 2 && !holder.is_listed())
        }
        Agreement::Close | Agreement::Loose if !is_number && length >= 4 => true,
        _ if is_number => text.trim_end_matches('0').len() >= 6 && digits == length,
        _ => (length >= 6 && (identifies || digits > 0) || length >= 20) && !text.contains(' '),
    };
    enough.then_some(agreement)
}

/// Whether an identifier is used where it fits, even if it is as short as `1` and so proves nothing.
pub(crate) fn fits_as_identifier(holder: &Holder, used: &Use, path: &[String]) -> bool {
    let least = if holder.is_listed() { Agreement::Close } else { Agreement::Loose };
    names::identifies(holder.name())
        && !used.text.is_empty()
        && agreement(holder, &names::key(holder.name()), used, path) >= least
}

fn agreement(holder: &Holder, key: &str, used: &Use, path: &[String]) -> Agreement {
    let identifies = names::identifies(holder.name());
    let means = |thing: &str| holder.things.iter().any(|own| own == thing);
    match &used.at {
        At::Url => Agreement::Close,
        At::Segment(index) => {
            let things =
                index.checked_sub(1).map(|at| names::things(&path[at])).unwrap_or_default();
            let named = things.iter().any(|thing| key.starts_with(thing.as_str()));
            let owned = names::is_common(key) && things.iter().any(|thing| means(thing));
            match () {
                () if named || (owned && (identifies || key == "name")) => Agreement::Close,
                () if identifies => Agreement::Loose,
                () => Agreement::None,
            }
        }
        At::Slot(slot, _) => {
            let asked = names::key(slot.leaf());
            let same = asked == key && (identifies || !names::is_common(key));
            let qualified =
                asked.strip_suffix(key).is_some_and(means) || (identifies && means(&asked));
            let related = identifies && (asked.ends_with(key) || key.ends_with(&asked));
            match () {
                () if same && !names::is_common(key) || qualified => Agreement::Close,
                () if related => Agreement::Loose,
                () => Agreement::None,
            }
        }
    }
}
