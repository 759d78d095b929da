//! Finds the members of a group that have some effect, by trying ever smaller parts of it.

use futures_util::future::join_all;

/// The members of `groups` that have the effect by themselves, in order. A group that has the effect
/// is tried again in two halves. The halves alternate, which parts neighbours that only have the
/// effect together.
pub(super) async fn narrow<T: Copy + Ord>(
    mut groups: Vec<Vec<T>>,
    has_effect: impl AsyncFn(&[T]) -> bool,
) -> Vec<T> {
    let mut found = Vec::new();
    groups.retain(|group| !group.is_empty());
    while !groups.is_empty() {
        let effects = join_all(groups.iter().map(|group| has_effect(group))).await;
        for (group, has_effect) in std::mem::take(&mut groups).into_iter().zip(effects) {
            match group[..] {
                _ if !has_effect => {}
                [only] => found.push(only),
                _ => groups.extend(halves(&group)),
            }
        }
    }
    found.sort_unstable();
    found
}

pub(super) fn halves<T: Copy>(group: &[T]) -> [Vec<T>; 2] {
    [0, 1].map(|first| group.iter().copied().skip(first).step_by(2).collect())
}
