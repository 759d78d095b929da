//! Makes the copy of a recording or a source file that has known secrets in it.
//!
//! The copy has stand-ins in their place, and the same mutants with the same ids. A process that reads
//! it takes the stand-ins for secrets, so a later report shows what the run's own did.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::mutation::{RecordingTarget, Rules, Target};
use crate::recording::{self, Edit, splice};
use crate::secrets::{self, Found};

/// How the copies of one target's files differ from the files.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Masking {
    stand_ins: BTreeSet<String>,
    /// The places whose ids a stand-in would change, as those below a secret key, each with its identity.
    identities: Vec<(u32, u64)>,
    /// Whether there are no copies, because none could be made that have the files' mutants and no
    /// secret. The files themselves must then be there when the run is read.
    pub is_left_out: bool,
}

impl Masking {
    /// The contents of the copies. None if the target has no secret, and so is copied as it is.
    pub(super) fn of(target: &Target, rules: &Rules) -> Option<(Self, Vec<Vec<u8>>)> {
        // A captured recording has lost its secrets already, except those in the keys of its bodies.
        let in_keys = target.as_captured().map(|captured| {
            let bodies = captured.exchanges().iter().filter_map(|exchange| exchange.body());
            BTreeSet::from_iter(
                bodies.flat_map(|body| secrets::find(body.text())).map(|it| it.value),
            )
        });
        let is_due = |found: &&Found| in_keys.as_ref().is_none_or(|all| all.contains(&found.value));
        let stand_ins = RefCell::new(BTreeSet::new());
        let edits_of = |text: &[u8]| {
            let edit = |found: &Found| {
                let stand_in = secrets::stand_in(found);
                stand_ins.borrow_mut().insert(stand_in.clone());
                Edit::new(found.span.clone(), stand_in)
            };
            Vec::from_iter(secrets::find(text).iter().filter(is_due).map(edit))
        };
        let has_secret = |text: &[u8]| {
            let is_real = |found: &Found| {
                !stand_ins.borrow().contains(&*String::from_utf8_lossy(&text[found.span.clone()]))
            };
            secrets::find(text).iter().filter(is_due).any(is_real)
        };
        let files = match target {
            Target::Recording(real) => match real.recording().scrubbed(edits_of).transpose() {
                Some(files) => files.ok(),
                None if real.recording().has_text(has_secret) => None,
                None => return None,
            },
            Target::Source(_) => {
                let text = &target.files()[0].bytes;
                let edits = Some(edits_of(text)).filter(|edits| !edits.is_empty())?;
                splice(text, &edits).ok().map(|text| vec![text])
            }
        };
        let checked = files
            .and_then(|files| Some((other_identities(target, &files, rules, has_secret)?, files)));
        Some(match checked {
            Some((identities, files)) => {
                (Self { stand_ins: stand_ins.into_inner(), identities, is_left_out: false }, files)
            }
            None => (Self { is_left_out: true, ..Self::default() }, Vec::new()),
        })
    }

    /// Makes the target that was read from the copies stand for the real one.
    pub(super) fn apply(&self, copy: &mut Target) {
        self.stand_ins.iter().for_each(|stand_in| secrets::add("stand_in", stand_in));
        if let Target::Recording(copy) = copy {
            self.identities
                .iter()
                .for_each(|(place, identity)| copy.set_identity(*place, *identity));
        }
    }
}

/// The places of `real` that have another identity in `files`. None if those have other mutants, or
/// still have a secret, as in a request that is stored encoded.
fn other_identities(
    real: &Target,
    files: &[Vec<u8>],
    rules: &Rules,
    has_secret: impl Fn(&[u8]) -> bool,
) -> Option<Vec<(u32, u64)>> {
    let read = |path: &Path| {
        let position = real.files().iter().position(|file| file.path == path);
        position.map(|position| files[position].clone()).ok_or(io::ErrorKind::NotFound.into())
    };
    let Target::Recording(real) = real else {
        let copy = Target::of_source(real.path(), &read, rules).ok()?;
        let ids =
            |target: &Target| Vec::from_iter(target.mutants().iter().map(|it| target.id(*it)));
        return (ids(&copy) == ids(real)).then(Vec::new);
    };
    let mut copy = recording::read(real.path(), &read, rules.reading()).ok()?;
    if copy.has_text(has_secret) {
        return None;
    }
    copy.borrow_bodies_as(real.recording());
    let copy = RecordingTarget::new(copy, rules);
    let pairs = (0..).zip(real.identities().zip(copy.identities()));
    let others =
        pairs.filter(|(_, (own, other))| own != other).map(|(place, (own, _))| (place, own));
    (real.mutants() == copy.mutants()).then(|| others.collect())
}

/// Learns the secrets of a `real` recording from where its `copy` differs, since this process may lack
/// the variables that named them.
pub(super) fn learn_differences(real: &Target, copy: &Target) {
    let (Some(real), Some(copy)) = (real.as_recording(), copy.as_recording()) else { return };
    let texts = |target: &RecordingTarget| {
        let requests = target.exchanges().iter().map(|exchange| exchange.request().to_owned());
        let places = (0..target.places().len() as u32).flat_map(|place| {
            [target.key(place).into_owned(), target.scalar_text(place).unwrap_or_default()]
        });
        Vec::from_iter(requests.chain(places))
    };
    for (real, copy) in texts(real).iter().zip(texts(copy)) {
        let found = secrets::find(copy.as_bytes());
        let (Some(first), Some(last)) = (found.first(), found.last()) else { continue };
        let end = (real.len() + last.span.end).saturating_sub(copy.len());
        if let Some(secret) = real.get(first.span.start..end).filter(|_| *real != copy) {
            secrets::add("secret", secret);
        }
    }
}
