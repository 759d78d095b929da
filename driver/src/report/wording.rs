//! The sentences that several formats share. Nothing here is escaped for any of them.

use std::borrow::Cow;
use std::path::Path;

use indicatif::HumanCount;

use super::Results;
use super::score::Fate;
use crate::finding::{Finding, Kind, LEADING};
use crate::mask;
use crate::mutation::Part;
use crate::printable::without_controls;
use crate::schedule::{Ledger, MutantNo, TestName};

/// The most characters of a value that are shown.
const LONGEST_VALUE: usize = 160;

pub(super) fn count(number: usize) -> HumanCount {
    HumanCount(number as u64)
}

/// A number, and the words that agree with it.
pub(super) fn counted(number: usize, one: &str, many: &str) -> String {
    format!("{} {}", count(number), if number == 1 { one } else { many })
}

pub(super) fn clipped(value: &str) -> Cow<'_, str> {
    match value.char_indices().nth(LONGEST_VALUE) {
        Some((end, _)) => format!("{}…", &value[..end]).into(),
        None => value.into(),
    }
}

/// `text` with line breaks and all other controls spelt out.
pub(super) fn one_line(text: &str) -> String {
    without_controls(text).replace('\n', "\\n").replace('\t', "\\t")
}

pub(super) fn score(results: &Results) -> String {
    let source = results.source.iter().map(|it| format!("Source score {}.", it.verdict()));
    let own = results.has_recordings().then(|| score_of_recordings(results));
    own.into_iter().chain(source).collect::<Vec<_>>().join(" ")
}

fn score_of_recordings(results: &Results) -> String {
    let score = &results.score;
    let Some(percent) = score.percent() else {
        return "No fault was decided, so there is no score.".to_owned();
    };
    let (caught, decided) = (count(score.faults(Fate::Caught)), count(score.decided()));
    format!("Score {percent:.1}: the tests caught {caught} of {decided} faults.")
}

/// A warning, unless the run finished.
pub(super) fn partial(results: &Results) -> Option<String> {
    stopped(results).map(|when| format!("The run is partial: it stopped {when}."))
}

/// When the run stopped, unless it finished.
pub(super) fn stopped(results: &Results) -> Option<String> {
    (!results.ledger.finished).then(|| match results.undecided() {
        0 => "before its verdicts were confirmed".to_owned(),
        left => format!("with {} undecided", counted(left, "fault", "faults")),
    })
}

/// The findings for a short report. Like the summary's, each has been re-run on its own.
pub(super) fn leading(findings: &[Finding]) -> Vec<&Finding> {
    findings.iter().filter(|finding| finding.verified).take(LEADING).collect()
}

/// SARIF and GitHub use different words for these two levels.
pub(super) fn is_warning(kind: Kind) -> bool {
    !matches!(kind, Kind::ShapeOnly | Kind::Unused)
}

/// What the finding is about: its test, or else its field or file.
pub(super) fn topic(finding: &Finding) -> &str {
    let field = if finding.field.is_empty() { &finding.file } else { &finding.field };
    finding.test.as_ref().unwrap_or(field)
}

/// Such as `/items: [1,2] → []`.
pub(super) fn change(finding: &Finding) -> Option<String> {
    let place = match (finding.part?, finding.path.as_deref()?) {
        (Part::Status, _) => "status",
        (_, "") => "body",
        (_, path) => path,
    };
    let before = clipped(finding.before.as_ref()?.get());
    let others = if finding.kind == Kind::NoValueChecked { ", among others" } else { "" };
    Some(format!("{place}: {before} → {}{others}", clipped(finding.after.as_ref()?.get())))
}

/// The message, then a line for each thing that is known.
pub(super) fn details(finding: &Finding) -> String {
    let parts = [
        ("", Some(finding.message.clone())),
        ("Test: ", finding.test.clone()),
        ("Request: ", finding.request.clone()),
        ("Change: ", change(finding)),
        ("Recording: ", Some(format!("{}:{}", finding.file, finding.line))),
        ("Suggestion: ", Some(finding.suggestion.clone())),
        ("Replay: ", finding.replay.clone()),
        (
            "",
            (!finding.verified).then(|| "It survived in a pool, and was not re-run alone.".into()),
        ),
    ];
    let line = |(label, text): (_, Option<String>)| Some(format!("{label}{}", one_line(&text?)));
    parts.into_iter().filter_map(line).collect::<Vec<_>>().join("\n")
}

/// A recording's path as GitHub wants it: from the top of the checkout, not the working folder.
pub(super) fn in_checkout(file: &str) -> String {
    let from_top = || {
        let top = Path::new(&std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok()?;
        let path = crate::recording::normalised(&std::env::current_dir().ok()?.join(file));
        Some(path.strip_prefix(top).ok()?.to_str()?.to_owned())
    };
    from_top().unwrap_or_else(|| file.to_owned())
}

/// Why the mutant was killed, or why it has no verdict.
pub(super) fn reason(ledger: &Ledger, mutant: MutantNo) -> Option<String> {
    match ledger.kills().get(&mutant) {
        Some(kill) => serde_json::json!(kill.reason).as_str().map(str::to_owned),
        None => ledger.error(mutant).map(|why| mask::message(why).into_owned()),
    }
}

/// The tests that killed the mutant.
pub(super) fn killers(ledger: &Ledger, mutant: MutantNo) -> Vec<String> {
    ledger.kills().get(&mutant).map(|kill| masked(&kill.tests)).unwrap_or_default()
}

/// The tests that read the mutant and passed, if the kill matrix has them.
pub(super) fn missed_by(ledger: &Ledger, mutant: MutantNo) -> Option<Vec<String>> {
    ledger.missed_by(mutant).map(masked)
}

fn masked(tests: &[TestName]) -> Vec<String> {
    tests.iter().map(|test| mask::text(test).into_owned()).collect()
}
