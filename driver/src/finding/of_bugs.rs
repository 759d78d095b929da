//! The findings about what the client makes of legal responses.

use std::collections::{BTreeMap, BTreeSet};

use super::of_uses::{column_of, field_of};
use super::{About, Finding, Kind};
use crate::journal::Manifest;
use crate::model::{Bug, Symptom, TargetNo, Variation, Verdicts};
use crate::mutation::Part;
use crate::{mask, secrets};

/// One finding for each line and each thing to mend there, with the strongest ground first.
pub(super) fn findings(manifest: &Manifest, verdicts: &Verdicts) -> Vec<Finding> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    // A word that the specification lists makes the point better than one that nobody knows.
    let listed = verdicts.bugs().filter(|(_, bug)| bug.variation == Variation::ListedWord);
    let listed = BTreeSet::from_iter(listed.map(|(_, bug)| (&bug.at, &bug.key)));
    let is_needless = |bug: &Bug| {
        bug.variation == Variation::UnknownWord && listed.contains(&(&bug.at, &bug.key))
    };
    for (target, bug) in verdicts.bugs().filter(|(_, bug)| !is_needless(bug)) {
        groups.entry((&bug.at, bug.symptom, subject(bug))).or_default().push((target, bug.clone()));
    }
    let mut groups = Vec::from_iter(groups.into_values());
    for group in &mut groups {
        group.sort_by_key(|(_, bug)| (bug.ground, bug.variation, bug.response.body.len()));
    }
    groups.sort_by_key(|group| group[0].1.ground);
    groups.into_iter().map(|group| finding(manifest, verdicts, group)).collect()
}

/// What the line can't cope with. It names the finding in a baseline file.
fn subject(bug: &Bug) -> &str {
    match bug.variation.family() {
        Variation::Null => bug.key.as_deref().filter(|key| !key.is_empty()).unwrap_or("the body"),
        Variation::GatewayPage => "an error",
        Variation::TimeFraction => "a time",
        other => other.into(),
    }
}

fn finding(manifest: &Manifest, verdicts: &Verdicts, bugs: Vec<(TargetNo, Bug)>) -> Finding {
    let (target, bug) = &bugs[0];
    let recording = verdicts.index.recording(*target);
    let (place, exchange) =
        (recording.places()[bug.place as usize], recording.exchange_at(bug.place));
    let what = &bug.what;
    let (kind, message) = match bug.symptom {
        Symptom::Crash => (Kind::Crash, format!("Crashes when {what}.")),
        Symptom::ErrorIgnored => (
            Kind::ErrorIgnored,
            format!("Never reads the status, and returns as usual when {what}."),
        ),
        Symptom::PageDropped => (Kind::PageDropped, format!("Stops paging when {what}.")),
        Symptom::DataGarbled => (Kind::DataGarbled, format!("Gives another result when {what}.")),
    };
    let masked = |text: &str| mask::text(text).into_owned();
    let exception = bug.answer.as_ref().and_then(|answer| {
        let name = answer.exception.as_deref()?;
        Some(
            answer.message.as_ref().map_or(name.to_owned(), |message| format!("{name}: {message}")),
        )
    });
    let mut finding = Finding {
        about: About::Client,
        test: bug.test.as_deref().map(masked),
        exact_test: bug.test.as_ref().map(|test| secrets::conceal(test).into_owned()),
        message,
        request: exchange
            .recorded_request()
            .filter(|it| !it.method.is_empty())
            .map(|_| masked(exchange.request())),
        endpoint: Some(masked(exchange.endpoint())),
        exchange: Some(place.exchange),
        part: Some(place.part),
        path: Some(masked(&recording.place_path(bug.place))),
        exception,
        reason: Some(bug.why.clone()),
        response: Some(bug.response.clone()),
        suggestion: advice(bug).to_owned(),
        field: field_of(&bug.at, Part::Body, Some(subject(bug))),
        ..Finding::at(kind, bug.at.file.to_string(), bug.at.line, column_of(verdicts, &bug.at))
    };
    finding.add_replay(manifest, bug.id, false, bug.test.as_deref());
    finding.ties.bugs = bugs;
    finding
}

fn advice(bug: &Bug) -> &'static str {
    match bug.variation {
        Variation::Null => "allow null here",
        Variation::Absent => "allow the key to be missing",
        Variation::EmptyList => "allow the list to be empty",
        Variation::OtherType => "take both types",
        Variation::ListedWord => "add the word to those that the client knows",
        Variation::NoContent => "parse no body after a 204",
        _ if bug.status_ignored.is_some() => {
            "check the status first, and raise an error unless it is a success"
        }
        Variation::GatewayPage
        | Variation::EmptyError
        | Variation::RateLimit
        | Variation::ListedError => {
            "raise the client's own error, whatever the body and the headers of an error hold"
        }
        Variation::RetryDate => "take both forms of Retry-After",
        Variation::Cut => {
            "keep the end of each piece until its line and its character are complete"
        }
        Variation::EmptyPage => "go on while there is a next page, however short this one is",
        Variation::TimeFraction | Variation::TimeOffset => {
            "parse the time with a parser for all of RFC 3339"
        }
        Variation::Charset => "compare the media type without its parameters",
        Variation::HeaderCase => "look headers up in any case",
        Variation::NewProperty => "pass over the keys that the client doesn't know",
        Variation::BigId => "hold ids in 64 bits, or as strings",
        Variation::UnknownWord => {
            "keep a word that the client doesn't know, or accept this finding if the set is closed on purpose"
        }
    }
}
