//! The flags that choose recordings and mutants, and the loading of what they choose.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::discovery::{self, Filter, Found, read_file};
use super::{Context, printable};
use crate::exit::Exit;
use crate::mutation::{Choices, Mutant, MutantId, Rules, Subject};
use crate::recording::{self, Recording, Skipped};

#[derive(clap::Args, Clone, Debug)]
#[command(next_help_heading = "Recordings and mutants")]
pub(super) struct Inputs {
    /// A recording, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH")]
    pub(super) fixtures: Vec<PathBuf>,

    /// Only the files that fit this glob; may be repeated
    #[arg(long, value_name = "GLOB")]
    include: Vec<String>,

    /// Not the files that fit this glob; may be repeated
    #[arg(long, value_name = "GLOB")]
    exclude: Vec<String>,

    /// Decides the mutants' values
    #[arg(long, default_value_t = Choices::default().seed)]
    seed: u64,

    /// Only these operators: codes, or the sets default, drift, status, source and all
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    operators: Vec<String>,

    /// Not these operators
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    skip_operators: Vec<String>,

    /// Leave alone what is at and below this JSON pointer glob, or this header; may be repeated
    #[arg(long, value_name = "GLOB")]
    ignore_path: Vec<String>,

    /// Defaults for a kind of API
    #[arg(long)]
    preset: Option<Preset>,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq)]
enum Preset {
    /// Every default operator
    Rest,
    /// No status operators, except those that --operators names
    Graphql,
}

pub(super) struct Loaded {
    /// Sorted by path.
    pub(super) subjects: Vec<Subject>,
    pub(super) skipped: Vec<Skipped>,
}

impl Inputs {
    pub(super) fn rules(&self, context: &Context) -> Result<Rules> {
        let tidy = |codes: &[String]| -> Vec<String> {
            codes.iter().map(|code| code.trim().to_owned()).collect()
        };
        let mut choices = Choices {
            seed: self.seed,
            operators: tidy(&self.operators),
            skip_operators: tidy(&self.skip_operators),
            ignore_paths: self.ignore_path.clone(),
            endpoints: context.endpoints.clone(),
            ranges: context.ranges.clone(),
            tables: context.tables.clone(),
        };
        let usage = |cause| Exit::Usage.because(cause);
        if self.preset == Some(Preset::Graphql) {
            choices.skip_status_operators(&context.operators).map_err(usage)?;
        }
        Rules::new(choices, &context.operators).map_err(usage)
    }

    /// The files at and under `paths` that `--include` and `--exclude` leave.
    pub(super) fn find(&self, paths: &[PathBuf]) -> Result<Found> {
        if paths.is_empty() {
            return Err(Exit::Usage.because(
                "no recordings are named. Give --fixtures a recording, or a folder of them",
            ));
        }
        discovery::find(paths, &Filter::new(&self.include, &self.exclude)?)
    }

    /// Reads the recordings at and under `paths`. It is an error if there is none.
    pub(super) fn load(&self, paths: &[PathBuf], rules: &Rules) -> Result<Loaded> {
        let Found { files, mut skipped, filtered } = self.find(paths)?;
        let mut recordings = Vec::new();
        for result in in_parallel(files, |path| recording::read(&path, &read_file)) {
            match result {
                Ok(recording) => recordings.push(recording),
                Err(one) => skipped.push(one),
            }
        }
        let mut admissions = Admissions::default();
        recordings.iter().for_each(|recording| admissions.count(recording));
        recordings.retain_mut(|recording| admissions.admit(recording, &mut skipped));
        admissions.tidy(&mut skipped);
        if recordings.is_empty() {
            return Err(no_recordings(paths, &skipped, filtered));
        }
        Ok(Loaded {
            subjects: in_parallel(recordings, |recording| Subject::new(recording, rules)),
            skipped,
        })
    }
}

impl Loaded {
    pub(super) fn find(&self, id: MutantId) -> Result<(&Subject, Mutant)> {
        self.subjects.iter().find_map(|subject| Some((subject, subject.find(id)?))).ok_or_else(|| {
            Exit::Usage.because(format!(
                "no mutant has the id {id}. An id depends on the file's path from the working folder: \
                 use the folder, the --fixtures and the --operators with which it was listed"
            ))
        })
    }
}

/// Decides which files are recordings in their own right, which only the other files can tell.
#[derive(Default)]
pub(super) struct Admissions {
    body_files: FxHashSet<PathBuf>,
    claimed: FxHashSet<PathBuf>,
    /// Folders of cassettes whose recorder writes `[]` for an empty one.
    list_folders: FxHashSet<PathBuf>,
}

impl Admissions {
    pub(super) fn count(&mut self, recording: &Recording) {
        self.body_files.extend(recording.files()[1..].iter().map(|file| file.path.clone()));
        self.list_folders
            .extend(recording.path().parent().filter(|_| recording.is_list()).map(Path::to_owned));
    }

    pub(super) fn is_body_file(&self, path: &Path) -> bool {
        self.body_files.contains(path)
    }

    /// Whether the recording has mutants of its own. Ask in order of path, once all are counted.
    pub(super) fn admit(&mut self, recording: &mut Recording, skipped: &mut Vec<Skipped>) -> bool {
        let path = recording.path();
        if self.is_body_file(path) {
            return false;
        }
        if recording.is_empty_list()
            && path.parent().is_some_and(|folder| self.list_folders.contains(folder))
        {
            skipped
                .push(Skipped { path: path.to_owned(), reason: "it is an empty cassette".into() });
            return false;
        }
        skipped.extend_from_slice(recording.missing());
        recording.claim_body_files(&mut self.claimed);
        true
    }

    pub(super) fn tidy(&self, skipped: &mut Vec<Skipped>) {
        skipped.retain(|one| !self.is_body_file(&one.path));
        skipped.sort();
        skipped.dedup();
    }
}

pub(super) fn no_recordings(
    paths: &[PathBuf],
    skipped: &[Skipped],
    filtered: usize,
) -> anyhow::Error {
    let mut names: Vec<_> = paths.iter().take(3).map(|path| path.display().to_string()).collect();
    names.extend((paths.len() > 3).then(|| format!("and {} more", paths.len() - 3)));
    let lines: String =
        skipped.iter().map(|one| format!("\n  {}: {}", one.path.display(), one.reason)).collect();
    let cause = match () {
        () if !skipped.is_empty() => {
            format!("Every file was skipped:{lines}\nCorrect them, or give")
        }
        () if filtered > 0 => "--include and --exclude leave no file. Loosen them, or give".into(),
        () => "The folder is empty. Record some responses first, or give".into(),
    };
    Exit::Usage.because(format!(
        "there is no recording in {}. {cause} --fixtures another path",
        names.join(", ")
    ))
}

/// Names each skipped file on standard error, with the reason.
pub(super) fn list_skipped(skipped: &[Skipped]) {
    let mut out = std::io::stderr().lock();
    for Skipped { path, reason } in skipped {
        let _ = writeln!(out, "skipped {}", printable(&format!("{}: {reason}", path.display())));
    }
}

/// Maps on every core, keeping the order.
fn in_parallel<T: Send, U: Send>(items: Vec<T>, map: impl Fn(T) -> U + Sync) -> Vec<U> {
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(items.len());
    let queue = Mutex::new(items.into_iter().enumerate());
    let next = || queue.lock().ok()?.next();
    let work =
        || std::iter::from_fn(&next).map(|(index, item)| (index, map(item))).collect::<Vec<_>>();
    let mut done: Vec<_> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
        let results = workers.into_iter().map(|worker| worker.join());
        results
            .flat_map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    done.sort_unstable_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
