//! Finds the responses of a run that names no recording: those in the files that the tests open or,
//! if they open none, those that can be captured.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

use super::set_up::SetUp;
use crate::build_copies::{is_build_folder, without_copies};
use crate::capture::{self, Taps};
use crate::execute::WatchedFiles;
use crate::exit::Exit;
use crate::language::{self, is_foreign};
use crate::load::{self, Loaded, Loader};

/// Tests open their own code and their tools' settings, which are never recordings. Nor are these.
const OTHER_EXTENSIONS: [&str; 6] = ["sh", "toml", "ini", "cfg", "md", "lock"];

/// Runs the tests, and loads their responses. The bed of `set_up` is then ready to change those.
pub(crate) fn responses(loader: &Loader, set_up: &mut SetUp) -> Result<Loaded> {
    let taps = Some(Arc::new(Taps::collecting()));
    let nothing_but_taps = WatchedFiles::new([]).with_taps(taps.clone());
    if set_up.asks_for_capture {
        let none = "the tests pass, but there is nothing to mutate.";
        set_up.start(nothing_but_taps.clone().and(set_up.changed_files.clone()))?;
        return captured(loader, set_up, nothing_but_taps, none);
    }
    let candidates = WatchedFiles::new(without_copies(data_files().collect()));
    let watched = candidates.clone().and(set_up.changed_files.clone());
    match set_up.start(watched.clone().with_taps(taps)) {
        Ok(_) => {}
        Err(error) if Exit::of(&error) != Exit::Baseline => return Err(error),
        // The taps must not keep a suite with recordings from being judged.
        Err(with_taps) => {
            set_up.start(watched)?;
            return opened(loader, set_up, &candidates).map_err(|none| {
                Exit::Baseline
                    .because(format!("{none}\nWith their responses captured, {with_taps}"))
            });
        }
    }
    let mut loaded = match opened(loader, set_up, &candidates) {
        Ok(loaded) => loaded,
        Err(none) => return captured(loader, set_up, nothing_but_taps, &none),
    };
    let bed = set_up.bed.as_mut().expect("it was just started");
    loaded.remarks.extend(load::remark_on_unrecorded(&bed.take_first_look(), &loaded.targets));
    bed.stop_collecting(&loaded.targets);
    set_up.bed.take_if(|bed| bed.may_be_hampered_by_taps());
    Ok(loaded)
}

/// The recordings among the `candidates` that the baseline opened, or the words that say why there are none.
fn opened(loader: &Loader, set_up: &SetUp, candidates: &WatchedFiles) -> Result<Loaded, String> {
    let bed = set_up.bed.as_ref().expect("it was just started");
    let paths = bed.baseline.opened().into_iter().map(|file| bed.watched.path(file).to_owned());
    let paths = Vec::from_iter(paths.filter(|path| candidates.has(path)));
    if paths.is_empty() {
        let described = "the data files under this folder";
        return Err(bed.baseline.read_nothing(&set_up.command, described).to_string());
    }
    load::opened(loader.inputs, &paths, loader.rules)
}

/// The responses that two unmutated runs both get. `none` says what was looked for before.
fn captured(loader: &Loader, set_up: &mut SetUp, taps: WatchedFiles, none: &str) -> Result<Loaded> {
    let jobs = set_up.jobs;
    let bed = set_up.bed_watching(taps)?;
    let first = bed.next_capture(jobs)?;
    load::check_capture(&first, none)?;
    let mut second = bed.next_capture(jobs)?;
    if let Some(wait) = capture::wait_for_other_times(&first, &second) {
        tracing::debug!("a response may have the time in it, so it is captured a second later");
        std::thread::sleep(crate::waits::unless_skipped(wait));
        second = bed.capture_afresh()?;
    }
    let loaded = load::captured(loader.inputs, [first, second], loader.rules, none)?;
    bed.stop_collecting(&loaded.targets);
    Ok(loaded)
}

pub(super) fn is_code(path: &Path) -> bool {
    let mut extensions =
        language::all(|language| language.products.compiled).chain(OTHER_EXTENSIONS);
    path.extension().is_some_and(|extension| extensions.any(|code| extension == code))
        || language::of_file(path).is_some()
        || language::all(|language| language.settings).any(|name| path.ends_with(name))
}

/// The files under the working folder that could be recordings.
fn data_files() -> impl Iterator<Item = PathBuf> {
    // A watched file can't be written, and a build tool must be able to renew its reports.
    let is_built = |entry: &DirEntry| {
        entry.depth() > 0 && entry.file_type().is_dir() && is_build_folder(entry.path())
    };
    let walk = WalkDir::new(".").sort_by_file_name().into_iter();
    let entries = walk.filter_entry(move |entry| !is_foreign(entry) && !is_built(entry));
    let files = entries.flatten().map(DirEntry::into_path).filter(|path| path.is_file());
    files.filter(|path| !is_code(path)).map(|path| path.components().skip(1).collect())
}
