//! Loads the responses of a run that names no recording: those in the files that the tests open or,
//! if they open none, those that can be captured.

use anyhow::Result;

use super::Loaded;
use super::captured::TappedTests;
use crate::execute::system::Cancel;
use crate::execute::{TestBed, WatchedFiles};
use crate::exit::Exit;
use crate::mutation::{Rules, Target};
use crate::options::{Inputs, SuiteArgs};
use crate::printable::terminal_line;
use crate::run::discovery;

pub(super) fn responses(
    suite: &SuiteArgs,
    inputs: &Inputs,
    rules: &Rules,
    cancel: &Cancel,
) -> Result<Loaded> {
    if suite.system.asks_for_capture() {
        let tests = TappedTests::start(WatchedFiles::new([]), suite, cancel)?;
        return tests.capture(inputs, rules, "the tests pass, but there is nothing to mutate.");
    }
    let tests = match TappedTests::start(discovery::candidates(), suite, cancel) {
        Ok(tests) => tests,
        Err(error) if Exit::of(&error) != Exit::Baseline => return Err(error),
        // The taps must not keep a suite with recordings from being judged.
        Err(with_taps) => {
            let (command, options) = (suite.command()?, suite.system.environment_options());
            let bed = TestBed::start(discovery::candidates(), &options, &command, cancel)?;
            return opened_recordings(&bed, suite, inputs, rules)?.map_err(|none| {
                Exit::Baseline
                    .because(format!("{none}\nWith their responses captured, {with_taps}"))
            });
        }
    };
    match opened_recordings(&tests.bed, suite, inputs, rules)? {
        Ok(mut loaded) => {
            loaded.remarks.extend(tests.remark_on_others(&loaded.targets));
            Ok(loaded)
        }
        // The run itself will watch no file. Its tests must have the same names as these.
        Err(none) if has_written_report(&tests.bed) => {
            TappedTests::start(WatchedFiles::new([]), suite, cancel)?.capture(inputs, rules, &none)
        }
        Err(none) => tests.capture(inputs, rules, &none),
    }
}

/// Whether the tests tried to renew a watched XML file. If that is their report, its names were lost.
fn has_written_report(bed: &TestBed) -> bool {
    let mut written = bed.baseline.results.written.iter().map(|file| bed.watched.path(*file));
    written.any(|path| path.extension().is_some_and(|extension| extension == "xml"))
}

/// The recordings that the baseline opened, or the words that say why there are none.
fn opened_recordings(
    bed: &TestBed,
    suite: &SuiteArgs,
    inputs: &Inputs,
    rules: &Rules,
) -> Result<Result<Loaded, String>> {
    let opened = discovery::opened_files(bed);
    if opened.is_empty() {
        let described = "the data files under this folder";
        return Ok(Err(bed.baseline.read_nothing(&suite.command()?, described).to_string()));
    }
    let mut loaded = match super::recordings(inputs, &opened, rules) {
        Ok(loaded) => loaded,
        Err(error) => return Ok(Err(format!("the tests pass, but read no fixture: {error}"))),
    };
    let is_bare =
        |target: &mut Target| target.as_recording().is_some_and(|file| file.recording().is_bare());
    let bare: Vec<_> = loaded.targets.extract_if(.., is_bare).collect();
    let suggestion = format!(
        "JSON that has no status or headers, and may be configuration. Name with --fixtures \
             the files that are responses:{}",
        listed(&bare)
    );
    if loaded.targets.is_empty() {
        return Ok(Err(format!("the tests open no cassette, only {suggestion}")));
    }
    eprintln!("The tests open these recordings:{}", listed(&loaded.targets));
    if !bare.is_empty() {
        eprintln!("They also open {suggestion}");
    }
    Ok(Ok(loaded))
}

fn listed(targets: &[Target]) -> String {
    let paths = targets.iter().map(|target| target.path().to_string_lossy());
    paths.map(|path| format!("\n  {}", terminal_line(&path))).collect()
}
