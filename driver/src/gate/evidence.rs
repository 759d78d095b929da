//! Finds the runs that show too little for a gate to pass, whatever their score and findings.

use super::{Accepted, Failure};
use crate::mask;
use crate::model::{Measure, Status, UseState};
use crate::report::{Results, counted};

/// No gate passes on a recheck, on part of a run, on mutants without a verdict, or on no verdict at all.
pub(super) fn lacking_for_any_gate(results: &Results) -> Option<Failure> {
    if results.verdicts.is_rechecked {
        let cause =
            "a recheck has updated these results, and it tries only findings. Make a new run";
        return Some(Failure::new(cause));
    }
    if let Some(shard) = &results.manifest.shard {
        let (index, count) = (shard.index, shard.count);
        let cause = format!("shard {index}/{count} is a partial run. Give the gate to `merge`");
        return Some(Failure::new(cause));
    }
    if let Some(shortfall) = results.shortfall() {
        let advice = if results.verdicts.finished {
            "Remove the cause, or leave those files out with --exclude."
        } else {
            "Finish the run with --resume."
        };
        return Some(Failure {
            cause: format!("the run is partial: {shortfall}"),
            items: match results.errors() {
                errors if errors.is_empty() && results.verdicts.finished => undecided_uses(results),
                errors => errors,
            },
            advice: Some(advice.to_owned()),
        });
    }
    let has_nothing_to_judge = results.manifest.scope.files.as_ref().is_some_and(Vec::is_empty);
    let why = results.why_nothing_was_decided().filter(|_| !has_nothing_to_judge)?;
    Some(Failure::new(format!("no fault was decided. {why}")))
}

pub(super) fn lacking_for_checked(results: &Results) -> Option<Failure> {
    let (checked, scope) = (results.uses.checked(), &results.manifest.scope);
    let why = if !scope.judges_uses() || scope.files.is_some() {
        "a run with --mutants, --since or --strategy random doesn't judge every use".to_owned()
    } else if checked.used == 0 && checked.measure == Measure::Api {
        "the API returned no body with fields".to_owned()
    } else if checked.used == 0 {
        "the client was not seen to read anything".to_owned()
    } else if checked.undecided > 0 {
        format!("{} of the {} uses are undecided", checked.undecided, checked.used)
    } else if checked.unseen > 0 {
        let responses = counted(checked.unseen, "response is", "responses are");
        return Some(Failure {
            cause: format!("the share may be too high for --min-checked: {responses} unseen"),
            items: results.unseen_bodies(),
            advice: Some(
                "See the remarks for the cause, or leave those recordings out with --exclude."
                    .to_owned(),
            ),
        });
    } else {
        return None;
    };
    Some(Failure::new(format!("there is no share for --min-checked: {why}")))
}

/// `--min-score` applies to both scores, so one of them can't stand in for the other.
pub(super) fn lacking_for_score(results: &Results) -> Option<Failure> {
    if results.is_quick() {
        return Some(Failure::new(
            "a run with --quick has no score for --min-score. Use --min-checked",
        ));
    }
    let source = results.source.as_ref()?;
    let of_sources: usize = source.counts.values().sum();
    let of_recordings = results.verdicts.index.mutants().len() - of_sources;
    if of_sources > 0 && source.decided == 0 {
        let (unreached, unviable) =
            (source.counts[&Status::Unreached], source.counts[&Status::Unviable]);
        return Some(Failure::new(format!(
            "there is no source score for --min-score: of the source mutants, {unreached} are \
             unreached and {unviable} unviable"
        )));
    }
    (of_recordings > 0 && results.score.decided() == 0).then(|| {
        Failure::new(
            "the recordings have no score for --min-score, since no test meets their mutants. \
             Name those that the tests read, or leave them out with --exclude",
        )
    })
}

/// That a run has no new finding means nothing if the run did not look for findings.
pub(super) fn lacking_for_findings(results: &Results, accepted: &Accepted) -> Option<Failure> {
    if results.is_quick() && results.uses.are_lines() && accepted.is_of_format_1() {
        let path = accepted.path().display();
        return Some(Failure::new(format!(
            "{path} has format 1, whose shape-only findings --quick doesn't look for. Bring it up to \
             date with `httpmut-drive accept --baseline {path}`"
        )));
    }
    if results.manifest.scope.only.is_some() {
        let cause =
            "a run with --mutants skips most kinds of finding, so --baseline can't judge it";
        return Some(Failure::new(cause));
    }
    if let Some(earlier) = accepted.other_measure(results) {
        let (path, now) = (accepted.path().display(), results.uses.measure);
        return Some(Failure::new(format!(
            "{path} is of a run that counted {earlier}, and this run counts {now}. If the project has \
             changed so, run `httpmut-drive accept --baseline {path}`"
        )));
    }
    if results.verdicts.is_bug_search_open() {
        return Some(Failure {
            cause: "--baseline can't tell whether the client has new bugs: the search for them was cut short".to_owned(),
            items: Vec::new(),
            advice: Some("Go on with --resume.".to_owned()),
        });
    }
    let undecided = undecided_uses(results);
    if !undecided.is_empty() {
        let advice = match results.manifest.scope.files {
            Some(_) => "Give --baseline to the run itself, or run without --since.",
            None => "Make a new run, or leave their recordings out with --exclude.",
        };
        return Some(Failure {
            cause: "--baseline can't tell whether these undecided uses are findings".to_owned(),
            items: undecided,
            advice: Some(advice.to_owned()),
        });
    }
    (!results.has_recordings()).then(|| {
        Failure::new(
            "--baseline is about findings in recordings, and this run has only source files. \
             Use --min-score",
        )
    })
}

/// The line and the key, or the route and the field, of each use that is undecided.
fn undecided_uses(results: &Results) -> Vec<String> {
    let undecided = results.uses.all.iter().filter(|used| used.state == UseState::Undecided);
    let described = undecided.filter_map(|used| {
        if let Some(api) = &used.api {
            return Some(mask::text(&api.name).into_owned());
        }
        let (at, key) = (used.at.as_ref()?, used.key.as_deref().unwrap_or("the status"));
        Some(format!("{}:{}: {}", at.file, at.line, mask::text(key)))
    });
    described.collect()
}
