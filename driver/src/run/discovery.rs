//! Finds the responses of a run that names no recording: those in the files that the tests open, and
//! the others that can be captured.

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
use crate::load::{self, Known, Loaded, Loader};
use crate::mutation::Target;

/// Tests open their own code and their tools' settings, which are never recordings. Nor are these.
const OTHER_EXTENSIONS: [&str; 6] = ["sh", "toml", "ini", "cfg", "md", "lock"];

/// Runs the tests, and loads their responses. The bed of `set_up` is then ready to change those.
pub(crate) fn responses(loader: &Loader, set_up: &mut SetUp) -> Result<Loaded> {
    let taps = Some(Arc::new(Taps::collecting(loader.subject)));
    let nothing_but_taps = WatchedFiles::new([]).with_taps(taps.clone());
    if set_up.asks_for_capture {
        set_up.start(nothing_but_taps.clone().and(set_up.changed_files.clone()))?;
        return captured(loader, set_up, nothing_but_taps, &[], "");
    }
    let candidates = WatchedFiles::new(without_copies(data_files().collect()));
    let watched = candidates.clone().and(set_up.changed_files.clone());
    match set_up.start(watched.clone().with_taps(taps.clone())) {
        Ok(_) => {}
        Err(error) if Exit::of(&error) != Exit::Baseline => return Err(error),
        // The taps must not keep a suite with recordings from being judged.
        Err(with_taps) => {
            set_up.start(watched)?;
            return opened(loader, set_up, &candidates).map_err(|_| {
                Exit::Baseline.because(format!("with their responses captured, {with_taps}"))
            });
        }
    }
    let mut loaded = match opened(loader, set_up, &candidates) {
        Ok(loaded) => loaded,
        Err(none) => return captured(loader, set_up, nothing_but_taps, &[], &none),
    };
    let bed = set_up.bed.as_mut().expect("it was just started");
    let known = Known::of(&loaded.targets, bed.read_map(&loaded.targets));
    let (has_others, data) = bed.with_first_look(|look| {
        (known.lacks_any(&look.responses), known.data_of_api(&look.responses))
    });
    data.into_iter().rev().for_each(|target| _ = loaded.targets.remove(target.index()));
    if loaded.targets.is_empty() {
        return captured(loader, set_up, nothing_but_taps, &[], "");
    } else if !has_others {
        bed.stop_collecting(&loaded.targets);
        set_up.bed.take_if(|bed| bed.may_be_hampered_by_taps());
        return Ok(loaded);
    }
    let watched = WatchedFiles::of(&loaded.targets, &loaded.skipped).with_taps(taps);
    let others = captured(loader, set_up, watched, &loaded.targets, "")?;
    loaded.targets.extend(others.targets);
    loaded.targets.sort_by(|one, other| one.path().cmp(other.path()));
    loaded.skipped.extend(others.skipped);
    set_up.bed.iter_mut().for_each(|bed| bed.stop_collecting(&loaded.targets));
    Ok(Loaded { remarks: others.remarks, left_out: others.left_out, ..loaded })
}

/// The recordings among the `candidates` that the baseline opened, or the words that say why there are none.
fn opened(loader: &Loader, set_up: &SetUp, candidates: &WatchedFiles) -> Result<Loaded, String> {
    let bed = set_up.bed.as_ref().expect("it was just started");
    let paths = bed.baseline.opened().into_iter().map(|file| bed.watched.path(file).to_owned());
    let paths = Vec::from_iter(paths.filter(|path| candidates.has(path)));
    if paths.is_empty() {
        return Err(bed.baseline.why_nothing_was_read(&set_up.command).unwrap_or_default());
    }
    load::opened(loader.inputs, &paths, loader.rules)
}

/// The responses that two unmutated runs both get, and that are not from the `recordings`. If there are
/// no recordings, `none` says why, and the bed is then ready to change the responses.
fn captured(
    loader: &Loader,
    set_up: &mut SetUp,
    watched: WatchedFiles,
    recordings: &[Target],
    none: &str,
) -> Result<Loaded> {
    let (jobs, spares_carried) = (set_up.jobs, set_up.has_server_without_reset());
    let bed = set_up.bed_watching(watched)?;
    let known = Known::of(recordings, bed.read_map(recordings));
    let mut first = bed.next_capture(jobs)?;
    known.remove_from(&mut first.responses);
    if recordings.is_empty() {
        load::check_capture(&first, none)?;
    }
    let mut second = bed.next_capture(jobs)?;
    if let Some(wait) = capture::wait_for_other_times(&first, &second) {
        tracing::debug!("a response may have the time in it, so it is captured a second later");
        std::thread::sleep(crate::waits::unless_skipped(wait));
        second = bed.capture_afresh()?;
    }
    known.remove_from(&mut second.responses);
    if spares_carried {
        capture::mark_carried(&mut first.responses);
        capture::mark_carried(&mut second.responses);
    }
    let loaded = load::captured(loader, [first, second], recordings.is_empty().then_some(none))?;
    if recordings.is_empty() {
        bed.stop_collecting(&loaded.targets);
    }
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
