//! Groups the findings by what one would fix, and ranks the groups.

mod definitions;
mod grouping;
mod risk;
mod wording;

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{About, Finding};
use crate::mask;
use crate::model::{CodeLine, Uses, Verdicts};
use grouping::Grouper;

/// A cause's risk counts this much less for each cause of its kind that ranks higher, so that a
/// suite's commonest weakness doesn't hide its others.
const DISCOUNT_FOR_REPEATS: f64 = 0.93;

/// One thing to fix. Credentials in it are masked, but it is not escaped.
#[derive(Serialize)]
pub(crate) struct Cause {
    pub kind: &'static str,
    pub about: About,
    pub message: String,
    /// The client's or the test's file if it is known, and otherwise the recording.
    pub file: String,
    pub line: u32,
    pub tests: Vec<String>,
    /// The positions of its findings, with the riskiest first.
    pub findings: Vec<usize>,
    /// The different lines that its findings are at, in the same order.
    #[serde(skip)]
    pub lines: Vec<ShownLine>,
}

pub(crate) struct ShownLine {
    /// The position of the first finding that is at the line.
    pub finding: usize,
    pub file: String,
    pub line: u32,
    /// The line of code or, in a recording, what the finding is about.
    pub text: String,
}

/// The bugs in the client, and then the other causes in the order of how likely a bug could hide there.
/// Each finding has one.
pub(crate) fn causes(verdicts: &Verdicts, uses: &Uses, findings: &[Finding]) -> Vec<Cause> {
    let grouper = Grouper::new(verdicts, uses, findings);
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (position, finding) in findings.iter().enumerate() {
        let (group, at) = grouper.group_of(finding);
        let used = finding.ties.about_use.map(|position| &uses.all[position]);
        let text = at.as_ref().map_or("", |at| verdicts.text_of(at));
        groups.entry(group).or_default().push(Member {
            position,
            finding,
            risk: risk::of(finding, used, text),
            at,
        });
    }

    let mut ranked = Vec::new();
    for (group, mut members) in groups {
        members.sort_by(|one, other| other.risk.total_cmp(&one.risk));
        let (kind, message) = wording::describe(&group, &members, uses);
        let mut lines: Vec<_> = members.iter().map(|member| member.shown_line(verdicts)).collect();
        let mut seen = BTreeSet::new();
        lines.retain(|shown| seen.insert((shown.file.clone(), shown.line, shown.text.clone())));
        let of_uses = members
            .iter()
            .filter_map(|member| member.finding.ties.about_use)
            .flat_map(|position| &uses.all[position].tests);
        let own = members.iter().filter_map(|member| member.finding.test.clone());
        let tests: BTreeSet<_> =
            of_uses.map(|test| mask::text(test).into_owned()).chain(own).collect();
        let cause = Cause {
            kind,
            about: members.iter().map(|member| member.finding.about).min().unwrap_or_default(),
            message,
            file: lines[0].file.clone(),
            line: lines[0].line,
            tests: tests.into_iter().collect(),
            findings: members.iter().map(|member| member.position).collect(),
            lines,
        };
        ranked.push((risk::of_group(members.iter().map(|member| member.risk)), cause));
    }

    let by_risk = |one: &(f64, Cause), other: &(f64, Cause)| {
        one.1.about.cmp(&other.1.about).then(other.0.total_cmp(&one.0))
    };
    ranked.sort_by(by_risk);
    let mut discounts = FxHashMap::default();
    for (risk, cause) in ranked.iter_mut().filter(|(_, cause)| cause.about == About::Tests) {
        let discount = discounts.entry(cause.kind).or_insert(1.0);
        *risk *= *discount;
        *discount *= DISCOUNT_FOR_REPEATS;
    }
    ranked.sort_by(by_risk);
    ranked.into_iter().map(|(_, cause)| cause).collect()
}

/// A finding in its group.
struct Member<'a> {
    position: usize,
    finding: &'a Finding,
    risk: f64,
    /// The line of the client or of a test to show for it.
    at: Option<CodeLine>,
}

impl Member<'_> {
    fn shown_line(&self, verdicts: &Verdicts) -> ShownLine {
        let (finding, Finding { kind, file, line, test, field, message, suggestion, .. }) =
            (self.position, self.finding);
        if let Some(at) = &self.at {
            let text = mask::text(verdicts.text_of(at).trim()).into_owned();
            return ShownLine { finding, file: at.file.to_string(), line: at.line, text };
        }
        let text = match kind {
            super::Kind::Unused | super::Kind::Untested => message,
            super::Kind::ShapeOnly => suggestion,
            _ if self.finding.ties.route.is_some() => {
                self.finding.request.as_ref().unwrap_or(field)
            }
            _ => test.as_ref().unwrap_or(field),
        };
        ShownLine { finding, file: file.clone(), line: *line, text: text.clone() }
    }
}
