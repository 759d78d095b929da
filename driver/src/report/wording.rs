//! The sentences that several formats share. Nothing here is escaped for any of them.

use std::borrow::Cow;
use std::path::Path;

use indicatif::HumanCount;
use itertools::Itertools;

use super::Results;
use crate::finding::{About, Finding, Kind};
use crate::mask;
use crate::model::{
    Checked, Fate, LEADING_FINDINGS, Measure, MutantNo, ShownResponse, TestName, Verdicts,
};
use crate::mutation::Part;
use crate::printable::{terminal_line, without_controls};

/// The most characters of a value that are shown.
const LONGEST_VALUE: usize = 160;
/// The columns of the summary.
pub(super) const WIDTH: usize = 100;
pub(super) const NO_SCORE: &str = "No fault was decided, so there is no score.";

pub(super) fn count(number: usize) -> HumanCount {
    HumanCount(number as u64)
}

/// A number, and the words that agree with it.
pub(crate) fn counted(number: usize, one: &str, many: &str) -> String {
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

/// `text` as one line of the terminal, cut to the summary's width.
pub(super) fn fitted(text: &str) -> String {
    console::truncate_str(&terminal_line(&text.replace('\t', " ")), WIDTH, "...").into_owned()
}

/// `text` in lines of the summary's width. The first starts with `label`, and the others are indented as far.
pub(super) fn wrapped(label: &str, text: &str) -> Vec<String> {
    let indent = " ".repeat(label.len());
    let options = textwrap::Options::new(WIDTH).initial_indent(label).subsequent_indent(&indent);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::wrap(&one_line(text), options).into_iter().map(Cow::into_owned).collect()
}

/// Such as `Found 2 bugs in the client.` None if no cause is about the client.
pub(super) fn bugs(results: &Results) -> Option<String> {
    let bugs = results.causes.iter().filter(|cause| cause.about == About::Client).count();
    (bugs > 0).then(|| format!("Found {} in the client.", counted(bugs, "bug", "bugs")))
}

/// The smallest response that shows a bug, as HTTP has it.
pub(super) fn response(finding: &Finding) -> Option<String> {
    let ShownResponse { status, headers, body } = finding.response.as_ref()?;
    let status = status.map(|status| format!("{status} {}\n", crate::recording::reason(status)));
    let headers = headers.iter().map(|(name, value)| format!("{name}: {value}\n"));
    let head: String = status.into_iter().chain(headers).collect();
    Some(format!("{head}\n{body}").trim_matches('\n').to_owned())
}

/// Such as `GET forge.test/releases: 200 [{"author":null}]`.
pub(super) fn response_in_one_line(finding: &Finding) -> Option<String> {
    let ShownResponse { status, body, .. } = finding.response.as_ref()?;
    let json = serde_json::from_str::<serde_json::Value>(body).map(|json| json.to_string());
    let endpoint =
        finding.endpoint.as_ref().filter(|_| finding.request.is_some() || status.is_none());
    let start =
        endpoint.map(|it| format!("{it}:")).into_iter().chain(status.map(|it| it.to_string()));
    Some(clipped(start.chain([json.unwrap_or(body.clone())]).join(" ").trim_end()).into_owned())
}

/// The headline, such as `Your tests check 61 of the 87 things that the client reads (70.1%).` A suite that
/// tests a client and an API has one for each.
pub(super) fn checked(results: &Results) -> Option<String> {
    let (own, of_api) = (results.uses.checked(), results.uses.checked_of_api());
    let shares = [own].into_iter().chain(of_api.filter(|_| own.measure != Measure::Api));
    let sentences = shares.filter_map(share).dedup().join(" ");
    (!sentences.is_empty()).then_some(sentences)
}

fn share(
    Checked { percent, checked, used, undecided, unseen, measure }: Checked,
) -> Option<String> {
    let (one, many) =
        if measure == Measure::Lines { ("thing", "things") } else { ("field", "fields") };
    let things = counted(used, one, many);
    // The uses that are decided first are mostly the checked ones, so a part of them says nothing of all.
    let checked = count(checked);
    // The share is rounded down, so that 100 means all.
    let share = match percent.map(|percent| (percent * 10.0).floor() / 10.0) {
        Some(percent) if measure == Measure::Api => format!(
            "Your tests would notice a wrong value in {checked} of the {things} that your API returns ({percent}%)."
        ),
        Some(percent) => {
            format!(
                "Your tests check {checked} of the {things} that the client reads ({percent}%)."
            )
        }
        None if used == 0 && measure == Measure::Api => {
            "Your API returned no body with fields, so there is no share.".to_owned()
        }
        None if used == undecided => return None,
        None if undecided == 0 => {
            "There is no share, since some recordings are left out.".to_owned()
        }
        None => format!(
            "There is no share, since {} undecided.",
            counted(undecided, "use is", "uses are")
        ),
    };
    let unseen = (unseen > 0 && percent.is_some()).then(|| {
        let responses = counted(unseen, "response is", "responses are");
        let how = if measure == Measure::Api {
            "left out"
        } else {
            "read in a way that httpmut can't see"
        };
        format!(" The true share may be lower: {responses} {how}.")
    });
    Some(share + &unseen.unwrap_or_default())
}

/// The sentences with which a short report starts: how much was decided unless that is everything,
/// then the client's bugs, what is checked, the scores, and which recordings they are of.
pub(super) fn headline(results: &Results) -> String {
    let sentences = results
        .partial()
        .into_iter()
        .chain(bugs(results))
        .chain(checked(results))
        .chain([score(results)]);
    sentences.collect::<Vec<_>>().join(" ").trim_end().to_owned()
}

/// The scores, and which recordings they are of. Empty for a partial run that decided nothing.
pub(super) fn score(results: &Results) -> String {
    let mut sentences = Vec::new();
    if let Some(why) = results.why_nothing_was_decided() {
        if results.is_conclusive() {
            sentences.push(format!("{NO_SCORE} {why}"));
        }
    } else {
        let so_far = if results.is_conclusive() { "" } else { " so far" };
        if results.has_recordings() && !results.is_quick() {
            let own = verdict(results).map(|verdict| format!("Score{so_far} {verdict}."));
            sentences.push(own.unwrap_or_else(|| NO_SCORE.to_owned()));
        }
        if let Some(source) = &results.source {
            sentences.push(format!("Source score{so_far} {}.", source.verdict()));
        }
    }
    sentences.extend(results.scope().map(|scope| format!("The run covers only {scope}.")));
    sentences.join(" ")
}

/// Such as `75.0: the tests caught 3 of 4 faults`. None if no fault of a recording was decided.
pub(super) fn verdict(results: &Results) -> Option<String> {
    let score = &results.score;
    let (caught, decided) = (count(score.faults(Fate::Caught)), count(score.decided()));
    let faults = if results.is_conclusive() { "faults" } else { "decided faults" };
    Some(format!("{:.1}: the tests caught {caught} of {decided} {faults}", score.percent()?))
}

/// The findings for a short report. Like the summary's, each has been re-run on its own.
pub(super) fn leading(findings: &[Finding]) -> Vec<&Finding> {
    findings
        .iter()
        .filter(|finding| finding.verified && !finding.repeats_a_use())
        .take(LEADING_FINDINGS)
        .collect()
}

/// The level of a finding in SARIF. GitHub's annotations say `notice` for `note`.
pub(super) fn level(kind: Kind, about: About) -> &'static str {
    match kind {
        _ if about == About::Client || kind.is_of_legal_response() => "error",
        Kind::Weak | Kind::ShapeOnly | Kind::Unused | Kind::NewFieldAccepted => "note",
        _ => "warning",
    }
}

/// What the finding is about: its test, or else its field or file.
pub(super) fn topic(finding: &Finding) -> &str {
    let field = if finding.field.is_empty() { &finding.file } else { &finding.field };
    finding.test.as_ref().filter(|_| !finding.kind.is_about_code()).unwrap_or(field)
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
        ("Raises: ", finding.exception.clone()),
        ("Response: ", response_in_one_line(finding)),
        ("Because: ", finding.reason.clone()),
        ("Test: ", finding.test.clone()),
        ("Request: ", finding.request.clone()),
        ("Change: ", change(finding)),
        (
            if finding.is_in_source() { "Source: " } else { "Recording: " },
            Some(format!("{}:{}", finding.file, finding.line)),
        ),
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
pub(super) fn reason(verdicts: &Verdicts, mutant: MutantNo) -> Option<String> {
    match verdicts.kills().get(&mutant) {
        Some(kill) => Some(kill.reason.to_string()),
        None => verdicts.error(mutant).map(|why| mask::message(why).into_owned()),
    }
}

/// The tests that killed the mutant.
pub(super) fn killers(verdicts: &Verdicts, mutant: MutantNo) -> Vec<String> {
    verdicts.kills().get(&mutant).map(|kill| masked(&kill.tests)).unwrap_or_default()
}

/// The tests that read the mutant and passed, if the kill matrix has them.
pub(super) fn missed_by(verdicts: &Verdicts, mutant: MutantNo) -> Option<Vec<String>> {
    verdicts.missed_by(mutant).map(masked)
}

fn masked(tests: &[TestName]) -> Vec<String> {
    tests.iter().map(|test| mask::text(test).into_owned()).collect()
}
