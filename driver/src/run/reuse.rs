//! Chooses the verdicts of the last run that still hold, for `--resume` and `--incremental`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::impact::{Changes, Doubt, Impact, impact, named_paths};
use super::input::RunInput;
use super::set_up::SetUp;
use crate::journal::{Earlier, Folder, Identity, Manifest, Purpose, Snapshot, StoredSetUp};
use crate::load::Loaded;
use crate::model::{Chore, Evidence, MutantIndex, RunEvent, TargetNo, TestName};
use crate::options::Options;
use crate::report::printable;

/// What a run takes over from the last one in its output folder.
#[derive(Default)]
pub(crate) struct Reuse {
    /// Whether the whole journal still holds, so that the run appends to it.
    pub continues_journal: bool,
    /// Otherwise, the events with which the new journal starts.
    pub events: Vec<RunEvent>,
    /// The working folder as it is now, for which all that is taken over holds.
    pub snapshot: Option<Snapshot>,
    /// This is set if the run is resumed with the same options, and no file has changed.
    pub(super) set_up: Option<StoredSetUp>,
}

/// A hash of all that the user has asked for, and that set-up depends on.
pub(crate) fn asked(options: &Options) -> Result<String> {
    let (inputs, system) =
        ((&options.flags.inputs, &options.flags.sources), &options.flags.suite.system);
    let taps = (system.asks_for_capture(), system.environment_options().servers);
    let identity = serde_json::to_string(&Identity::of(options)?)?;
    let all = format!("{} {identity} {inputs:?} {taps:?}", env!("CARGO_PKG_VERSION"));
    Ok(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(all.as_bytes())))
}

impl Reuse {
    /// For a run whose time was up before it knew what to judge. `--resume` keeps the journal.
    pub(crate) fn undecided(options: &Options) -> Self {
        Self { continues_journal: options.flags.resume, ..Self::default() }
    }

    /// Records the working folder before any test runs, and tells `set_up` what the last run spares it.
    pub(crate) fn begin(options: &Options, folder: &Folder, set_up: &mut SetUp) -> Result<Self> {
        let (flags, folder) = (&options.flags, folder.path());
        let reuses = flags.resume || flags.incremental;
        let snapshot = Snapshot::take(folder, &named_paths(&set_up.command), reuses);
        let earlier = reuses.then(|| Snapshot::read(folder)).flatten();
        let changed = snapshot.as_ref().zip(earlier).map(|(now, then)| now.changes_since(&then));
        let is_unchanged = flags.resume && changed.as_ref().is_some_and(BTreeSet::is_empty);
        let asked = asked(options)?;
        let stored = StoredSetUp::read(folder).filter(|it| is_unchanged && it.asked == asked);
        set_up.changed_files.extend(changed.into_iter().flatten());
        set_up.will_trace =
            options.judges_uses() && !stored.as_ref().is_some_and(|it| it.is_traced);
        Ok(Self { snapshot, set_up: stored, ..Self::default() })
    }

    /// The recordings that the resumed run has found or captured, if its copies can be served.
    pub(crate) fn recordings(&self, options: &Options, folder: &Folder) -> Option<Loaded> {
        let remarks = self.set_up.as_ref()?.remarks.clone();
        let earlier = Manifest::read(folder.path()).ok()?;
        let targets = earlier.targets(folder.path(), &options.rules, Purpose::Serving).ok()?;
        earlier.has_targets(&targets).then_some(Loaded {
            targets,
            skipped: earlier.skipped,
            remarks,
            left_out: 0,
        })
    }

    /// Runs the tests if any file changed. Tells the user how much is reused, or why nothing is.
    pub(crate) fn decide(
        &mut self,
        options: &Options,
        set_up: &mut SetUp,
        (folder, manifest): (&Folder, &Manifest),
        input: &RunInput,
    ) -> Result<()> {
        let (flags, folder, index) = (&options.flags, folder.path(), &input.index);
        let resumes = flags.resume && manifest.can_resume(folder)?;
        let Some(snapshot) = self.snapshot.as_ref().filter(|_| resumes || flags.incremental) else {
            return Ok(());
        };

        let mut compare = || {
            let earlier = Earlier::read(folder, manifest, index).map_err(Doubt)?;
            let stale = stale_targets(set_up, input, &earlier, snapshot)?;
            Ok((earlier, stale))
        };
        match Doubt::catch(compare())? {
            Err(Doubt(why)) => eprintln!("No verdict is reused: {}.", printable(&why)),
            Ok((_, stale)) if resumes && stale.is_empty() => self.continues_journal = true,
            Ok((earlier, stale)) => {
                let judged = index.targets().filter(|target| index.scope.includes(*target));
                let kept: Vec<_> = judged.map(|target| !stale.contains(&target)).collect();
                let count = kept.iter().filter(|is_kept| **is_kept).count();
                eprintln!("The verdicts of {count} of {} recordings are reused.", kept.len());
                self.events = events_that_hold(index, earlier, &stale);
            }
        }
        Ok(())
    }
}

/// The recordings and source files whose earlier verdicts may no longer hold.
fn stale_targets(
    set_up: &mut SetUp,
    RunInput { index, skipped, .. }: &RunInput,
    earlier: &Earlier,
    snapshot: &Snapshot,
) -> Result<BTreeSet<TargetNo>> {
    let mut changes = Changes::new(index.all_targets(), &snapshot.changes_since(&earlier.snapshot));
    // The snapshot lacks the recordings outside the working folder.
    changes.targets.extend(index.targets().filter(|target| !earlier.unchanged.contains(target)));
    changes.files.extend(earlier.files.iter().filter(|path| !path.is_file()).cloned());
    if changes.is_empty() {
        return Ok(BTreeSet::new());
    }
    let mut changed = changes.targets.iter().map(|target| index.target(*target));
    if let Some(source) = changed.find(|target| target.as_source().is_some()) {
        bail!(Doubt::changed(source.path()));
    }

    let impact = impact(set_up, index.all_targets(), skipped, &changes, None)?;
    let outdated = earlier.events.iter().filter(|event| is_outdated(event, &impact));
    let mut stale: BTreeSet<_> = outdated.filter_map(|event| event.target(index)).collect();
    stale.extend(impact.targets);
    Ok(stale)
}

/// Whether `event` rests on a test that has changed or is gone, or on which tests opened a
/// recording then. Only the journal tells what such a test used before the change.
fn is_outdated(event: &RunEvent, impact: &Impact) -> bool {
    let now = &impact.reads;
    let has_changed = |test: &TestName| impact.tests.contains(test) || !now.has_test(test);
    match event {
        RunEvent::Killed { kill, .. } => kill.tests.iter().any(has_changed),
        RunEvent::Evidence(target, Evidence::Readers(readers)) => {
            // The readers of a shared recording include tests that don't open it themselves.
            let has_other_openers = !now.opened_for_all.contains(target)
                && now.openers(*target).collect::<BTreeSet<_>>() != readers.iter().collect();
            has_other_openers || readers.iter().any(has_changed)
        }
        RunEvent::Unreached { target, exchange: None } => {
            now.opened_for_all.contains(target) || now.openers(*target).next().is_some()
        }
        _ => false,
    }
}

/// Errors are left out, so that their mutants are tried again.
fn events_that_hold(
    index: &MutantIndex,
    earlier: Earlier,
    stale: &BTreeSet<TargetNo>,
) -> Vec<RunEvent> {
    let mut events = earlier.events;
    let has_errors = events.iter().any(|event| matches!(event, RunEvent::Error { .. }));
    let is_whole = stale.is_empty() && earlier.is_same_run && !has_errors;
    events.retain(|event| match (event, event.target(index)) {
        (RunEvent::Error { .. } | RunEvent::Probes(_), _) => false,
        (RunEvent::Survived { mutants, .. } | RunEvent::NeverRun { mutants }, _) => {
            index.by_target(mutants).all(|(target, _)| !stale.contains(&target))
        }
        // A bug's sample stands for other recordings too, and its evidence is from yet others.
        (
            RunEvent::Evidence(
                _,
                Evidence::Bug(_)
                | Evidence::Served { .. }
                | Evidence::Done(Chore::ChoosingLegalResponses | Chore::ServingLegalResponses),
            ),
            _,
        ) => is_whole,
        (_, Some(target)) => !stale.contains(&target),
        (_, None) => is_whole,
    });
    events
}
