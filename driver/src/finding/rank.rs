//! Puts the findings in the order in which they are worth reading.

use rustc_hash::FxHashMap;

use super::{Finding, Kind, LEADING};

/// The lead has some of every kind, so that one habit of a suite doesn't hide its others. Both
/// the lead and the rest go by kind, and within a kind each test has its turn before any repeats.
pub(super) fn ranked(findings: Vec<Finding>) -> Vec<Finding> {
    let mut of_test = FxHashMap::default();
    let mut keyed = Vec::new();
    for finding in findings {
        let test = finding.test.clone().filter(|_| finding.kind != Kind::ShapeOnly);
        let turn = test.map_or(0, |test| next(of_test.entry((finding.kind, test)).or_default()));
        // A list that is the whole answer is surely the one that the test is about.
        let is_inner = finding.kind == Kind::EmptyAccepted && finding.path.as_deref() != Some("");
        keyed.push(((finding.kind, !finding.verified, is_inner, turn), finding));
    }
    keyed.sort_by_key(|it| it.0);
    let findings: Vec<_> = keyed.into_iter().map(|it| it.1).collect();

    let mut of_kind = FxHashMap::default();
    let may_lead = findings.iter().enumerate().filter(|it| it.1.may_lead());
    let mut lead: Vec<_> =
        may_lead.map(|(at, it)| (next(of_kind.entry(it.kind).or_default()), at)).collect();
    lead.sort_unstable();
    lead.truncate(LEADING);
    let mut findings: Vec<_> = findings.into_iter().enumerate().collect();
    findings.sort_by_cached_key(|(at, _)| lead.iter().all(|it| it.1 != *at));
    findings.into_iter().map(|it| it.1).collect()
}

fn next(count: &mut usize) -> usize {
    std::mem::replace(count, *count + 1)
}
