//! Captures the responses of the unmutated tests, and loads them as recordings.

use std::collections::BTreeSet;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Loaded;
use super::files::Filter;
use crate::capture::{self, Collected, Response, Taps};
use crate::execute::system::Cancel;
use crate::execute::{Overrides, TestBed, WatchedFiles};
use crate::exit::Exit;
use crate::language;
use crate::mask;
use crate::mutation::{Rules, Target};
use crate::options::{Inputs, SuiteArgs};
use crate::recording::url::parts;
use crate::recording::{self, Decoded, Value};
use crate::waits;

/// The second run starts at least this long after the first, so that a time in seconds differs.
const BETWEEN_RUNS: Duration = Duration::from_millis(1100);
/// A run with the taps may fail this often by chance.
const TRIES: usize = 3;

/// Tests that have passed with taps that record.
pub(super) struct TappedTests {
    pub bed: TestBed,
    taps: Arc<Taps>,
    /// What the taps saw while the runner was detected, which may take several runs of the tests.
    first_look: Collected,
}

impl TappedTests {
    pub(super) fn start(watched: WatchedFiles, suite: &SuiteArgs, cancel: &Cancel) -> Result<Self> {
        let taps = Arc::new(Taps::collecting());
        let watched = watched.with_taps(Some(Arc::clone(&taps)));
        let options = suite.system.environment_options();
        let bed = TestBed::start(watched, &options, &suite.command()?, cancel)?;
        Ok(Self { bed, first_look: taps.take_collected(), taps })
    }

    /// What the taps see in one run of the exact command.
    fn collect(&self) -> Result<Collected> {
        let mut output = Vec::new();
        for _ in 0..TRIES {
            let results = self.bed.rerun(None, &Overrides::nothing())?;
            let collected = self.taps.take_collected();
            if results.passed() {
                return Ok(collected);
            }
            output = results.error.map_or(results.output, String::into_bytes);
        }
        Err(Exit::Baseline.because(format!(
            "the tests passed once, and then failed while their responses were captured:\n\n{}",
            String::from_utf8_lossy(&output).trim_end()
        )))
    }

    /// The responses that two runs both get. `none` says what was looked for before, if there are none.
    pub(super) fn capture(&self, inputs: &Inputs, rules: &Rules, none: &str) -> Result<Loaded> {
        if self.first_look.responses.is_empty() {
            return Err(nothing_captured(none, self.first_look.remarks()));
        }
        if let Some(remarks) =
            self.first_look.responses.iter().map(Response::remark_on_size).collect()
        {
            return Err(only_oversize(remarks));
        }
        let started = Instant::now();
        let first = self.collect()?;
        std::thread::sleep(waits::unless_skipped(BETWEEN_RUNS).saturating_sub(started.elapsed()));
        let (mut remarks, second) = (first.remarks(), self.collect()?);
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
    pub(super) fn remark_on_others(&self, targets: &[Target]) -> Option<String> {
        let recorded = Recorded::in_targets(targets);
        let count =
            |seen: &Collected| seen.responses.iter().filter(|one| !recorded.has(one)).count();
        // The first look may have seen a response several times, but must do if the tests now fail.
        let mut others = count(&self.first_look);
        if others > 0 {
            others = self.collect().map_or(others, |once| count(&once));
        }
        let (responses, are) = if others == 1 { ("response", "is") } else { ("responses", "are") };
        (others > 0).then(|| {
            format!(
                "Left out: {others} {responses} that the tests get and that {are} in no recording. \
                 --capture takes every response, those from recordings too."
            )
        })
    }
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
