//! Chooses the verdicts of the last run that still hold, for `--resume` and `--incremental`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};

use super::impact::{Changes, Doubt, Impact, Tracer};
use crate::journal::{Earlier, Folder, Manifest, Snapshot};
use crate::options::Options;
use crate::report::printable;
use crate::schedule::{Census, Entry, Evidence, SubjectNo, TestName};

/// What a run takes over from the last one in its output folder.
pub(crate) struct Reuse {
    /// Whether the whole journal still holds, so that the run appends to it.
    pub continues_journal: bool,
    /// Otherwise, the entries with which the new journal starts.
    pub entries: Vec<Entry>,
    /// The working folder as it is now, for which all that is taken over holds.
    pub snapshot: Option<Snapshot>,
}

impl Reuse {
    /// For a run whose time was up before it knew what to judge. `--resume` keeps the journal.
    pub(crate) fn undecided(options: &Options) -> Self {
        Self { continues_journal: options.flags.resume, entries: Vec::new(), snapshot: None }
    }

    /// Runs the tests if any file changed. Tells the user how much is reused, or why nothing is.
    pub(crate) fn decide(
        options: &Options,
        tracer: &Tracer,
        folder: &Folder,
        manifest: &Manifest,
        census: &Census,
    ) -> Result<Self> {
        let (flags, folder) = (&options.flags, folder.path());
        let resumes = flags.resume && manifest.can_resume(folder)?;
        let snapshot =
            Snapshot::take(folder, &tracer.named_paths(), flags.resume || flags.incremental);
        let mut reuse = Self { continues_journal: false, entries: Vec::new(), snapshot };
        let Some(snapshot) = reuse.snapshot.as_ref().filter(|_| resumes || flags.incremental)
        else {
            return Ok(reuse);
        };

        let compare = || {
            let earlier = Earlier::read(folder, manifest, census).map_err(Doubt)?;
            let stale = stale_subjects(tracer, census, &earlier, snapshot)?;
            Ok((earlier, stale))
        };
        match Doubt::catch(compare())? {
            Err(Doubt(why)) => eprintln!("No verdict is reused: {}.", printable(&why)),
            Ok((_, stale)) if resumes && stale.is_empty() => reuse.continues_journal = true,
            Ok((earlier, stale)) => {
                let judged = census.subjects().filter(|subject| census.scope.includes(*subject));
                let kept: Vec<_> = judged.map(|subject| !stale.contains(&subject)).collect();
                let count = kept.iter().filter(|is_kept| **is_kept).count();
                eprintln!("The verdicts of {count} of {} recordings are reused.", kept.len());
                reuse.entries = entries_that_hold(census, earlier, &stale);
            }
        }
        Ok(reuse)
    }
}

/// The recordings and source files whose earlier verdicts may no longer hold.
fn stale_subjects(
    tracer: &Tracer,
    census: &Census,
    earlier: &Earlier,
    snapshot: &Snapshot,
) -> Result<BTreeSet<SubjectNo>> {
    let mut changes =
        Changes::new(census.all_subjects(), &snapshot.changes_since(&earlier.snapshot));
    // The snapshot lacks the recordings outside the working folder.
    changes
        .subjects
        .extend(census.subjects().filter(|subject| !earlier.unchanged.contains(subject)));
    changes.files.extend(earlier.files.iter().filter(|path| !path.is_file()).cloned());
    if changes.is_empty() {
        return Ok(BTreeSet::new());
    }
    let mut changed = changes.subjects.iter().map(|subject| census.subject(*subject));
    if let Some(source) = changed.find(|subject| subject.as_source().is_some()) {
        bail!(Doubt::changed(source.path()));
    }

    let impact = tracer.impact(census.all_subjects(), &changes, None)?;
    let outdated = earlier.entries.iter().filter(|entry| is_outdated(entry, &impact));
    let mut stale: BTreeSet<_> = outdated.filter_map(|entry| subject_of(census, entry)).collect();
    stale.extend(impact.subjects);
    Ok(stale)
}

/// Whether `entry` rests on a test that has changed or is gone, or on which tests opened a
/// recording then. Only the journal tells what such a test used before the change.
fn is_outdated(entry: &Entry, impact: &Impact) -> bool {
    let now = &impact.readership;
    let has_changed =
        |test: &TestName| impact.tests.contains(test) || !now.opens.contains_key(test);
    match entry {
        Entry::Killed { kill, .. } => kill.tests.iter().any(has_changed),
        Entry::Evidence(subject, Evidence::Readers(readers)) => {
            // The readers of a shared recording include tests that don't open it themselves.
            let has_other_openers = !now.shared.contains(subject)
                && now.openers(*subject).collect::<BTreeSet<_>>() != readers.iter().collect();
            has_other_openers || readers.iter().any(has_changed)
        }
        Entry::Unreached { subject, exchange: None } => {
            now.shared.contains(subject) || now.openers(*subject).next().is_some()
        }
        _ => false,
    }
}

/// Errors are left out, so that their mutants are tried again.
fn entries_that_hold(census: &Census, earlier: Earlier, stale: &BTreeSet<SubjectNo>) -> Vec<Entry> {
    let mut entries = earlier.entries;
    let has_errors = entries.iter().any(|entry| matches!(entry, Entry::Error { .. }));
    let is_whole = stale.is_empty() && earlier.is_same_run && !has_errors;
    entries.retain(|entry| match (entry, subject_of(census, entry)) {
        (Entry::Error { .. } | Entry::Probes(_), _) => false,
        (Entry::Survived { mutants, .. } | Entry::NeverRun { mutants }, _) => {
            census.by_subject(mutants).all(|(subject, _)| !stale.contains(&subject))
        }
        (_, Some(subject)) => !stale.contains(&subject),
        (_, None) => is_whole,
    });
    entries
}

/// The recording that an entry is about, unless it is about the run.
fn subject_of(census: &Census, entry: &Entry) -> Option<SubjectNo> {
    match entry {
        Entry::Survived { mutants, .. }
        | Entry::Error { mutants, .. }
        | Entry::NeverRun { mutants } => mutants.first().map(|mutant| census.subject_of(*mutant)),
        Entry::Killed { mutant, .. }
        | Entry::Unviable { mutant }
        | Entry::Missed { mutant, .. } => Some(census.subject_of(*mutant)),
        Entry::Unreached { subject, .. }
        | Entry::Readers { subject, .. }
        | Entry::Evidence(subject, _) => Some(*subject),
        Entry::Remark(_) | Entry::Probes(_) | Entry::Audit { .. } | Entry::Finished => None,
    }
}
