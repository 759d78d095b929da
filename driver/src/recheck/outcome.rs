//! Tells the findings that are fixed from those that stand.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Recheck;
use crate::finding::Finding;
use crate::model::UseState;
use crate::report::Results;

pub(crate) struct Standing<'a> {
    pub finding: &'a Finding,
    pub is_fixed: bool,
    pub note: Option<&'a str>,
}

/// Judges `findings`, which are of the results `before`, by the results `after` the recheck.
pub(crate) fn standings<'a>(
    findings: &[&'a Finding],
    recheck: &'a Recheck,
    (before, after): (&Results, &Results),
) -> Vec<Standing<'a>> {
    let left: FxHashSet<_> = after.findings.iter().map(Finding::identity).collect();
    let failing: FxHashSet<_> = after.verdicts.bugs().map(|(_, bug)| bug.id).collect();
    let states = after.uses.all.iter().map(|used| (used.identity(), used.state)).into_group_map();
    let standing = |(position, finding): (usize, &&'a Finding)| {
        let (is_left, own_note) =
            (left.contains(&finding.identity()), recheck.notes.get(&position));
        let states =
            finding.ties.about_use.map(|used| states.get(&before.uses.all[used].identity()));
        let (is_fixed, note) = match states {
            // The client may now go wrong with the same response in another way.
            None if !is_left
                && finding.ties.bugs.iter().any(|(_, bug)| failing.contains(&bug.id)) =>
            {
                (false, Some("the client now goes wrong elsewhere with the same response"))
            }
            _ if is_left => (false, own_note.map(String::as_str)),
            None => (true, own_note.map(String::as_str).filter(|_| finding.exact_test.is_some())),
            Some(None) if finding.ties.route.is_some() => {
                (true, Some("no test gets it any longer"))
            }
            Some(None) => (true, Some("the client no longer reads it there")),
            Some(Some(now)) if now.contains(&UseState::Undecided) => {
                (false, Some("it could not be decided"))
            }
            Some(Some(now)) if now.contains(&UseState::Unchecked) => {
                (false, Some("it is now unchecked"))
            }
            Some(Some(now)) => {
                (true, now.contains(&UseState::Weak).then_some("it is now checked, but weakly"))
            }
        };
        Standing { finding, is_fixed, note }
    };
    findings.iter().enumerate().map(standing).collect()
}
