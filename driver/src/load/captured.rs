//! Loads the responses that the taps have captured as recordings.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Loaded;
use super::files::Filter;
use crate::capture::{self, Collected, Response};
use crate::exit::Exit;
use crate::language;
use crate::mask;
use crate::mutation::{Rules, Target};
use crate::options::Inputs;
use crate::recording::url::parts;
use crate::recording::{self, Decoded, Value};

/// Fails if a capture has nothing to judge. `none` says what was looked for before.
pub(crate) fn check_capture(seen: &Collected, none: &str) -> Result<()> {
    if seen.responses.is_empty() {
        return Err(nothing_captured(none, seen.remarks()));
    }
    let remarks: Option<_> = seen.responses.iter().map(Response::remark_on_size).collect();
    remarks.map_or(Ok(()), |remarks| Err(only_oversize(remarks)))
}

/// The responses that both captures have. `none` says what was looked for before, if there are none.
pub(crate) fn captured(
    inputs: &Inputs,
    [first, second]: [Collected; 2],
    rules: &Rules,
    none: &str,
) -> Result<Loaded> {
    let mut remarks = first.remarks();
    let oversize = first.responses.iter().filter_map(|response| {
        Some((response.owner_name().to_owned(), response.remark_on_size()?))
    });
    let oversize: BTreeSet<_> = oversize.collect();
    let recordings = capture::recordings(first.responses, second.responses)?;
    if recordings.unrepeated > 0 {
        remarks.push(format!(
            "Responses that a second run of the tests didn't get again were left out: {}.",
            recordings.unrepeated
        ));
    }
    if recordings.files.is_empty() {
        return Err(nothing_captured(none, remarks));
    }

    let read =
        |path: &Path| recordings.files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into());
    let filter = Filter::new(&inputs.include, &inputs.exclude)?;
    let mut loaded = Loaded { remarks, ..Loaded::default() };
    for path in recordings.files.keys().filter(|path| filter.admits(path)) {
        match recording::read(path, &read, rules.reading()) {
            Ok(recording) => loaded.targets.push(Target::new(recording, rules)),
            Err(unreadable) => loaded.skipped.push(unreadable),
        }
    }
    loaded.remarks.extend(remarks_on_size(&loaded.targets, &oversize));
    if loaded.targets.is_empty() {
        let filtered = recordings.files.len() - loaded.skipped.len();
        return Err(super::no_recordings(&[capture::FOLDER.into()], &loaded.skipped, filtered));
    }
    let responses = loaded.targets.iter().filter_map(Target::as_recording);
    let responses: usize = responses.map(|recording| recording.exchanges().len()).sum();
    eprintln!("Responses captured on their way to the client: {responses}.");
    Ok(loaded)
}

/// What a run of the recordings in `targets` must say of the responses that are in none of them.
pub(crate) fn remark_on_unrecorded(seen: &Collected, targets: &[Target]) -> Option<String> {
    let recorded = Recorded::in_targets(targets);
    let others = seen.responses.iter().filter(|response| !recorded.has(response)).count();
    let (responses, are) = if others == 1 { ("response", "is") } else { ("responses", "are") };
    (others > 0).then(|| {
        format!(
            "Left out: {others} {responses} that the tests get and that {are} in no recording. \
                 --capture takes every response, those from recordings too."
        )
    })
}

/// Of the remarks in `oversize`, which come with their owners' names, those about one of `targets`.
fn remarks_on_size(targets: &[Target], oversize: &BTreeSet<(String, String)>) -> Vec<String> {
    let with_advice = |(name, remark): &(String, String)| {
        let is_its_own = |target: &&Target| {
            let owner = target.as_recording().and_then(|file| file.recording().owner());
            owner.is_some_and(|owner| owner.name == *name)
        };
        let path = targets.iter().find(is_its_own)?.path().display();
        Some(format!("{remark} Serve a smaller one, or give --exclude {path}."))
    };
    oversize.iter().filter_map(with_advice).collect()
}

fn only_oversize(remarks: BTreeSet<String>) -> anyhow::Error {
    let remarks = Vec::from_iter(remarks).join("\n");
    Exit::Baseline.because(format!(
        "the tests pass, but get no response that can be judged. Serve them a smaller one.\n{}",
        mask::message(&remarks)
    ))
}

fn nothing_captured(none: &str, remarks: Vec<String>) -> anyhow::Error {
    let seen: String = remarks.iter().map(|remark| format!("\n{remark}")).collect();
    let tapped = Vec::from_iter(language::all(|language| language.tapped_libraries)).join(", ");
    let untapped = Vec::from_iter(language::all(|language| language.untapped)).join(", ");
    Exit::Baseline.because(format!(
        "{none}\nNo response was captured. httpmut sees responses in recordings, on connections to \
         servers that the tests start, and from mocks under {tapped}. Out of reach are mocks of the \
         client's own methods, objects that only imitate a response, {untapped}, and TLS or HTTP/2 \
         outside those libraries.{seen}"
    ))
}

/// What tells that a response comes from a recording.
#[derive(Default)]
struct Recorded<'a> {
    json_values: FxHashSet<u64>,
    paths: FxHashSet<&'a str>,
}

impl<'a> Recorded<'a> {
    fn in_targets(targets: &'a [Target]) -> Self {
        let mut recorded = Self::default();
        for exchange in targets.iter().filter_map(Target::as_recording).flat_map(|t| t.exchanges())
        {
            let first_value = exchange.body().and_then(|body| body.roots().next());
            recorded.json_values.extend(first_value.map(Value::meaning));
            let request = exchange.recorded_request();
            recorded.paths.extend(request.map(|request| parts(&request.url).path));
        }
        recorded
    }

    fn has(&self, response: &Response) -> bool {
        let body = Decoded::of(&response.body, "");
        match body.values(&response.headers).1.roots(&body.text).next() {
            Some(value) => self.json_values.contains(&value.meaning()),
            None => self.paths.contains(parts(&response.request.url).path),
        }
    }
}
