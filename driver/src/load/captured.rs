//! Loads the responses that the taps have captured as recordings.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use anyhow::Result;

use super::files::Filter;
use super::{Loaded, Loader};
use crate::capture::{self, Collected, Response};
use crate::exit::Exit;
use crate::language;
use crate::mask;
use crate::mutation::Target;
use crate::recording;

/// Fails if a capture has nothing to judge. `none` says why there is no recording either.
pub(crate) fn check_capture(seen: &Collected, none: &str) -> Result<()> {
    if seen.responses.is_empty() {
        return Err(nothing_captured(none, seen.remarks()));
    }
    let remarks: Option<_> = seen.responses.iter().map(Response::remark_on_size).collect();
    remarks.map_or(Ok(()), |remarks| Err(only_oversize(remarks)))
}

/// The responses that both captures have. `none` is set if the run has no other recording, and says why.
/// It is then an error if there are no responses either.
pub(crate) fn captured(
    &Loader { inputs, rules, specification, .. }: &Loader,
    [mut first, second]: [Collected; 2],
    none: Option<&str>,
) -> Result<Loaded> {
    for response in first.responses.iter_mut().filter(|it| it.asker.is_some() && it.route.is_none())
    {
        response.route =
            specification.and_then(|it| it.path_of(&response.request)).map(String::from);
    }
    let (mut remarks, ambiguous) = (first.remarks(), first.ambiguous as usize);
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

    let read =
        |path: &Path| recordings.files.get(path).cloned().ok_or(io::ErrorKind::NotFound.into());
    let filter = Filter::new(&inputs.include, &inputs.exclude)?;
    let mut loaded =
        Loaded { remarks, left_out: ambiguous + recordings.unrepeated, ..Loaded::default() };
    for path in recordings.files.keys().filter(|path| filter.admits(path)) {
        match recording::read(path, &read, rules.reading()) {
            Ok(recording) => loaded.targets.push(Target::new(recording, rules)),
            Err(unreadable) => loaded.skipped.push(unreadable),
        }
    }
    loaded.remarks.extend(remarks_on_size(&loaded.targets, &oversize));
    loaded.remarks.extend(remark_on_carried(&loaded.targets));
    if let Some(none) = none.filter(|_| loaded.targets.is_empty()) {
        if recordings.files.is_empty() {
            return Err(nothing_captured(none, loaded.remarks));
        }
        let filtered = recordings.files.len() - loaded.skipped.len();
        return Err(super::no_recordings(&[capture::FOLDER.into()], &loaded.skipped, filtered));
    }
    let responses = loaded.targets.iter().filter_map(Target::as_recording);
    let responses: usize = responses.map(|recording| recording.exchanges().len()).sum();
    eprintln!("Responses captured on their way to the client: {responses}.");
    Ok(loaded)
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

fn remark_on_carried(targets: &[Target]) -> Option<String> {
    let mut fields = BTreeSet::new();
    for exchange in targets.iter().flat_map(Target::exchanges) {
        let paths = exchange.capture().into_iter().flat_map(|capture| &capture.carried);
        fields.extend(paths.map(|path| (exchange.endpoint(), path)));
    }
    let (endpoint, path) = fields.first()?;
    let path = if path.is_empty() { "the body" } else { path };
    Some(format!(
        "Fields that later requests carry to the server were left alone: {}, such as {path} of \
         {endpoint}. To judge them too, give --reset with a command that puts the server back.",
        fields.len()
    ))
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
    let none = if none.is_empty() { String::new() } else { format!("\nAs for files, {none}") };
    let tapped = Vec::from_iter(language::all(|language| language.tapped_libraries)).join(", ");
    let untapped = Vec::from_iter(language::all(|language| language.untapped)).join(", ");
    Exit::Baseline.because(format!(
        "the tests pass, but get no response that httpmut can see.{seen}\n\
         Have them mock below the client's own methods: under {tapped}, with a server that they \
         start, or with JSON text that the client parses. Out of reach are {untapped}, and TLS or HTTP/2 \
         outside those libraries.{none}"
    ))
}
