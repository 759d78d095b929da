//! The copies of a run's recordings and source files, which have no known secret in them.

use std::collections::BTreeMap;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use super::manifest::damaged;
use super::masked_copy::{Masking, learn_differences};
use crate::model::MutantIndex;
use crate::mutation::{Rules, Target};
use crate::recording::{Files, Original, Recording, Skipped};
use crate::{capture, mask, whole_file};

pub(super) const FOLDER: &str = "recordings";
/// The [`Masking`] of each target that has one, by the target's position. There may be no such file.
const MASKINGS: &str = "masked.json";

/// What the targets of a stored run are read for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Reporting,
    /// The tests need the real secrets, so a masked copy gives way to its file if that is unchanged.
    Serving,
}

#[derive(PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Copy {
    #[serde(with = "crate::stored_path")]
    pub path: PathBuf,
    /// The hash of the real contents, which also names the copy.
    hash: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    source: bool,
    /// Whether this is a captured recording, whose path is from the output folder. Its hash leaves out
    /// the values that differ from run to run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub captured: bool,
}

impl Copy {
    pub(super) fn of(target: &Target, file: &Original) -> Self {
        let captured = target.as_captured();
        let hash = captured.map_or_else(|| xxh3_128(&file.bytes), |it| it.steady_hash());
        Self {
            source: matches!(target, Target::Source(_)),
            captured: captured.is_some(),
            path: file.path.clone(),
            hash: format!("{hash:032x}"),
        }
    }

    fn stored_in(&self, folder: &Path) -> PathBuf {
        folder.join(FOLDER).join(format!("{}.zst", self.hash))
    }

    /// The file in the working folder, if it is still as the run found it.
    fn original(&self) -> io::Result<Vec<u8>> {
        let bytes = fs::read(&self.path)?;
        let is_same = format!("{:032x}", xxh3_128(&bytes)) == self.hash;
        is_same.then_some(bytes).ok_or_else(|| io::Error::other("it has changed since the run"))
    }
}

/// The copies of one target's files, masked and compressed.
pub(super) struct Packed {
    masking: Option<Masking>,
    files: Vec<Vec<u8>>,
}

/// The copies of each target of `index`.
pub(super) fn pack(index: &MutantIndex) -> io::Result<Vec<Packed>> {
    let pack_one = |target: &Target| {
        let (masking, masked) = Masking::of(target, &index.rules).unzip();
        let contents = match &masked {
            Some(masked) => Vec::from_iter(masked),
            None => target.files().iter().map(|file| &*file.bytes).collect(),
        };
        let files = contents.into_iter().map(|bytes| zstd::bulk::compress(bytes, 1));
        Ok(Packed { masking, files: files.collect::<io::Result<_>>()? })
    };
    index.all_targets().par_iter().map(pack_one).collect()
}

/// `all` names the files of each of the `packed` targets.
pub(super) fn write(folder: &Path, all: &[Vec<Copy>], packed: Vec<Packed>) -> io::Result<()> {
    fs::create_dir_all(folder.join(FOLDER))?;
    let mut maskings = BTreeMap::new();
    for (position, (copies, Packed { masking, files })) in all.iter().zip(packed).enumerate() {
        for (copy, bytes) in copies.iter().zip(files) {
            whole_file::write(&copy.stored_in(folder), &bytes)?;
            if copy.captured {
                fs::create_dir_all(folder.join(capture::FOLDER))?;
                fs::write(folder.join(&copy.path), zstd::decode_all(&*bytes)?)?;
            }
        }
        maskings.extend(masking.map(|masking| (position, masking)));
    }
    if maskings.is_empty() {
        return Ok(());
    }
    fs::write(folder.join(FOLDER).join(MASKINGS), serde_json::to_vec(&maskings)?)
}

/// Makes a recording of the main file at a path.
type Reader<'a> = &'a dyn Fn(&Path, Files) -> Result<Recording, Skipped>;

pub(super) fn read(
    folder: &Path,
    all: &[Vec<Copy>],
    rules: &Rules,
    purpose: Purpose,
    reader: Reader,
) -> Result<Vec<Target>> {
    let path = folder.join(FOLDER).join(MASKINGS);
    let maskings: BTreeMap<usize, Masking> = match fs::read(&path) {
        Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| damaged(&path, error))?,
        Err(_) => BTreeMap::new(),
    };
    let (mut targets, mut claimed) = (Vec::new(), Default::default());
    for (position, copies) in all.iter().enumerate() {
        let Some(main) = copies.first() else { continue };
        let named = |path: &Path| {
            copies.iter().find(|copy| copy.path == path).ok_or(io::ErrorKind::NotFound)
        };
        let stored =
            |path: &Path| zstd::decode_all(fs::File::open(named(path)?.stored_in(folder))?);
        let original = |path: &Path| named(path)?.original();
        let masking = maskings.get(&position);
        let is_left_out = masking.is_some_and(|masking| masking.is_left_out);
        let files: Files = if is_left_out { &original } else { &stored };
        let target =
            read_target(main, files, rules, reader, |it| it.claim_body_files(&mut claimed));
        let shown = if is_left_out { main.path.clone() } else { main.stored_in(folder) };
        let mut target = target.map_err(|file| damaged(&shown, file.reason))?;
        if let Some(masking) = masking {
            masking.apply(&mut target);
            let as_copy = |real: &mut Recording| {
                target.as_recording().inspect(|copy| real.borrow_bodies_as(copy.recording()));
            };
            if purpose == Purpose::Serving
                && !main.captured
                && let Ok(real) = read_target(main, &original, rules, reader, as_copy)
            {
                learn_differences(&real, &target);
                target = real;
            }
        }
        targets.push(target);
    }
    mask::learn_from_recordings(&targets);
    Ok(targets)
}

/// `share_bodies` says which of a recording's body files belong to an earlier one.
fn read_target(
    main: &Copy,
    files: Files,
    rules: &Rules,
    reader: Reader,
    share_bodies: impl FnOnce(&mut Recording),
) -> Result<Target, Skipped> {
    if main.source {
        return Target::of_source(&main.path, files, rules);
    }
    let mut recording = reader(&main.path, files)?;
    share_bodies(&mut recording);
    Ok(Target::new(recording, rules))
}
