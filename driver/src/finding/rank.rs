//! Puts the findings in the order in which they are worth reading.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{About, Finding, Kind};
use crate::model::LEADING_FINDINGS;

/// Orders the findings: first the few that a summary prints, and then the rest. Each of the two
/// groups is sorted by kind.
pub(super) fn ranked(findings: Vec<Finding>) -> Vec<Finding> {
    let findings = sorted_by_kind(findings);
    let leading = leading(&findings);
    let (first, rest): (Vec<_>, Vec<_>) =
        findings.into_iter().enumerate().partition(|(index, _)| leading.contains(index));
    first.into_iter().chain(rest).map(|(_, finding)| finding).collect()
}

/// Sorts by kind, with the client's bugs first. Within a kind, every test's first finding comes before any test's second.
fn sorted_by_kind(findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen_for_test = FxHashMap::default();
    let mut keyed = Vec::new();
    for finding in findings {
        let earlier = match &finding.test {
            // Shape-only findings and bugs arrive ranked, and keep their order.
            Some(test) if finding.kind != Kind::ShapeOnly && finding.about == About::Tests => {
                post_increment(seen_for_test.entry((finding.kind, test.clone())).or_default())
            }
            _ => 0,
        };
        // A list that is the whole body is surely what the test is about, so it goes first.
        let is_inner_list =
            finding.kind == Kind::EmptyAccepted && finding.path.as_deref() != Some("");
        keyed.push((
            (
                finding.about,
                finding.ties.ignores_file,
                finding.kind,
                !finding.verified,
                is_inner_list,
                earlier,
            ),
            finding,
        ));
    }
    keyed.sort_by_key(|&(key, _)| key);
    keyed.into_iter().map(|(_, finding)| finding).collect()
}

/// The indices of the findings that a summary prints. They are taken from each kind in turn, so
/// that a suite's commonest weakness doesn't hide its others.
fn leading(findings: &[Finding]) -> FxHashSet<usize> {
    let mut seen_of_kind = FxHashMap::default();
    let mut candidates = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        if finding.may_lead() {
            let earlier = post_increment(seen_of_kind.entry(finding.kind).or_default());
            candidates.push((earlier, index));
        }
    }
    candidates.sort_unstable();
    candidates.into_iter().take(LEADING_FINDINGS).map(|(_, index)| index).collect()
}

/// Adds one to `count`, and returns its value from before.
fn post_increment(count: &mut usize) -> usize {
    std::mem::replace(count, *count + 1)
}
