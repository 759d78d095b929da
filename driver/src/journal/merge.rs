//! Joins the output folders of a run's shards into one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::folder::Folder;
use super::manifest::Manifest;
use super::reader;
use super::shard::Shard;
use super::writer::Journal;
use crate::exit::Exit;
use crate::model::{MutantIndex, RunEvent, Verdicts};

/// The manifest of the whole run, if `folders` hold each of its shards once.
pub(crate) fn whole(folders: &[PathBuf]) -> Result<Manifest> {
    let mut shards: Vec<(&Path, Shard, Manifest)> = Vec::new();
    for folder in folders {
        let mut manifest = Manifest::read(folder)?;
        let name = folder.display();
        let Some(shard) = manifest.shard.take() else {
            return Err(refusal(format!("{name} is not a shard. Run with --shard K/N")));
        };
        manifest.scope.files = shard.among.clone();
        if let Some((first, other, expected)) = shards.first() {
            let counts =
                (shard.count != other.count).then(|| "the number of shards has".to_owned());
            let weights =
                (shard.weights != other.weights).then(|| "--shard-weights has".to_owned());
            if let Some(what) = counts.or(weights).or_else(|| manifest.difference(expected)) {
                return Err(refusal(format!(
                    "{} and {name} are mismatched: {what} changed from one to the other. Run \
                     every shard on the same checkout, with the same flags",
                    first.display()
                )));
            }
        }
        if let Some((twin, ..)) = shards.iter().find(|(_, other, _)| other.index == shard.index) {
            let (twin, Shard { index, count, .. }) = (twin.display(), shard);
            return Err(refusal(format!(
                "{twin} and {name} are both shard {index}/{count}. Name one"
            )));
        }
        shards.push((folder, shard, manifest));
    }
    shards.sort_by_key(|(_, shard, _)| shard.index);
    let count = shards.first().map_or(1, |(_, shard, _)| shard.count);
    let absent =
        (1..=count).filter(|index| shards.iter().all(|(_, shard, _)| shard.index != *index));
    let absent: Vec<_> = absent.take(20).map(|index| format!("{index}/{count}")).collect();
    if !absent.is_empty() {
        let (absent, verb) = (absent.join(", "), if absent.len() > 1 { "are" } else { "is" });
        return Err(refusal(format!(
            "shard {absent} {verb} missing. Name the folder of every shard"
        )));
    }
    let headers: BTreeSet<_> =
        shards.iter().flat_map(|(.., manifest)| manifest.scope.headers.clone()).collect();
    let (_, _, mut manifest) = shards.swap_remove(0);
    manifest.scope.headers = headers.into_iter().collect();
    Ok(manifest)
}

/// Writes the journals of `shards` into `output` as one, which is finished only if they all are.
pub(crate) fn join<'a>(
    shards: &[PathBuf],
    output: &'a Folder,
    manifest: &Manifest,
    index: &'a MutantIndex,
) -> Result<Verdicts<'a>> {
    // All are read first, so that a damaged one leaves the output as it was.
    let (mut events, mut finished) = (Vec::new(), 0);
    for shard in shards {
        reader::visit_own(&shard.join(super::line::FILE), index, |event| match event {
            RunEvent::Finished => finished += 1,
            event => events.push(event),
        })?;
    }
    events.extend((finished == shards.len()).then_some(RunEvent::Finished));
    let (mut journal, mut verdicts) = Journal::start(output, manifest, index)?;
    journal.take_over(&events, &mut verdicts)?;
    Ok(verdicts)
}

fn refusal(why: String) -> anyhow::Error {
    Exit::Usage.because(format!("cannot merge: {why}."))
}
