//! The paths and conditions by which a [`Layout`](super::Layout) names the parts of a document.
//!
//! A path is a JSON pointer with three more kinds of step: `*` for every member, `**` for the value
//! itself and everything below it, and `..` for the parent. A `|` parts alternatives.

use crate::syntax::{Kind, Value, pointer};

/// A value, which is the last one, after all that are around it.
pub(super) type Trail<'a> = Vec<Value<'a>>;

/// What the first alternative that finds anything finds, from the end of `trail`.
pub(super) fn find_all<'a>(trail: &[Value<'a>], path: &str) -> Vec<Trail<'a>> {
    let mut found = path.split('|').map(|alternative| follow(trail, alternative));
    found.find(|trails| !trails.is_empty()).unwrap_or_default()
}

/// The first value that is there and is not null.
pub(super) fn find<'a>(trail: &[Value<'a>], path: &Option<String>) -> Option<Value<'a>> {
    each(trail, path).next()
}

/// The values of all the alternatives that are there and are not null.
pub(super) fn each<'a>(
    trail: &[Value<'a>],
    path: &Option<String>,
) -> impl Iterator<Item = Value<'a>> {
    let trails = path.iter().flat_map(|path| path.split('|')).flat_map(|one| follow(trail, one));
    trails.filter_map(|mut trail| trail.pop()).filter(|value| !value.is(Kind::Null))
}

fn follow<'a>(trail: &[Value<'a>], path: &str) -> Vec<Trail<'a>> {
    let path = if path.starts_with("..") { format!("/{path}") } else { path.to_owned() };
    pointer::keys(&path).fold(vec![trail.to_vec()], |trails, key| {
        trails.iter().flat_map(|trail| step(trail, &key)).collect()
    })
}

fn step<'a>(trail: &[Value<'a>], key: &str) -> Vec<Trail<'a>> {
    let Some((&value, around)) = trail.split_last() else { return Vec::new() };
    let with = |member: Value<'a>| [trail, &[member]].concat();
    match key {
        ".." => Vec::from_iter((!around.is_empty()).then(|| around.to_vec())),
        "*" => value.children().map(with).collect(),
        "**" => {
            let containers = value.children().filter(|member| member.kind().is_container());
            [trail.to_vec()]
                .into_iter()
                .chain(containers.flat_map(|member| step(&with(member), key)))
                .collect()
        }
        _ if value.is(Kind::Array) => {
            Vec::from_iter(key.parse().ok().and_then(|index| value.children().nth(index)).map(with))
        }
        _ => Vec::from_iter(value.get(key).map(with)),
    }
}

/// Whether all the `conditions` hold. One holds if any of its alternatives does: `PATH` if there is a
/// value, `PATH=TEXT` if it has that text, in which `*` at either end stands for any more, and
/// `!CONDITION` if that doesn't hold.
pub(super) fn all_hold(trail: &[Value], conditions: &[String]) -> bool {
    conditions.iter().all(|condition| condition.split('|').any(|one| holds(trail, one)))
}

fn holds(trail: &[Value], condition: &str) -> bool {
    if let Some(negated) = condition.strip_prefix('!') {
        return !holds(trail, negated);
    }
    let Some((path, wanted)) = condition.split_once('=') else {
        return !follow(trail, condition).is_empty();
    };
    let middle = wanted.trim_matches('*');
    let fits = |text: &str| match (wanted.starts_with('*'), wanted.ends_with('*')) {
        (false, false) => text == middle,
        (false, true) => text.starts_with(middle),
        (true, false) => text.ends_with(middle),
        (true, true) => text.contains(middle),
    };
    follow(trail, path)
        .iter()
        .any(|trail| trail.last().and_then(|value| value.text()).is_some_and(|text| fits(&text)))
}

/// Whether each alternative of a path or a condition starts as a path must.
pub(super) fn is_well_formed(path: &str) -> bool {
    let mut alternatives = path.split('|').map(|one| one.trim_start_matches('!'));
    alternatives.all(|one| one.is_empty() || one.starts_with('/') || one.starts_with(".."))
}
