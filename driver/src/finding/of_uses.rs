//! The findings that are about a line of the client.

use super::{About, Finding, Kind};
use crate::journal::Manifest;
use crate::mask;
use crate::model::{CodeLine, Gap, Mistake, Use, UseState, Uses, Verdicts};
use crate::mutation::Part;

pub(super) fn findings(manifest: &Manifest, verdicts: &Verdicts, uses: &Uses) -> Vec<Finding> {
    let finding = |(position, used): (usize, &Use)| {
        let mut finding = finding(manifest, verdicts, used)?;
        finding.ties.about_use = Some(position);
        if let Some(meant) = meant_key(used, uses) {
            let nobody = if used.is_member { "no field takes" } else { "nothing reads" };
            finding.about = About::Client;
            finding.reason =
                Some(format!("The responses have {}, which {nobody}.", mask::text(meant)));
        }
        Some(finding)
    };
    uses.all.iter().enumerate().filter_map(finding).collect()
}

/// The key that a line probably means, if it looks up a misspelling of a key that no line reads.
fn meant_key<'u>(used: &'u Use, uses: &Uses) -> Option<&'u str> {
    let meant = used
        .nearest
        .as_deref()
        .filter(|_| used.state == UseState::NeverPresent && used.looks_misspelt())?;
    let reads_it = |other: &Use| {
        !other.has_escaped
            && other.key.as_deref().is_some_and(|key| key.trim_end_matches("/*") == meant)
    };
    // The nearest key of a model's field is one that no field of that model takes.
    (used.is_member || !uses.all.iter().any(reads_it)).then_some(meant)
}

/// The column, from 1, at which the code of a line starts.
pub(super) fn column_of(verdicts: &Verdicts, at: &CodeLine) -> u32 {
    1 + verdicts.text_of(at).chars().take_while(|letter| letter.is_whitespace()).count() as u32
}

/// The name of a use in a baseline file. It stays the same when the line moves.
pub(crate) fn field_of(at: &CodeLine, part: Part, key: Option<&str>) -> String {
    let key = match (part, key.unwrap_or_default()) {
        (Part::Status, _) => "the status".to_owned(),
        (Part::Header, name) => format!("the header {name}"),
        (_, key) => key.to_owned(),
    };
    let words = [&at.file, &at.function, &*key].into_iter().filter(|word| !word.is_empty());
    Vec::from_iter(words.map(mask::text)).join(" ")
}

/// What the line reads, as a sentence names it.
fn subject(used: &Use) -> String {
    let key = mask::text(used.key.as_deref().unwrap_or_default());
    match used.part {
        Part::Status => "the status".to_owned(),
        Part::Header => format!("the header {key}"),
        _ if used.is_length => format!("the length of {key}"),
        _ => {
            key.strip_suffix("/*").map_or(key.to_string(), |list| format!("the elements of {list}"))
        }
    }
}

fn finding(manifest: &Manifest, verdicts: &Verdicts, used: &Use) -> Option<Finding> {
    let (at, index) = (used.at.as_ref()?, verdicts.index);
    let kind = match used.state {
        UseState::Checked | UseState::Undecided | UseState::Ignored => return None,
        UseState::NeverPresent => Kind::NeverPresent,
        _ if matches!(used.gap, Some(Gap::NoError | Gap::NoStatus(_))) => Kind::ErrorUntested,
        UseState::Weak => Kind::Weak,
        UseState::Unchecked => Kind::Unchecked,
    };
    let mut finding = Finding::at(kind, String::new(), 0, 0);
    if let Some((number, test)) = &used.example {
        let (recording, mutant) =
            (index.recording(index.target_of(*number)), index.mutant(*number));
        finding = Finding::of_mutant(
            kind,
            (manifest, verdicts),
            (recording, mutant),
            test.as_ref().or(used.tests.first()),
        );
        finding.mutant = Some(*number);
        if kind == Kind::Unchecked && used.gap.is_none() {
            let only_test = test.as_deref().filter(|_| !verdicts.passes_with(*number, None, false));
            finding.add_replay(manifest, recording.id(mutant), true, only_test);
            finding.verified = verdicts.passes_with(*number, test.as_ref(), true);
        } else {
            // No test is known to pass with this example, so it shows the value and no change.
            finding.after = None;
        }
    }
    let (message, suggestion) = explanation(used);
    Some(Finding {
        message,
        suggestion: suggestion.unwrap_or(finding.suggestion),
        part: Some(used.part),
        file: at.file.to_string(),
        line: at.line,
        column: column_of(verdicts, at),
        field: field_of(at, used.part, used.key.as_deref()),
        ..finding
    })
}

/// The message and, unless an assertion of the example is what to add, the suggestion.
fn explanation(used: &Use) -> (String, Option<String>) {
    let name = subject(used);
    let add = |what: &str| Some(format!("test a response {what}"));
    let nearest =
        used.nearest.as_deref().map(|key| format!(" The nearest is {}.", mask::text(key)));
    let nearest = nearest.unwrap_or_default();
    let correct = || Some("correct the key, or test a response that has it".to_owned());
    if let Some(gap) = used.gap {
        return match gap {
            Gap::NoError => (
                "No test gives this read of the status an error status.".to_owned(),
                add("with a 4xx or 5xx status"),
            ),
            Gap::NoStatus(status) => (
                format!("No test checks what the client does with the status {status} here."),
                add(&format!("with the status {status}")),
            ),
            Gap::NoValue => {
                (format!("No response that reaches this line has {name}.{nearest}"), correct())
            }
            Gap::ClientFails => (
                format!(
                    "Changing {name} only makes the client fail, so no test was seen to check it."
                ),
                None,
            ),
            Gap::OtherRead => (
                format!(
                    "Tests check {name} only through another read of it, and not through this line."
                ),
                Some("assert what the client makes of it on this line".to_owned()),
            ),
        };
    }
    match (used.state, used.mistakes.first()) {
        (UseState::NeverPresent, _) => (format!("No response has {name}.{nearest}"), correct()),
        (_, None) if used.is_paging() => (
            format!("No test notices when {name} no longer leads to the next page."),
            Some(
                "assert something that only a later page has, such as the number of items"
                    .to_owned(),
            ),
        ),
        (_, None) if used.has_escaped => {
            (format!("The client passes {name} on from here, and no test checks it."), None)
        }
        (_, None) => (format!("The client reads {name}, and no test checks it."), None),
        (_, Some(Mistake::FirstElement)) => (
            format!(
                "Tests check {name} only in a list's first element, so taking the first would pass."
            ),
            add("in which a later element is the one that matches"),
        ),
        (_, Some(Mistake::Default)) => (
            format!(
                "Tests check {name} only where it equals the default, so a wrong key would pass."
            ),
            add("in which it has another value"),
        ),
        (_, Some(Mistake::Constant(value))) => (
            format!("Tests check {name} only where it is {value}, so a constant would pass."),
            add(&format!("in which it is {}", !value)),
        ),
        (_, Some(Mistake::Sibling(other))) => (
            format!(
                "Tests check {name} only where it equals {}, so a swap would pass.",
                mask::text(other)
            ),
            add("in which the two differ"),
        ),
        (_, Some(Mistake::Blank)) => (
            format!("Tests meet {name} only as null or empty, so a wrong key could pass."),
            add("in which it has a value"),
        ),
    }
}
