//! Runs planned sequences against the user's server, and writes one HAR for each.

mod client;
mod generate;
mod har;
mod request;
mod secrets;

use std::path::PathBuf;
use std::time::Duration;

pub use client::Header;
use client::{Client, Trip};
pub(crate) use generate::Generator;
use httpmut_base::whole_file;
use httpmut_carried::{Sent, names, text};
use rustc_hash::{FxHashMap, FxHashSet};
use secrets::Secrets;
use serde_json::Value;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::answer::Answer;
use super::api::{Api, Input};
use super::factory::Factories;
use super::openapi::Document;
use super::plan::{Sequence, Source, Step};

/// How to record.
pub struct Options {
    /// As the user wrote it: without a path, not even `/`, the API's own prefix is added.
    pub base_url: String,
    pub folder: PathBuf,
    pub headers: Vec<Header>,
    pub writes: bool,
    /// For each request, and each factory command.
    pub timeout: Duration,
    pub seed: u64,
}

/// What became of one sequence.
pub enum Outcome {
    Recorded(PathBuf),
    /// Nothing was sent, as this file is there from before.
    Exists(PathBuf),
    /// Nothing was sent, as it needs a request that writes.
    NeedsWrites,
    /// Why each step failed, and the file with the exchanges that did take place.
    Failed(Vec<String>, Option<PathBuf>),
}

pub struct Recorder<'a> {
    api: &'a Api,
    document: &'a Document,
    factories: &'a Factories,
    options: &'a Options,
    base: request::Base,
    client: Client,
    secrets: Secrets,
    /// In lower case, as some file systems don't tell cases apart.
    stems: FxHashSet<String>,
}

/// One sequence on its way.
struct Progress {
    seed: u64,
    /// For each step so far, its operation and its answer; nothing if it failed.
    answers: Vec<Option<(usize, Answer)>>,
    trips: Vec<Trip>,
    /// What each factory made, so that every step gets the same.
    made: FxHashMap<String, Value>,
}

impl<'a> Recorder<'a> {
    pub fn new(
        api: &'a Api,
        document: &'a Document,
        factories: &'a Factories,
        options: &'a Options,
    ) -> Result<Self, String> {
        let base = request::base(&options.base_url, api)
            .map_err(|cause| format!("--base-url: {cause}"))?;
        let client = Client::new(&base.url, options.timeout)?;
        // Before any request, so that no write is made whose record can't be kept.
        std::fs::create_dir_all(&options.folder)
            .and_then(|()| tempfile::tempfile_in(&options.folder))
            .map_err(|cause| {
                format!("--record {}: can't write there: {cause}", options.folder.display())
            })?;
        let mut secrets = Secrets::default();
        for header in options.headers.iter().filter(|header| !secrets::is_harmless(&header.name)) {
            secrets.add_header(&header.name, &header.value);
        }
        Ok(Self {
            api,
            document,
            factories,
            options,
            base,
            client,
            secrets,
            stems: FxHashSet::default(),
        })
    }

    pub fn record(&mut self, sequence: &Sequence) -> Outcome {
        if !self.options.writes && sequence.steps.iter().any(|step| self.needs_writes(step)) {
            return Outcome::NeedsWrites;
        }
        let title = sequence.title(self.api);
        let stem = self.stem(sequence, &title);
        let whole = self.options.folder.join(format!("{stem}.har"));
        if whole.symlink_metadata().is_ok() {
            return Outcome::Exists(whole);
        }
        let seed = xxh3_64_with_seed(title.as_bytes(), self.options.seed);
        let mut progress =
            Progress { seed, answers: Vec::new(), trips: Vec::new(), made: FxHashMap::default() };
        let mut failures = Vec::new();
        for (index, step) in sequence.steps.iter().enumerate() {
            let answer = self.step(step, &mut progress).map_err(|cause| {
                let name = &self.api.operations[step.operation].name;
                failures.push(self.secrets.scrub_text(&format!("step {index}, {name}: {cause}")));
            });
            progress.answers.push(answer.ok().map(|answer| (step.operation, answer)));
        }
        if progress.trips.is_empty() {
            return Outcome::Failed(failures, None);
        }
        let archive = har::archive(&title, &progress.trips, &self.options.headers, &self.secrets);
        let path = if failures.is_empty() { whole } else { whole.with_extension("partial.har") };
        match whole_file::write(&path, format!("{archive:#}\n").as_bytes()) {
            Ok(()) if failures.is_empty() => Outcome::Recorded(path),
            Ok(()) => Outcome::Failed(failures, Some(path)),
            Err(cause) => {
                failures.push(format!("{} can't be written: {cause}", path.display()));
                Outcome::Failed(failures, None)
            }
        }
    }

    /// Whether the step writes, or would send a made-up value where only a write has a real one.
    fn needs_writes(&self, step: &Step) -> bool {
        let writes = |operation: usize| self.api.operations[operation].writes();
        let starved = |(input, source): (&Input, Source)| {
            let only_writes = input.feeds.iter().all(|feed| writes(feed.producer));
            source == Source::Generated && !input.feeds.is_empty() && only_writes
        };
        writes(step.operation) || step.inputs(self.api).any(starved)
    }

    fn step(&mut self, step: &Step, progress: &mut Progress) -> Result<Answer, String> {
        let mut values = Vec::new();
        for (input, source) in
            step.inputs(self.api).filter(|(input, _)| !self.factories.is_header(input))
        {
            if let Some(value) = self.value(input, source, progress)? {
                values.push((input, request::fitted(value, input)));
            }
        }
        let operation = &self.api.operations[step.operation];
        let request = request::build(&self.base, operation, &values, &self.options.headers)?;
        let line = format!("{} {}", request.method, request.url);
        let first = progress.trips.len();
        self.client
            .send(request, &mut progress.trips)
            .map_err(|cause| format!("{line}: {cause}"))?;
        let last = &progress.trips[progress.trips.len() - 1];
        if !last.status.is_success() {
            return Err(format!("{line}: answered {}{}", last.status, self.advice(step)));
        }
        let mut sent = Sent::default();
        values.into_iter().for_each(|(input, value)| sent.add(&input.slot, value));
        // A Location may be that of a redirect on the way.
        let headers = progress.trips[first..].iter().rev().flat_map(|trip| trip.headers.clone());
        Ok(Answer::new(sent, headers.collect(), &last.body))
    }

    /// What to try when the server refuses a step.
    fn advice(&self, step: &Step) -> String {
        let generated = step.inputs(self.api).filter(|(_, source)| *source == Source::Generated);
        match generated.map(|(input, _)| input.name.as_str()).collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => names,
            names => format!(". --factory gives real values for what was generated: {names}"),
        }
    }

    /// Nothing for an optional input that has no value after all.
    fn value(
        &mut self,
        input: &Input,
        source: Source,
        progress: &mut Progress,
    ) -> Result<Option<Value>, String> {
        if let Source::Step(index) = source {
            let read = progress.answers[index].as_ref().ok_or("which failed".to_owned()).and_then(
                |(operation, answer)| {
                    let output = input.output_of(*operation).ok_or("which doesn't offer it")?;
                    answer
                        .read(output)
                        .into_iter()
                        .next()
                        .ok_or_else(|| format!("whose response has nothing at {output}"))
                },
            );
            return match read {
                Err(why) if input.required => {
                    Err(format!("not sent: `{}` comes from step {index}, {why}", input.name))
                }
                read => Ok(read.ok()),
            };
        }
        let Some(factory) = self.factories.of(input) else {
            // By name, so that steps which ask for the same thing agree.
            let seed = xxh3_64_with_seed(input.aliases[0].as_bytes(), progress.seed);
            return Generator::new(self.document, seed)
                .value(input.slot.leaf(), &[&input.schema])
                .map(Some);
        };
        if !progress.made.contains_key(&factory.name) {
            let value = factory.make(self.options.timeout)?;
            if secrets::is_credential(&names::key(&factory.name)) {
                self.secrets.add(&text(&value));
            }
            progress.made.insert(factory.name.clone(), value);
        }
        Ok(progress.made.get(&factory.name).cloned())
    }

    /// A file name, without its extension, that no other sequence of this run has.
    fn stem(&mut self, sequence: &Sequence, title: &str) -> String {
        let plain = |name: &str| {
            let words =
                name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
            words.collect::<Vec<_>>().join("_")
        };
        let mut stem =
            sequence.names(self.api).into_iter().map(plain).collect::<Vec<_>>().join("-");
        if stem.len() > 120 || !title.is_ascii() || !self.stems.insert(stem.to_lowercase()) {
            stem =
                format!("{}_{:08x}", &stem[..stem.len().min(120)], xxh3_64(title.as_bytes()) >> 32);
        }
        stem
    }
}
